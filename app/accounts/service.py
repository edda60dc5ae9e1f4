from datetime import timedelta

from sqlalchemy import select
from sqlalchemy.exc import IntegrityError

from maskboard.app.accounts import credentials, passwords, profiles, rate_limits, verification
from maskboard.app.accounts.models import CredentialKind, User
from maskboard.app.accounts.rate_limits import Limit
from maskboard.app.accounts.schemas import LogIn, MailSettings, NewProfile
from maskboard.app.audit.service import audit
from maskboard.app.kit.backend import Db
from maskboard.app.kit.database import utcnow
from maskboard.app.kit.errors import Conflict, Forbidden, InvalidInput, NotFound, RateLimited, Unauthenticated
from maskboard.app.kit.logs import log
from maskboard.app.kit.text import name_key

LOGIN_WINDOW = timedelta(minutes=15)
RECENT_LOG_IN = timedelta(minutes=10)


def find_user(db: Db, name: str) -> User | None:
    return db.scalar(select(User).where(User.name_key == name_key(name)))


def get_user(db: Db, name: str) -> User:
    user = find_user(db, name)
    if user is None:
        raise NotFound(f"There is no user named {name!r}.")
    return user


def create_user(db: Db, account: LogIn, *, admin: bool = False) -> User:
    user = User(
        name=account.name,
        name_key=name_key(account.name),
        password_hash=passwords.hash_password(account.password),
        is_admin=admin,
        **account.model_dump(include=set(NewProfile.model_fields)),
    )
    return save_new_user(db, user)


def save_new_user(db: Db, user: User) -> User:
    user.email = user.email or None
    db.add(user)
    try:
        if user.is_admin:
            audit(db, None, None, "user.admin_created", user)
        db.commit()
    except IntegrityError:
        db.rollback()
        message = f"The name {user.name!r} is taken."
        raise Conflict(message, code="name_taken", fields={"name": message}) from None
    return user


def sign_up(db: Db, account: LogIn, address: str) -> User:
    if not db.settings.password_signup:
        instead = (
            f"Use {db.settings.sign_on_name}" if db.settings.oidc_issuer else "Ask its admins for an account"
        )
        raise Forbidden(f"This server takes no sign-ups with a password. {instead}.", code="signup_closed")
    count_sign_up(db, address)
    passwords.require_hard_to_guess(account.password, account.name, "password")
    return create_user(db, account)


def count_sign_up(db: Db, address: str) -> None:
    rate_limits.spend(db, Limit(f"signup {address}", db.settings.signups_per_address), what="sign-ups")


def authenticate(db: Db, attempt: LogIn, address: str) -> User:
    """Check a name and a password. Only failures count, so a lab behind one address can all log in."""
    user, per_account = find_user(db, attempt.name), db.settings.login_failures_per_account
    # Failures count against one password, so a reset ends the lock-out.
    account = f"{name_key(attempt.name)} {user.password_hash if user else ''}"
    # Failures from one IP address lock out only that address. It takes ten addresses to lock the account.
    limits = (
        Limit(f"login {address}", db.settings.login_failures_per_address, LOGIN_WINDOW),
        Limit(f"login {address} as {account}", per_account, LOGIN_WINDOW),
        Limit(f"login as {account}", 10 * per_account, LOGIN_WINDOW),
    )
    rate_limits.spend(db, *limits, what="failed log-ins")
    matches = passwords.matches(user.password_hash if user and user.has_password else None, attempt.password)
    if not (matches and user) or user.is_disabled:
        log.warning("login_failed", address=address, user_id=user.id if user else None)
        raise Unauthenticated("That name and password do not match.", code="wrong_password")
    rate_limits.give_back(db, *limits)
    db.commit()
    log.info("login", address=address, user_id=user.id)
    return user


def confirm_password(db: Db, user: User, password: str, address: str) -> None:
    """Ask for the password again before a change that could take the account from its owner."""
    if not user.has_password:
        _require_recent_log_in(db)
        return
    try:
        authenticate(db, LogIn(name=user.name, password=password), address)
    except Unauthenticated:
        raise InvalidInput.at("password", "That is not your current password.") from None


def _require_recent_log_in(db: Db) -> None:
    """Require a fresh browser session. A fresh token proves nothing, because a token can make another."""
    session = credentials.in_use(db, CredentialKind.SESSION)
    if session is None or session.remembered or session.created_at < utcnow() - RECENT_LOG_IN:
        raise Forbidden(
            "Your account has no password to confirm this with. Log in again in a browser, and do it there "
            f"within {RECENT_LOG_IN.seconds // 60} minutes.",
            code="log_in_again",
        )


class LinkNotMailed(RateLimited):
    """A new address was saved, but its link must wait."""


def set_mail(db: Db, user: User, wanted: MailSettings, address: str) -> bool:
    """Save the address and the wish for notices. Return whether a verification link was mailed."""
    confirm_password(db, user, wanted.password, address)
    is_new = profiles.set_address(db, user, user, wanted.email or None)
    user.wants_notices = wanted.notices
    db.commit()
    if mailed := bool(is_new and wanted.verify and user.email and db.settings.smtp_url):
        try:
            verification.mail_link(db, user, address)
        except RateLimited as refusal:
            message = f"Your address is saved, but no link was mailed to verify it. {refusal}"
            raise LinkNotMailed(message, retry_after=refusal.retry_after) from None
    return mailed
