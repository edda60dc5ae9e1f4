"""Which account an identity belongs to."""

from sqlalchemy import Select, delete, select, update
from sqlalchemy.exc import IntegrityError

from maskboard.app.accounts import credentials, mail, service
from maskboard.app.accounts.models import NO_PASSWORD, User
from maskboard.app.accounts.schemas import Confirmation, Newcomer
from maskboard.app.accounts.sign_on import visits
from maskboard.app.accounts.sign_on.models import Identity, ProviderVisit
from maskboard.app.audit.service import audit
from maskboard.app.kit.backend import Db
from maskboard.app.kit.database import lock
from maskboard.app.kit.errors import Conflict, Forbidden, NotFound
from maskboard.app.kit.logs import log
from maskboard.app.kit.text import name_key


def identities_of(user: User) -> Select[Identity]:
    return select(Identity).filter_by(user_id=user.id).order_by(Identity.id)


def recognize(db: Db, visit: ProviderVisit, subject: str, address: str) -> User | None:
    """The account to log in to. With None, the visit stays open for a newcomer to choose a name."""
    identity = _identity(db, subject)
    if identity is None:
        db.execute(update(ProviderVisit).filter_by(state=visit.state).values(subject=subject))
        db.commit()
        return None
    visits.finish(db, visit, address)
    db.commit()
    if identity.user.is_disabled:
        raise Forbidden("This account is disabled. Ask this server's admins.", code="account_disabled")
    log.info("login", address=address, user_id=identity.user_id)
    return identity.user


def sign_up(db: Db, visit: ProviderVisit, newcomer: Newcomer, address: str) -> User:
    if visit.subject is None:
        raise visits.lapsed()
    if _identity(db, visit.subject):
        raise Conflict(f"You have an account already. Log in with {db.settings.sign_on_name}.")
    service.count_sign_up(db, address)
    visits.finish(db, visit, address)
    user = User(**newcomer.model_dump(), name_key=name_key(newcomer.name), password_hash=NO_PASSWORD)
    db.add(Identity(user=user, issuer=visits.require_provider(db), subject=visit.subject))
    return service.save_new_user(db, user)


def link(db: Db, visit: ProviderVisit, user: User | None, subject: str, address: str) -> None:
    """Link the identity to the account that asked. `user` is whoever is logged in as the browser returns."""
    if user is None or user.id != visit.user_id:
        message = "Nothing was linked, because the account that asked is no longer logged in here."
        raise Forbidden(message, code="sign_on_lapsed")
    visits.finish(db, visit, address)
    # They may have begun as a newcomer before they remembered this account.
    db.execute(delete(ProviderVisit).filter_by(subject=subject))
    known = _identity(db, subject)
    if known is None or known.user is not user:
        db.add(Identity(user=user, issuer=visits.require_provider(db), subject=subject))
        _record(db, user, user, "linked")
    try:
        db.commit()
    except IntegrityError:
        db.rollback()
        raise Conflict(
            f"That identity at {db.settings.sign_on_name} belongs to another account here. Log in with it, "
            "and unlink it or delete that account first.",
            code="identity_taken",
        ) from None


def unlink(db: Db, user: User, identity_id: int, proof: Confirmation, address: str) -> None:
    service.confirm_password(db, user, proof.password, address)
    lock(db, user)
    own = {identity.id: identity for identity in db.scalars(identities_of(user))}
    if (identity := own.pop(identity_id, None)) is None:
        raise NotFound("You have no such identity. It may have been unlinked already.")
    if not (user.has_password or any(other.issuer == db.settings.oidc_issuer for other in own.values())):
        raise Conflict("This is your only way to log in, so it cannot be unlinked.", code="last_way_in")
    db.delete(identity)
    _record(db, user, user, "unlinked")
    db.commit()


def unlink_all(db: Db, user: User) -> None:
    """Unlink every identity, for the operator. Their holders may be logged in, so the sessions end."""
    if not db.scalars(delete(Identity).filter_by(user_id=user.id).returning(Identity.id)).all():
        raise Conflict(f"The account {user.name} is not linked to single sign-on.")
    credentials.revoke_all(db, user, *credentials.LOG_INS)
    _record(db, None, user, "unlinked")
    db.commit()


def _identity(db: Db, subject: str) -> Identity | None:
    return db.scalar(select(Identity).filter_by(issuer=visits.require_provider(db), subject=subject))


def _record(db: Db, actor: User | None, user: User, change: str) -> None:
    audit(db, actor, None, f"user.sign_on_{change}", user)
    mail.warn(db, user, f"Single sign-on was {change} for your Maskboard account")
