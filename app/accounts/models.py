from datetime import datetime, timedelta
from enum import StrEnum

from sqlalchemy import ForeignKey, UniqueConstraint, false
from sqlalchemy.orm import Mapped, mapped_column, relationship

from maskboard.app.kit.database import NEVER_REUSE_IDS, Base, utcnow

NO_PASSWORD = "!"  # no hash looks like this, so no password matches it


class User(Base):
    __tablename__ = "users"
    __table_args__ = NEVER_REUSE_IDS

    name: Mapped[str]
    name_key: Mapped[str] = mapped_column(unique=True)
    password_hash: Mapped[str]
    full_name: Mapped[str] = mapped_column(default="")
    affiliation: Mapped[str] = mapped_column(default="")
    email: Mapped[str | None]
    email_verified_at: Mapped[datetime | None]
    # The address was given when only admins could see one, so organizers are not shown it.
    email_is_private: Mapped[bool] = mapped_column(default=False)
    wants_notices: Mapped[bool] = mapped_column(default=True)
    is_admin: Mapped[bool] = mapped_column(default=False)
    may_create_challenges: Mapped[bool] = mapped_column(default=False)
    is_disabled: Mapped[bool] = mapped_column(default=False)
    created_at: Mapped[datetime] = mapped_column(default=utcnow)

    @property
    def email_verified(self) -> bool:
        return self.email_verified_at is not None

    @property
    def email_for_organizers(self) -> str | None:
        return None if self.email_is_private else self.email

    @property
    def has_password(self) -> bool:
        return self.password_hash != NO_PASSWORD


class CredentialKind(StrEnum):
    SESSION = "session"
    TOKEN = "token"
    RESET = "reset"
    AWAITING_CODE = "awaiting_code"  # a log-in that still lacks its second factor
    VERIFICATION = "verification"  # Its label is the address that it was mailed to.


class Credential(Base):
    """A browser session, an API token or a reset link. Only the secret's hash is stored."""

    __tablename__ = "credentials"
    __table_args__ = NEVER_REUSE_IDS

    user_id: Mapped[int] = mapped_column(ForeignKey("users.id"), index=True)
    kind: Mapped[CredentialKind]
    secret_hash: Mapped[str] = mapped_column(unique=True)
    label: Mapped[str] = mapped_column(default="")
    # A session that a provider gave without asking who is there. It cannot confirm a change.
    remembered: Mapped[bool] = mapped_column(default=False, server_default=false())
    created_at: Mapped[datetime] = mapped_column(default=utcnow)
    expires_at: Mapped[datetime | None]

    user: Mapped[User] = relationship()


class RateCounter(Base):
    """The count of tries for one rate limit, kept in the database so that all web processes share it."""

    __tablename__ = "rate_counters"

    key: Mapped[str] = mapped_column(unique=True)
    count: Mapped[int]
    expires_at: Mapped[datetime]


MAIL_IS_OF_USE_FOR = timedelta(days=7)


class Queued(Base):
    """A row that stands for a mail on its way."""

    __abstract__ = True

    tries: Mapped[int] = mapped_column(default=0)  # those that the recipient's side refused
    send_after: Mapped[datetime] = mapped_column(default=utcnow)


class Mail(Queued):
    """An outbox row, committed with the event that it tells of. A worker sends it."""

    __tablename__ = "mails"

    user_id: Mapped[int | None] = mapped_column(ForeignKey("users.id"))
    recipient: Mapped[str]
    subject: Mapped[str]
    body: Mapped[str]
    is_bulk: Mapped[bool] = mapped_column(default=False)
    expires_at: Mapped[datetime] = mapped_column(default=lambda: utcnow() + MAIL_IS_OF_USE_FOR)


class SecondFactor(Base):
    """An authenticator app. Checking a code takes the secret itself, so it cannot be stored as a hash."""

    __tablename__ = "second_factors"

    user_id: Mapped[int] = mapped_column(ForeignKey("users.id"), unique=True)
    secret: Mapped[str]
    last_step: Mapped[int]  # the 30-second step of the last accepted code; only a later one is accepted
    created_at: Mapped[datetime] = mapped_column(default=utcnow)


class RecoveryCode(Base):
    """A code that stands in for the authenticator app once, and is then deleted."""

    __tablename__ = "recovery_codes"

    user_id: Mapped[int] = mapped_column(ForeignKey("users.id"), index=True)
    code_hash: Mapped[str]


class Organizer(Base):
    __tablename__ = "organizers"
    __table_args__ = (UniqueConstraint("challenge_id", "user_id"),)

    challenge_id: Mapped[int] = mapped_column(ForeignKey("challenges.id"))
    user_id: Mapped[int] = mapped_column(ForeignKey("users.id"))

    user: Mapped[User] = relationship()
