"""Issue an API token that a user asks for."""

from datetime import datetime

from sqlalchemy import func, select

from maskboard.app.accounts import credentials
from maskboard.app.accounts.models import Credential, CredentialKind, User
from maskboard.app.accounts.schemas import TokenOut
from maskboard.app.kit.backend import Db
from maskboard.app.kit.errors import Conflict, InvalidInput

MAX_TOKENS = 100


def issue_token(db: Db, user: User, label: str, expires_at: datetime | None = None) -> TokenOut:
    held = select(func.count()).where(Credential.user_id == user.id, Credential.kind == CredentialKind.TOKEN)
    if db.execute(held).scalar_one() >= MAX_TOKENS:
        raise Conflict(f"You have {MAX_TOKENS} tokens. Revoke one on your account page first.")
    expires_at = _within_the_asking_token(db, expires_at)
    secret = credentials.issue(db, user, CredentialKind.TOKEN, label, expires_at)
    return TokenOut(token=secret, expires_at=expires_at)


def _within_the_asking_token(db: Db, wanted: datetime | None) -> datetime | None:
    """An end date would mean nothing if its token could make one that lasts longer."""
    asking = credentials.in_use(db, CredentialKind.TOKEN)
    latest = asking.expires_at if asking else None
    if wanted and latest and wanted > latest:
        message = f"The token that asks ends at {latest:%Y-%m-%d %H:%M} UTC, and cannot make a later one."
        raise InvalidInput.at("expires_at", message)
    return wanted or latest
