from datetime import datetime
from enum import StrEnum

from sqlalchemy import ForeignKey, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column, relationship

from maskboard.app.accounts.models import User
from maskboard.app.challenges.models import Challenge, Phase, new_invite_code
from maskboard.app.kit.database import NEVER_REUSE_IDS, Base, utcnow


class Approval(StrEnum):
    PENDING = "pending"
    APPROVED = "approved"
    REJECTED = "rejected"


class Team(Base):
    __tablename__ = "teams"
    __table_args__ = (UniqueConstraint("challenge_id", "name_key"), NEVER_REUSE_IDS)

    name: Mapped[str]
    name_key: Mapped[str]
    challenge_id: Mapped[int] = mapped_column(ForeignKey("challenges.id"))
    approval: Mapped[Approval]
    invite_code: Mapped[str] = mapped_column(default=new_invite_code, unique=True)
    is_baseline: Mapped[bool] = mapped_column(default=False)  # has no members, no limits and no rank
    # Holds one result from another platform. It is a baseline in all but that it takes a rank.
    is_past_entry: Mapped[bool] = mapped_column(default=False)
    disqualified_reason: Mapped[str | None]
    show_members: Mapped[bool] = mapped_column(default=False)  # on the leaderboards
    show_affiliation: Mapped[bool] = mapped_column(default=False)
    created_at: Mapped[datetime] = mapped_column(default=utcnow)

    challenge: Mapped[Challenge] = relationship()
    members: Mapped[list["Membership"]] = relationship(
        back_populates="team", order_by="Membership.id", cascade="all, delete-orphan"
    )
    participations: Mapped[list["Participation"]] = relationship(viewonly=True)

    @property
    def is_unranked(self) -> bool:
        return self.is_baseline and not self.is_past_entry

    def deadline_in(self, phase: Phase) -> datetime | None:
        """The team's deadline, for pages. An upload is judged by `quota.deadline`, under the team's lock."""
        granted = (row.closes_at for row in self.participations if row.phase_id == phase.id and row.closes_at)
        return phase.closes_at and max([phase.closes_at, *granted])

    @property
    def path(self) -> str:
        """The organizers' page."""
        return f"{self.challenge.path}/teams/{self.id}"


class Membership(Base):
    __tablename__ = "memberships"
    __table_args__ = (UniqueConstraint("challenge_id", "user_id"),)  # one team a user in each challenge

    team_id: Mapped[int] = mapped_column(ForeignKey("teams.id"), index=True)
    challenge_id: Mapped[int] = mapped_column(ForeignKey("challenges.id"))
    user_id: Mapped[int] = mapped_column(ForeignKey("users.id"))

    team: Mapped[Team] = relationship(back_populates="members")
    user: Mapped[User] = relationship(lazy="joined", innerjoin=True)


class Participation(Base):
    """One team's settings in one phase. A team with the defaults needs no row."""

    __tablename__ = "participations"
    __table_args__ = (UniqueConstraint("phase_id", "team_id"),)

    phase_id: Mapped[int] = mapped_column(ForeignKey("phases.id", ondelete="CASCADE"))
    team_id: Mapped[int] = mapped_column(ForeignKey("teams.id", ondelete="CASCADE"))
    approval: Mapped[Approval | None]
    extra_attempts: Mapped[int] = mapped_column(default=0)
    closes_at: Mapped[datetime | None]


class TermsAcceptance(Base):
    __tablename__ = "terms_acceptances"
    __table_args__ = (UniqueConstraint("challenge_id", "user_id"),)

    challenge_id: Mapped[int] = mapped_column(ForeignKey("challenges.id"))
    user_id: Mapped[int] = mapped_column(ForeignKey("users.id"))
    accepted_at: Mapped[datetime] = mapped_column(default=utcnow)
