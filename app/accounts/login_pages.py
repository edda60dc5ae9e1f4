"""Pages for signing up, logging in and out, giving a second factor's code, and resetting a password."""

from typing import Annotated
from urllib.parse import urlencode

from fastapi import APIRouter, Depends, Request, Response

from maskboard.app.accounts import codes, credentials, resets, service
from maskboard.app.accounts.dependencies import PageDep
from maskboard.app.accounts.models import CredentialKind, User
from maskboard.app.accounts.passwords import HASHES_PASSWORD
from maskboard.app.accounts.schemas import Code, LogIn, NewPassword, SignUp, UserName, UserOut
from maskboard.app.kit.backend import Db
from maskboard.app.kit.errors import Unauthenticated
from maskboard.app.web import cookies, unsent
from maskboard.app.web.pages import Page, checked_form, page_router, redirect
from maskboard.app.web.sessions import DbDep
from maskboard.app.web.urls import client_address, local_path

router = page_router()
logout_router = APIRouter(include_in_schema=False)  # It takes an outdated CSRF token from its own pages.


@router.get("/login")
def login_page(page: PageDep) -> Response:
    return page.render("accounts/login.html", next=next_path(page), unsent=unsent.carried_by(page.form))


@router.post("/login", dependencies=HASHES_PASSWORD)
def log_in(page: PageDep) -> Response:
    with page.attempt():
        user = service.authenticate(page.db, page.parse(LogIn), client_address(page.request))
        return start_session(page, user, next_path(page))
    return login_page(page)


@router.get("/signup")
def signup_page(page: PageDep) -> Response:
    return page.render("accounts/signup.html", next=next_path(page))


@router.post("/signup", dependencies=HASHES_PASSWORD)
def sign_up(page: PageDep) -> Response:
    with page.attempt():
        user = service.sign_up(page.db, page.parse(SignUp), client_address(page.request))
        return start_session(page, user, next_path(page))
    return signup_page(page)


async def _sent_by_user(request: Request) -> None:
    """Let a tab from an earlier log-in log out, despite its old CSRF token, but never another site."""
    if not cookies.is_from_own_page(request):
        await checked_form(request)


@logout_router.post("/logout")
def log_out(request: Request, _checked: Annotated[None, Depends(_sent_by_user)], db: DbDep) -> Response:
    _end_session(db, request)
    response = redirect(request, "/", "You are logged out.")
    cookies.drop_cookie(request, response, cookies.SESSION)
    return response


@router.get("/reset")
def forgot_page(page: PageDep) -> Response:
    return page.render("accounts/forgot.html", sends_mail=bool(page.db.settings.smtp_url), next="/")


@router.post("/reset")
def ask_for_link(page: PageDep) -> Response:
    with page.attempt():
        resets.mail_link(page.db, page.parse(UserName).name, client_address(page.request))
        return page.redirect("/login", "If that account has an email address, a reset link is on its way.")
    return forgot_page(page)


@router.get("/reset/{secret}")
def reset_page(page: PageDep, secret: str) -> Response:
    return page.render("accounts/reset.html", holder=resets.link_holder(page.db, secret), next="/")


@router.post("/reset/{secret}", dependencies=HASHES_PASSWORD)
def reset(page: PageDep, secret: str) -> Response:
    with page.attempt():
        user = resets.reset_password(page.db, secret, page.parse(NewPassword))
        ending = "" if codes.factor_of(page.db, user) else ", and you are logged in"
        return start_session(page, user, "/", f"Your password is changed{ending}.")
    return reset_page(page, secret)


def start_session(
    page: Page, user: User, path: str, message: str = "", *, remembered: bool = False
) -> Response:
    """Log a browser in, or ask for its second factor first. Every way of logging in ends here."""
    if not codes.is_asked_of(page.db, user):
        return open_session(page, user, path, message, remembered=remembered)
    secret = credentials.issue(page.db, user, CredentialKind.AWAITING_CODE)
    if unsent.carried_by(page.form):
        response = code_form(page, user, path)
    else:
        response = page.redirect(f"/login/code?{urlencode({'next': path})}", message)
    cookies.set_cookie(page.request, response, cookies.AWAITING_CODE, secret)
    return response


def code_form(page: Page, user: User, path: str) -> Response:
    return page.render("accounts/code.html", holder=user, next=path, unsent=unsent.carried_by(page.form))


def open_session(
    page: Page, user: User, path: str, message: str = "", *, remembered: bool = False
) -> Response:
    """Give a session cookie to a browser that has shown every factor that the account has."""
    secret = credentials.issue(
        page.db, user, CredentialKind.SESSION, client_address(page.request), remembered=remembered
    )
    _end_session(page.db, page.request)
    if form := unsent.carried_by(page.form):
        page.request.state.account, page.request.state.new_session = UserOut.model_validate(user), secret
        response = unsent.offer(page.request, form)
    else:
        response = page.redirect(path, message)
    lifetime = int(credentials.LIFETIMES[CredentialKind.SESSION].total_seconds())
    cookies.set_cookie(page.request, response, cookies.SESSION, secret, lifetime)
    return response


def _end_session(db: Db, request: Request) -> None:
    if secret := cookies.read_cookie(request, cookies.SESSION):
        credentials.revoke_secret(db, secret)


def next_path(page: Page) -> str:
    return local_path(page.form.get("next") or page.request.query_params.get("next"))


@router.get("/login/code")
def code_page(page: PageDep) -> Response:
    user = _awaited(page)
    return code_form(page, user, next_path(page)) if user else _start_again(page)


@router.post("/login/code")
def give_code(page: PageDep) -> Response:
    if (user := _awaited(page)) is None:
        return _start_again(page)
    with page.attempt():
        codes.check(page.db, user, page.parse(Code).code)
        credentials.revoke_secret(page.db, _secret(page))
        response = open_session(page, user, next_path(page))
        cookies.drop_cookie(page.request, response, cookies.AWAITING_CODE)
        return response
    return code_form(page, user, next_path(page))


def _secret(page: Page) -> str:
    return cookies.read_cookie(page.request, cookies.AWAITING_CODE) or ""


def _awaited(page: Page) -> User | None:
    return credentials.holder(page.db, CredentialKind.AWAITING_CODE, _secret(page))


def _start_again(page: Page) -> Response:
    if page.request.state.account:  # they pressed Back after the log-in
        return page.redirect(next_path(page))
    if page.form:
        page.error = Unauthenticated("That log-in waited too long for its code. Log in again.")
    return page.render("accounts/login.html", next=next_path(page), unsent=unsent.carried_by(page.form))
