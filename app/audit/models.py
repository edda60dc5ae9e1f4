from datetime import datetime

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column, relationship

from maskboard.app.kit.database import Base, JsonObject, utcnow

NAME_ID = "name_id"  # In an event's details, `{NAME_ID: 7}` stands for a user or a team.


class AuditName(Base):
    """A user's name, or one that a team has had. Events refer to it by id, so they need no erasing."""

    __tablename__ = "audit_names"

    name: Mapped[str]
    is_team: Mapped[bool]
    team_id: Mapped[int | None] = mapped_column(ForeignKey("teams.id", ondelete="SET NULL"), index=True)
    # The name is erased with this account. The key also keeps a late request from writing it again.
    owner_id: Mapped[int | None] = mapped_column(ForeignKey("users.id"), index=True)


class AuditEvent(Base):
    """One change. The database refuses to delete it, or to alter it except by a counted redaction."""

    __tablename__ = "audit_events"

    challenge_id: Mapped[int | None] = mapped_column(ForeignKey("challenges.id"), index=True)
    at: Mapped[datetime] = mapped_column(default=utcnow)
    # A command on the server has no actor.
    actor_name_id: Mapped[int | None] = mapped_column(ForeignKey("audit_names.id"), index=True)
    action: Mapped[str]
    subject_name_id: Mapped[int | None] = mapped_column(ForeignKey("audit_names.id"))
    subject: Mapped[str] = mapped_column(index=True)  # empty where it is a user or a team
    details: Mapped[JsonObject]
    redactions: Mapped[int] = mapped_column(default=0)  # how often text was erased from its details

    actor_name: Mapped[AuditName | None] = relationship(foreign_keys=actor_name_id)
    subject_name: Mapped[AuditName | None] = relationship(foreign_keys=subject_name_id)
