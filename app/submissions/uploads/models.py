import secrets
from datetime import datetime

from sqlalchemy import BigInteger, ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from maskboard.app.kit.database import NEVER_REUSE_IDS, Base, utcnow


class ResumableUpload(Base):
    """It belongs to a user, because a team may not exist until its first submission."""

    __tablename__ = "uploads"
    __table_args__ = NEVER_REUSE_IDS

    public_id: Mapped[str] = mapped_column(unique=True, default=lambda: secrets.token_hex(16))
    user_id: Mapped[int] = mapped_column(ForeignKey("users.id"), index=True)
    phase_id: Mapped[int] = mapped_column(ForeignKey("phases.id", ondelete="CASCADE"))
    by_organizer: Mapped[bool]  # then it may be a truth, and counts toward no team's storage
    length: Mapped[int] = mapped_column(BigInteger)
    received: Mapped[int] = mapped_column(BigInteger, default=0)
    part_count: Mapped[int] = mapped_column(default=0)
    raw_metadata: Mapped[str]  # the Upload-Metadata header, which tus gives back unchanged
    expires_at: Mapped[datetime]


class UploadPart(Base):
    """The row is written before its file and deleted after it, so no file is ever forgotten."""

    __tablename__ = "upload_parts"

    key: Mapped[str] = mapped_column(unique=True)
    upload_id: Mapped[int | None] = mapped_column(ForeignKey("uploads.id", ondelete="SET NULL"), index=True)
    start: Mapped[int | None] = mapped_column(BigInteger)  # None until it has joined its upload
    created_at: Mapped[datetime] = mapped_column(default=utcnow)
