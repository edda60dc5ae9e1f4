"""Who is asking: the permissions that routes put in their signatures."""

from functools import partial
from typing import Annotated

from fastapi import Depends, Request
from fastapi.security import HTTPBearer
from fastapi.security.utils import get_authorization_scheme_param

from maskboard.app.accounts import codes, credentials
from maskboard.app.accounts.administration import user_by_id
from maskboard.app.accounts.models import CredentialKind, User
from maskboard.app.accounts.schemas import UserOut
from maskboard.app.kit.backend import Db
from maskboard.app.kit.errors import Forbidden, Unauthenticated
from maskboard.app.web.cookies import SESSION, read_cookie
from maskboard.app.web.pages import Page, checked_form
from maskboard.app.web.paths import API, RowId
from maskboard.app.web.questions import confirm
from maskboard.app.web.sessions import DbDep

bearer = HTTPBearer(auto_error=False, description="An API token, from your account page.")


def identify(db: Db, request: Request) -> User | None:
    """Find who sent a request, by its token or its session cookie. The API takes the cookie only to read."""
    db.confirm = partial(confirm, request)  # Every change has a user, so every change passes here.
    is_api = request.url.path.startswith(API)
    scheme, token = get_authorization_scheme_param(request.headers.get("authorization"))
    user = None
    if scheme.lower() == "bearer" and (is_api or request.method == "GET"):
        user = credentials.use(db, CredentialKind.TOKEN, token.strip())
        if user is None:
            raise Unauthenticated("That API token is not valid. It may have expired, or been revoked.")
    elif (secret := read_cookie(request, SESSION)) and (not is_api or request.method == "GET"):
        user = credentials.use(db, CredentialKind.SESSION, secret)
    # A copy, for the page header: an error page is drawn after the database session has closed.
    request.state.account = UserOut.model_validate(user) if user else None
    return user


def require_user(user: User | None) -> User:
    if user is None:
        raise Unauthenticated("Log in, or send an API token as `Authorization: Bearer TOKEN`.")
    return user


def _maybe_user(db: DbDep, request: Request) -> User | None:
    return identify(db, request)


MaybeUser = Annotated[User | None, Depends(_maybe_user)]


async def _current_user(user: MaybeUser, _documented: Annotated[object, Depends(bearer)]) -> User:
    return require_user(user)


CurrentUser = Annotated[User, Depends(_current_user)]


def _admin(db: DbDep, user: CurrentUser) -> User:
    if not user.is_admin:
        raise Forbidden("Only this server's admins can do this.")
    codes.require_for_rights(db, user)
    return user


AdminUser = Annotated[User, Depends(_admin)]


def _managed_user(db: DbDep, _admin: AdminUser, user_id: RowId) -> User:
    return user_by_id(db, user_id)


# The user whose id is in the path of an admins' route.
ManagedUser = Annotated[User, Depends(_managed_user)]


async def _page(
    request: Request, form: Annotated[dict[str, str], Depends(checked_form)], db: DbDep, _user: MaybeUser
) -> Page:
    """Make the `Page`. Every page identifies its user, because its header names the account."""
    return Page(request, db, form)


PageDep = Annotated[Page, Depends(_page)]
