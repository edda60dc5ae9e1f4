"""Pages for single sign-on. Those that talk to the provider are async, so a slow one holds no thread."""

import secrets
from collections.abc import Callable
from functools import partial

from fastapi import Request, Response
from fastapi.responses import RedirectResponse

from maskboard.app.accounts.dependencies import CurrentUser, PageDep, identify
from maskboard.app.accounts.login_pages import next_path, start_session
from maskboard.app.accounts.models import User
from maskboard.app.accounts.passwords import HASHES_PASSWORD
from maskboard.app.accounts.schemas import Confirmation, Newcomer
from maskboard.app.accounts.service import confirm_password
from maskboard.app.accounts.sign_on import provider, service, visits
from maskboard.app.accounts.sign_on.models import ProviderVisit
from maskboard.app.accounts.sign_on.provider import VerifiedClaims
from maskboard.app.kit.backend import Db
from maskboard.app.kit.errors import AppError, Forbidden
from maskboard.app.kit.logs import log
from maskboard.app.web import cookies
from maskboard.app.web.pages import Page, page_router
from maskboard.app.web.paths import RowId
from maskboard.app.web.sessions import sessions
from maskboard.app.web.urls import client_address, local_path, origin

router = page_router()


@router.get("/login/sso")
async def go_to_provider(request: Request, state: str = "", confirm: bool = False) -> Response:
    """Send the browser to the provider. `state` names a visit that `link` began; `confirm` makes it ask."""
    pool, browser = sessions(request), _browser(request)
    back = local_path(request.query_params.get("next"))

    def find_or_begin(db: Db) -> ProviderVisit:
        if state:
            return visits.find(db, browser, state)
        return visits.begin(db, browser, client_address(request), back, confirms=confirm)

    try:
        visit = await pool.run(find_or_begin)
        url = await provider.authorization_url(pool.backend.settings, origin(request), visit)
    except AppError as refusal:
        return await _on_page(request, partial(_refuse, refusal, back))
    return _with_browser_cookie(request, RedirectResponse(url, 303), browser)


@router.get(provider.CALLBACK)
async def come_back(
    request: Request, state: str = "", code: str = "", error: str = "", error_description: str = ""
) -> Response:
    pool, back = sessions(request), "/"
    settings = pool.backend.settings
    try:
        visit = await pool.run(lambda db: visits.find(db, _browser(request), state))
        back = visit.next_path
        if visit.subject is not None:  # a newcomer has reloaded the form
            return await _on_page(request, lambda page, _user: _name_form(page, visit))
        if error and error != "access_denied":
            raise provider.not_accepted(settings, f"{error}: {error_description}")
        if error or not code:
            log.warning("sign_on_declined", error=error_description[:500])
            raise AppError(f"You were not logged in at {settings.sign_on_name}.", code="sign_on_declined")
        claims = await provider.redeem(settings, origin(request), visit, code)
        return await _on_page(request, partial(_arrive, visit, claims))
    except AppError as refusal:
        return await _on_page(request, partial(_refuse, refusal, back))


@router.post("/signup/sso")
def sign_up(page: PageDep) -> Response:
    visit = None
    with page.attempt():
        visit = visits.find(page.db, _browser(page.request), page.form.get("state", ""))
        user = service.sign_up(page.db, visit, page.parse(Newcomer), client_address(page.request))
        return start_session(page, user, visit.next_path)
    if visit and page.error and page.error.fields:
        return _name_form(page, visit)
    return page.render("accounts/login.html", next=next_path(page), unsent=None, form={})


@router.get("/account/identities")
def identities_page(page: PageDep, user: CurrentUser) -> Response:
    identities = page.db.scalars(service.identities_of(user)).all()
    return page.render("accounts/sign_on/identities.html", user=user, identities=identities)


@router.post("/account/identities", dependencies=HASHES_PASSWORD)
def link(page: PageDep, user: CurrentUser) -> Response:
    browser, address = _browser(page.request), client_address(page.request)
    with page.attempt():
        confirm_password(page.db, user, page.parse(Confirmation).password, address)
        visit = visits.begin(page.db, browser, address, "/account/identities", linking=user)
        # The Content-Security-Policy stops a form from being redirected to another site, so a page leads on.
        leaving = page.render("accounts/sign_on/leaving.html", url=f"/login/sso?state={visit.state}")
        return _with_browser_cookie(page.request, leaving, browser)
    return identities_page(page, user)


@router.post("/account/identities/{id}/unlink", dependencies=HASHES_PASSWORD)
def unlink(page: PageDep, user: CurrentUser, identity_id: RowId) -> Response:
    with page.attempt():
        service.unlink(page.db, user, identity_id, page.parse(Confirmation), client_address(page.request))
        return page.redirect("/account/identities", "That identity no longer logs in to your account.")
    return identities_page(page, user)


def _arrive(visit: ProviderVisit, claims: VerifiedClaims, page: Page, logged_in: User | None) -> Response:
    address = client_address(page.request)
    if visit.user_id is not None:
        service.link(page.db, visit, logged_in, claims.sub, address)
        return page.redirect(visit.next_path, f"You can now log in with {page.db.settings.sign_on_name}.")
    if visit.confirms and not claims.asked_during(visit):
        raise Forbidden(
            f"{page.db.settings.sign_on_name} did not say that it asked you to log in, so nothing is "
            "confirmed. Log out there and try again, or ask an admin for a link to set a password.",
            code="log_in_again",
        )
    if user := service.recognize(page.db, visit, claims.sub, address):
        return start_session(page, user, visit.next_path, remembered=not claims.asked_during(visit))
    # A user name is public, so an address is never suggested as one.
    page.form["name"] = (claims.preferred_username or claims.name or "").partition("@")[0][:64]
    page.form["full_name"] = claims.name or ""
    return _name_form(page, visit)


def _name_form(page: Page, visit: ProviderVisit) -> Response:
    return page.render("accounts/sign_on/newcomer.html", state=visit.state, next=visit.next_path)


def _refuse(refusal: AppError, back: str, page: Page, user: User | None) -> Response:
    page.error = refusal
    if user:
        return identities_page(page, user)
    return page.render("accounts/login.html", next=back, unsent=None)


async def _on_page(request: Request, answer: Callable[[Page, User | None], Response]) -> Response:
    return await sessions(request).run(lambda db: answer(Page(request, db, {}), identify(db, request)))


def _browser(request: Request) -> str:
    """Return the browser's secret. It keeps one, so that log-ins in two of its tabs can both finish."""
    return cookies.read_cookie(request, cookies.SIGN_ON) or secrets.token_hex(24)


def _with_browser_cookie(request: Request, response: Response, browser: str) -> Response:
    cookies.set_cookie(request, response, cookies.SIGN_ON, browser, int(visits.LIFETIME.total_seconds()))
    return response
