from datetime import datetime

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from maskboard.app.kit.database import NEVER_REUSE_IDS, Base, JsonRows, utcnow


class PastImport(Base):
    """A phase's newest one is on its leaderboard. The one before it is kept, for an undo."""

    __tablename__ = "past_imports"
    __table_args__ = (NEVER_REUSE_IDS,)

    phase_id: Mapped[int] = mapped_column(ForeignKey("phases.id", ondelete="CASCADE"), index=True)
    created_at: Mapped[datetime] = mapped_column(default=utcnow)
    entries: Mapped[JsonRows]
