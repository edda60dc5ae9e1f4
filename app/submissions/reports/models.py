from datetime import datetime

from sqlalchemy import ForeignKey, Index
from sqlalchemy.orm import Mapped, mapped_column, relationship

from maskboard.app.kit.database import Base, utcnow
from maskboard.app.kit.files import StoredFile


class TeamReport(Base):
    """A team's PDF for one phase. After a merge a team can have two, and the newer one counts."""

    __tablename__ = "reports"
    __table_args__ = (Index("ix_reports_team", "team_id", "phase_id"),)

    phase_id: Mapped[int] = mapped_column(ForeignKey("phases.id"))
    team_id: Mapped[int] = mapped_column(ForeignKey("teams.id"))
    user_id: Mapped[int | None] = mapped_column(ForeignKey("users.id"))  # None: an organizer filed it
    file_id: Mapped[int] = mapped_column(ForeignKey("files.id"))
    created_at: Mapped[datetime] = mapped_column(default=utcnow)

    file: Mapped[StoredFile] = relationship(lazy="joined", innerjoin=True)
