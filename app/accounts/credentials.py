"""Sessions, API tokens and reset links: random secrets, stored as hashes."""

import hashlib
import secrets
from datetime import datetime, timedelta

from sqlalchemy import Select, bindparam, delete, func, or_, select

from maskboard.app.accounts.models import Credential, CredentialKind, User
from maskboard.app.accounts.schemas import TokenOut
from maskboard.app.kit.backend import Db
from maskboard.app.kit.database import built_once, utcnow
from maskboard.app.kit.errors import Conflict, InvalidInput, NotFound

LOG_INS = (CredentialKind.SESSION, CredentialKind.AWAITING_CODE)
MAX_TOKENS = 100
LIFETIMES = {
    CredentialKind.SESSION: timedelta(days=14),
    CredentialKind.AWAITING_CODE: timedelta(minutes=10),
    CredentialKind.RESET: timedelta(hours=24),
    CredentialKind.VERIFICATION: timedelta(hours=24),
}


def issue(
    db: Db,
    user: User,
    kind: CredentialKind,
    label: str = "",
    expires_at: datetime | None = None,
    *,
    remembered: bool = False,
) -> str:
    """Commit a new credential and return its secret. Only the hash is stored, so it cannot be shown again."""
    secret = f"mb_{secrets.token_hex(24)}"
    expires_at = utcnow() + LIFETIMES[kind] if kind in LIFETIMES else expires_at
    db.add(
        Credential(
            user=user,
            kind=kind,
            secret_hash=hash_secret(secret),
            label=label,
            expires_at=expires_at,
            remembered=remembered,
        )
    )
    db.commit()
    return secret


def held_by(user: User, kind: CredentialKind) -> Select[Credential]:
    return select(Credential).filter_by(user_id=user.id, kind=kind).order_by(Credential.id.desc())


def holder(db: Db, kind: CredentialKind, secret: str) -> User | None:
    return db.scalar(_holder(), {"hash": hash_secret(secret), "kind": kind, "now": utcnow()})


def use(db: Db, kind: CredentialKind, secret: str) -> User | None:
    """Return the holder of the secret that this request was sent with, and remember it for `in_use`."""
    db.info["secret_hash"] = hash_secret(secret)
    return holder(db, kind, secret)


def in_use(db: Db, kind: CredentialKind) -> Credential | None:
    return db.scalar(select(Credential).filter_by(kind=kind, secret_hash=db.info.get("secret_hash", "")))


@built_once
def _holder() -> Select[User]:
    matches = Credential.secret_hash == bindparam("hash"), Credential.kind == bindparam("kind")
    unexpired = or_(Credential.expires_at.is_(None), Credential.expires_at > bindparam("now"))
    return select(User).join(Credential).where(*matches, unexpired, ~User.is_disabled)


def revoke(db: Db, user: User, kind: CredentialKind, credential_id: int) -> None:
    mine = delete(Credential).filter_by(id=credential_id, user_id=user.id, kind=kind)
    if db.scalar(mine.returning(Credential.id)) is None:
        raise NotFound(f"You have no such {kind}. It may have been revoked already.")
    db.commit()


def revoke_all(db: Db, user: User, *kinds: CredentialKind) -> None:
    """Revoke all of a user's credentials of these kinds. The caller commits."""
    db.execute(delete(Credential).where(Credential.user_id == user.id, Credential.kind.in_(kinds)))


def revoke_others(db: Db, user: User, *kinds: CredentialKind) -> None:
    """Revoke all but the credential that this request was sent with. The caller commits."""
    others = delete(Credential).where(Credential.secret_hash != db.info.get("secret_hash", ""))
    db.execute(others.where(Credential.user_id == user.id, Credential.kind.in_(kinds)))


def revoke_secret(db: Db, secret: str) -> None:
    db.execute(delete(Credential).where(Credential.secret_hash == hash_secret(secret)))
    db.commit()


def hash_secret(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()


def issue_token(db: Db, user: User, label: str, expires_at: datetime | None = None) -> TokenOut:
    held = select(func.count()).where(Credential.user_id == user.id, Credential.kind == CredentialKind.TOKEN)
    if db.execute(held).scalar_one() >= MAX_TOKENS:
        raise Conflict(f"You have {MAX_TOKENS} tokens. Revoke one on your account page first.")
    expires_at = _within_the_asking_token(db, expires_at)
    secret = issue(db, user, CredentialKind.TOKEN, label, expires_at)
    return TokenOut(token=secret, expires_at=expires_at)


def _within_the_asking_token(db: Db, wanted: datetime | None) -> datetime | None:
    """Return a new token's end date, which may not be later than that of the token that asks for it."""
    asking = in_use(db, CredentialKind.TOKEN)
    latest = asking.expires_at if asking else None
    if wanted and latest and wanted > latest:
        message = f"The token that asks ends at {latest:%Y-%m-%d %H:%M} UTC, and cannot make a later one."
        raise InvalidInput.at("expires_at", message)
    return wanted or latest
