"""Flags and failures that an organizer has dealt with."""

from sqlalchemy import ForeignKey, Select, UniqueConstraint, select
from sqlalchemy.orm import Mapped, mapped_column

from maskboard.app.challenges.models import Challenge
from maskboard.app.kit.database import Base

FAILURE = "failure"  # The other kinds of case are those of the flags.


class Review(Base):
    """`number` is a failed evaluation's id, or the id of the newest submission in a flag."""

    __tablename__ = "reviews"
    __table_args__ = (UniqueConstraint("challenge_id", "kind", "number"),)

    challenge_id: Mapped[int] = mapped_column(ForeignKey("challenges.id"))
    kind: Mapped[str]
    number: Mapped[int]


def reviewed_numbers(challenge: Challenge, kind: str) -> Select[int]:
    return select(Review.number).filter_by(challenge_id=challenge.id, kind=kind)


def case_name(kind: str, number: int) -> str:
    return f"{kind}-{number}"
