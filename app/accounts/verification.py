"""Prove that an account's owner reads its address, by a link that is mailed there."""

from sqlalchemy import select

from maskboard.app.accounts import credentials, mail, rate_limits
from maskboard.app.accounts.models import Credential, CredentialKind, User
from maskboard.app.accounts.rate_limits import Limit
from maskboard.app.audit.service import audit
from maskboard.app.kit.backend import Db
from maskboard.app.kit.database import lock, utcnow
from maskboard.app.kit.errors import Conflict, NotFound

MAILS_AN_HOUR = 3


def mail_link(db: Db, user: User, address: str) -> None:
    """Mail a verification link. Earlier ones go on working, because mails can arrive out of order."""
    if not db.settings.smtp_url:
        raise NotFound("This server sends no mail. Ask an admin to verify your address.", code="no_mail")
    email = _require_address(user)
    if user.email_verified:
        raise Conflict("Your address is verified already.", code="already_verified")
    # Anyone can type a stranger's address, so what one mailbox gets is limited too.
    limits = (
        Limit(f"verify as {user.id}", MAILS_AN_HOUR),
        Limit(f"verify {email.casefold()}", MAILS_AN_HOUR),
        Limit(f"verify from {address}", db.settings.signups_per_address),
    )
    rate_limits.spend(db, *limits, what="requests for a link")
    secret = credentials.issue(db, user, CredentialKind.VERIFICATION, label=email)
    body = (
        f"Confirm within 24 hours that this address is yours:\n\n{db.settings.public_url}/verify/{secret}\n\n"
        "If you did not ask for this, do nothing.\n"
    )
    lasts = credentials.LIFETIMES[CredentialKind.VERIFICATION]
    mail.post_for_account(db, user, "Verify your address for Maskboard", body, lasts)
    db.commit()


def link_holder(db: Db, secret: str) -> User:
    user = credentials.holder(db, CredentialKind.VERIFICATION, secret)
    mailed_to = db.scalar(select(Credential.label).filter_by(secret_hash=credentials.hash_secret(secret)))
    if user is None or user.email != mailed_to:
        raise NotFound(
            "This link has expired, or the address has changed since. Ask for a new one.",
            code="link_expired",
        )
    return user


def verify(db: Db, secret: str) -> User:
    """Mark the address that a link was mailed to as verified. Following it twice does no harm."""
    user = link_holder(db, secret)
    lock(db, user)
    link_holder(db, secret)  # The address may have changed while this waited for the lock.
    user.email_is_private = False
    set_verified(db, user, user, True)
    db.commit()
    return user


def set_verified(db: Db, actor: User | None, user: User, verified: bool) -> None:
    """Mark the address as verified, or take that back. The caller commits."""
    if verified != user.email_verified:
        _require_address(user)
        user.email_verified_at = utcnow() if verified else None
        audit(db, actor, None, f"user.email_{'verified' if verified else 'unverified'}", user)
    if not verified:
        credentials.revoke_all(db, user, CredentialKind.VERIFICATION)


def _require_address(user: User) -> str:
    if not user.email:
        raise Conflict("The account has no email address yet.", code="no_address")
    return user.email
