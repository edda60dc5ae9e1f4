"""What an admin does to other accounts."""

from sqlalchemy import ColumnElement, Select, or_, select
from sqlalchemy.orm import InstrumentedAttribute

from maskboard.app.accounts import credentials, verification
from maskboard.app.accounts.models import CredentialKind, User
from maskboard.app.accounts.schemas import Rights, Vouching
from maskboard.app.audit.service import audit
from maskboard.app.kit.backend import Db
from maskboard.app.kit.database import lock
from maskboard.app.kit.errors import Conflict, NotFound
from maskboard.app.kit.text import name_key, printable


def users(search: str) -> Select[User]:
    return select(User).where(is_found_by(search, User.email)).order_by(User.name_key)


def is_found_by(search: str, *also_in: InstrumentedAttribute[str | None]) -> ColumnElement[bool]:
    """The condition that `search` is part of the user name, the full name or the affiliation."""
    text, columns = printable(search).strip(), (User.full_name, User.affiliation, *also_in)
    in_profile = (column.icontains(text, autoescape=True) for column in columns)
    return or_(User.name_key.contains(name_key(search), autoescape=True), *in_profile)


def user_by_id(db: Db, user_id: int) -> User:
    user = db.get(User, user_id)
    if user is None:
        raise NotFound("There is no such user.")
    return user


def is_last_admin(db: Db, user: User) -> bool:
    successor = select(User.id).where(User.is_admin, ~User.is_disabled, User.id != user.id).limit(1)
    return user.is_admin and db.scalar(successor) is None


def last_admin(user: User) -> Conflict:
    return Conflict(f"{user.name} is the last admin. Make someone else an admin first.", code="last_admin")


def vouch(db: Db, admin: User, user: User, vouching: Vouching) -> None:
    lock(db, user)
    if vouching.email != (user.email or ""):
        raise Conflict("That is no longer the account's address. Check the new one.", code="address_changed")
    verification.set_verified(db, admin, user, vouching.verified)
    db.commit()


def log_out(db: Db, admin: User | None, user: User) -> None:
    credentials.revoke_all(db, user, *CredentialKind)
    audit(db, admin, None, "user.logged_out", user)
    db.commit()


def set_rights(db: Db, admin: User | None, user: User, rights: Rights) -> None:
    if user is admin and (rights.is_admin is False or rights.is_disabled):
        raise Conflict("You cannot lock yourself out. Ask another admin.")
    if rights.is_admin is False and is_last_admin(db, user):
        raise last_admin(user)
    wanted = rights.model_dump(exclude_none=True)
    changes = {name: [getattr(user, name), new] for name, new in wanted.items() if getattr(user, name) != new}
    for name, (_, new) in changes.items():
        setattr(user, name, new)
    if user.is_disabled:
        credentials.revoke_all(db, user, *CredentialKind)
    if changes:
        audit(db, admin, None, "user.changed", user, **changes)
    db.commit()
