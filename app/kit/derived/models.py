from datetime import datetime

from sqlalchemy import ForeignKey, Index, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from maskboard.app.kit.database import NEVER_REUSE_IDS, Base, CompressedJson, JsonObject, utcnow


class Derivation(Base):
    """What one recipe makes. Until it is ready, the row is a task for a worker."""

    __tablename__ = "derivations"
    __table_args__ = (Index("ix_derivations_backlog", "ready", "urgent", "id"), NEVER_REUSE_IDS)

    key: Mapped[str] = mapped_column(unique=True)  # the kind, and then the recipe's fields
    kind: Mapped[str]  # the recipe's name and version
    ready: Mapped[bool] = mapped_column(default=False)
    urgent: Mapped[bool] = mapped_column(default=False)  # a request has missed it
    tries: Mapped[int] = mapped_column(default=0)
    not_before: Mapped[datetime] = mapped_column(default=utcnow)
    wanted_at: Mapped[datetime] = mapped_column(default=utcnow)


class DerivedPart(Base):
    """A derivation is cut into parts, so that a request reads only those that it shows."""

    __tablename__ = "derived_parts"
    __table_args__ = (UniqueConstraint("derivation_id", "name"),)

    derivation_id: Mapped[int] = mapped_column(ForeignKey("derivations.id", ondelete="CASCADE"))
    name: Mapped[str]
    value: Mapped[JsonObject] = mapped_column(CompressedJson)
