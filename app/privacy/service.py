"""Who may delete which account."""

from maskboard.app.accounts.models import User
from maskboard.app.accounts.service import confirm_password
from maskboard.app.kit.backend import Db
from maskboard.app.kit.errors import Conflict
from maskboard.app.privacy import erasure
from maskboard.app.privacy.schemas import Farewell


def delete_own(db: Db, user: User, farewell: Farewell, address: str) -> None:
    confirm_password(db, user, farewell.password, address)
    erasure.erase(db, user, user, keep_methods=farewell.keep_methods)


def delete_other(db: Db, admin: User, user: User, everywhere: bool, keep_methods: bool) -> None:
    if user is admin:
        erasure.require_handed_over(db, user)
        raise Conflict("Delete your own account from your account page.", code="own_account")
    erasure.erase(db, admin, user, everywhere=everywhere, keep_methods=keep_methods)
