"""Change a password: with the current one, or with a link from an admin or by mail."""

from sqlalchemy import delete

from maskboard.app.accounts import credentials, mail, passwords, rate_limits, service
from maskboard.app.accounts.models import Credential, CredentialKind, User
from maskboard.app.accounts.rate_limits import Limit
from maskboard.app.accounts.schemas import NewPassword, PasswordChange
from maskboard.app.audit.service import audit
from maskboard.app.kit.backend import Db
from maskboard.app.kit.errors import Conflict, Forbidden, NotFound
from maskboard.app.kit.text import name_key

MAILS_AN_HOUR = 3


def change_password(db: Db, user: User, change: PasswordChange, address: str) -> None:
    if not may_choose_password(db, user):
        raise Forbidden("On this server, a first password takes a link from an admin.", code="signup_closed")
    service.confirm_password(db, user, change.password, address)
    _set_password(db, user, _hashed(user, change), change)


def may_choose_password(db: Db, user: User) -> bool:
    """Whether a user may set a password. A first one, after single sign-on, counts as signing up."""
    return user.has_password or db.settings.password_signup


def issue_link(db: Db, admin: User | None, user: User) -> str:
    """Return the path of a new reset link. Any earlier link stops working."""
    if user.is_disabled:
        message = f"The account {user.name} is disabled, so a reset link would not work. Enable it first."
        raise Conflict(message, code="account_disabled")
    audit(db, admin, None, "user.reset_link_issued", user)
    return _new_link(db, user)


def mail_link(db: Db, name: str, address: str) -> None:
    """Mail a reset link. The answer is the same whether or not the account exists, or has an address."""
    if not db.settings.smtp_url:
        raise NotFound("This server sends no mail. Ask an admin for a reset link.", code="no_mail")
    by_address = Limit(f"reset {address}", db.settings.signups_per_address)
    by_name = Limit(f"reset as {name_key(name)}", MAILS_AN_HOUR)
    rate_limits.spend(db, by_address, by_name, what="requests for a reset link")
    user = service.find_user(db, name)
    if user and user.email and not user.is_disabled and may_choose_password(db, user):
        link = f"{db.settings.public_url}{_new_link(db, user)}"
        body = (
            f"Choose a new password within 24 hours:\n\n{link}\n\nIf you did not ask for this, do nothing.\n"
        )
        lasts = credentials.LIFETIMES[CredentialKind.RESET]
        mail.post_for_account(db, user, "Reset your Maskboard password", body, lasts)
        db.commit()


def link_holder(db: Db, secret: str) -> User:
    user = credentials.holder(db, CredentialKind.RESET, secret)
    if user is None:
        raise _spent()
    return user


def reset_password(db: Db, secret: str, change: NewPassword) -> User:
    user = link_holder(db, secret)
    password_hash = _hashed(user, change)
    link = delete(Credential).where(Credential.secret_hash == credentials.hash_secret(secret))
    # A parallel request has already used the link.
    if db.scalar(link.returning(Credential.id)) is None:
        raise _spent()
    _set_password(db, user, password_hash, change)
    return user


def _new_link(db: Db, user: User) -> str:
    credentials.revoke_all(db, user, CredentialKind.RESET)
    return f"/reset/{credentials.issue(db, user, CredentialKind.RESET)}"


def _hashed(user: User, change: NewPassword) -> str:
    passwords.require_hard_to_guess(change.new_password, user.name, "new_password")
    return passwords.hash_password(change.new_password, "new_password")


def _set_password(db: Db, user: User, password_hash: str, change: NewPassword) -> None:
    user.password_hash = password_hash
    tokens = [CredentialKind.TOKEN] if change.revoke_tokens else []
    credentials.revoke_all(db, user, *credentials.LOG_INS, CredentialKind.RESET, *tokens)
    audit(db, user, None, "user.password_changed", user)
    mail.warn(db, user, "Your Maskboard password was changed")
    db.commit()


def _spent() -> NotFound:
    return NotFound("This reset link has been used, or has expired. Ask for a new one.", code="link_expired")
