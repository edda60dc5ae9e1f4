"""What the server remembers between sending a browser to the provider and its return."""

import secrets
from datetime import timedelta

from sqlalchemy import delete, select

from maskboard.app.accounts import rate_limits
from maskboard.app.accounts.credentials import hash_secret
from maskboard.app.accounts.models import User
from maskboard.app.accounts.rate_limits import Limit
from maskboard.app.accounts.service import LOGIN_WINDOW
from maskboard.app.accounts.sign_on.models import ProviderVisit
from maskboard.app.kit.backend import Db
from maskboard.app.kit.database import utcnow
from maskboard.app.kit.errors import AppError, NotFound

LIFETIME = timedelta(minutes=15)


def require_provider(db: Db) -> str:
    """Return the provider's issuer, or refuse if the server has no single sign-on."""
    if db.settings.oidc_issuer is None:
        raise NotFound("This server has no single sign-on.", code="no_sign_on")
    return db.settings.oidc_issuer


def begin(
    db: Db, browser: str, address: str, next_path: str, linking: User | None = None, *, confirms: bool = False
) -> ProviderVisit:
    require_provider(db)
    rate_limits.spend(db, _limit(db, address), what="unfinished log-ins")
    visit = ProviderVisit(
        state=secrets.token_urlsafe(24),
        browser_hash=hash_secret(browser),
        nonce=secrets.token_urlsafe(24),
        code_verifier=secrets.token_urlsafe(48),
        next_path=next_path,
        user_id=linking.id if linking else None,
        confirms=confirms,
        expires_at=utcnow() + LIFETIME,
    )
    db.add(visit)
    db.commit()
    return visit


def find(db: Db, browser: str, state: str) -> ProviderVisit:
    require_provider(db)
    current = select(ProviderVisit).where(ProviderVisit.expires_at > utcnow())
    # A state that we made is ASCII, and the database may not be able to hold another.
    known = state.isascii() and state.isprintable()
    visit = db.scalar(current.filter_by(state=state, browser_hash=hash_secret(browser))) if known else None
    if visit is None:
        raise lapsed()
    return visit


def finish(db: Db, visit: ProviderVisit, address: str) -> None:
    """Use up a visit, so that a second request with it is refused. The caller commits."""
    if db.scalar(delete(ProviderVisit).filter_by(state=visit.state).returning(ProviderVisit.id)) is None:
        raise lapsed()
    rate_limits.give_back(db, _limit(db, address))


def lapsed() -> AppError:
    message = "That log-in is over, took too long, or began in another browser. Start it again."
    return AppError(message, code="sign_on_lapsed")


def _limit(db: Db, address: str) -> Limit:
    return Limit(f"sign-on {address}", db.settings.login_failures_per_address, LOGIN_WINDOW)
