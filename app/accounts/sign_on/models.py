from datetime import datetime

from sqlalchemy import ForeignKey, UniqueConstraint, false
from sqlalchemy.orm import Mapped, mapped_column, relationship

from maskboard.app.accounts.models import User
from maskboard.app.kit.database import NEVER_REUSE_IDS, Base, utcnow


class Identity(Base):
    """Who a user is at a provider. Names and addresses there can change hands, so they play no part."""

    __tablename__ = "identities"
    __table_args__ = (UniqueConstraint("issuer", "subject"), NEVER_REUSE_IDS)

    user_id: Mapped[int] = mapped_column(ForeignKey("users.id"), index=True)
    issuer: Mapped[str]
    subject: Mapped[str]
    created_at: Mapped[datetime] = mapped_column(default=utcnow)

    user: Mapped[User] = relationship()


class ProviderVisit(Base):
    """One browser's trip to the provider. It is in the database so that any web process can finish it."""

    __tablename__ = "provider_visits"

    state: Mapped[str] = mapped_column(unique=True)
    browser_hash: Mapped[str]  # of a cookie, so that the provider's answer is no use in another browser
    nonce: Mapped[str]
    code_verifier: Mapped[str]
    next_path: Mapped[str]
    user_id: Mapped[int | None] = mapped_column(ForeignKey("users.id"))  # set when it is to link an account
    subject: Mapped[str | None]  # set while a newcomer, whom the provider has vouched for, chooses a name
    confirms: Mapped[bool] = mapped_column(default=False, server_default=false())  # the provider must ask
    expires_at: Mapped[datetime]
