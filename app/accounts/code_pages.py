"""The last step of a log-in, for an account with a second factor."""

from fastapi import Response

from maskboard.app.accounts import codes, credentials
from maskboard.app.accounts.dependencies import PageDep
from maskboard.app.accounts.login_pages import code_form, next_path, open_session
from maskboard.app.accounts.models import CredentialKind, User
from maskboard.app.accounts.schemas import Code
from maskboard.app.kit.errors import Unauthenticated
from maskboard.app.web import cookies, unsent
from maskboard.app.web.pages import Page, page_router

router = page_router()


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
