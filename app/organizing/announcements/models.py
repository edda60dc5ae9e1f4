from datetime import datetime
from enum import StrEnum

from sqlalchemy import ForeignKey, Index, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column, relationship

from maskboard.app.accounts.models import Queued
from maskboard.app.challenges.models import Challenge, new_invite_code
from maskboard.app.kit.database import NEVER_REUSE_IDS, Base, utcnow


class Announcement(Base):
    __tablename__ = "announcements"
    __table_args__ = NEVER_REUSE_IDS

    title: Mapped[str]
    text: Mapped[str]
    challenge_id: Mapped[int] = mapped_column(ForeignKey("challenges.id"), index=True)
    created_at: Mapped[datetime] = mapped_column(default=utcnow)
    edited_at: Mapped[datetime | None]

    challenge: Mapped[Challenge] = relationship()

    @property
    def path(self) -> str:
        return f"{self.challenge.path}/announcements/{self.id}"


class DeliveryState(StrEnum):
    WAITING = "waiting"
    SENT = "sent"
    FAILED = "failed"
    UNREACHABLE = "unreachable"  # The user has no address, is disabled, or has opted out.


MISSED = (DeliveryState.FAILED, DeliveryState.UNREACHABLE)


class Delivery(Queued):
    """One announcement on its way to one user. The address is looked up only as the mail is sent."""

    __tablename__ = "deliveries"
    __table_args__ = (
        UniqueConstraint("announcement_id", "user_id"),
        Index("ix_deliveries_due", "state", "send_after"),
        NEVER_REUSE_IDS,
    )

    announcement_id: Mapped[int] = mapped_column(ForeignKey("announcements.id", ondelete="CASCADE"))
    user_id: Mapped[int] = mapped_column(ForeignKey("users.id", ondelete="CASCADE"))
    state: Mapped[DeliveryState] = mapped_column(default=DeliveryState.WAITING)


class Subscription(Base):
    """Whether a user takes a challenge's announcements by mail. One without a row does."""

    __tablename__ = "subscriptions"
    __table_args__ = (UniqueConstraint("challenge_id", "user_id"),)

    challenge_id: Mapped[int] = mapped_column(ForeignKey("challenges.id"))
    user_id: Mapped[int] = mapped_column(ForeignKey("users.id", ondelete="CASCADE"))
    subscribed: Mapped[bool] = mapped_column(default=True)
    # Every mail repeats it, so it is not hashed. It opens nothing but this choice.
    code: Mapped[str] = mapped_column(unique=True, default=new_invite_code)

    challenge: Mapped[Challenge] = relationship()
