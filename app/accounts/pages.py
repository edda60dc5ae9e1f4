"""A user's own account page, and the admins' pages of all users."""

from fastapi import Response

from maskboard.app.accounts import (
    administration,
    credentials,
    login_pages,
    profiles,
    resets,
    service,
    verification,
)
from maskboard.app.accounts.api import Search
from maskboard.app.accounts.dependencies import AdminUser, CurrentUser, ManagedUser, PageDep
from maskboard.app.accounts.models import CredentialKind, User
from maskboard.app.accounts.passwords import HASHES_PASSWORD
from maskboard.app.accounts.schemas import MailSettings, NewToken, PasswordChange, Profile, Rights, Vouching
from maskboard.app.accounts.second_factors import service as second_factors
from maskboard.app.accounts.sign_on.service import identities_of
from maskboard.app.web import cookies
from maskboard.app.web.pages import Page, page_router
from maskboard.app.web.paging import PagingDep
from maskboard.app.web.paths import RowId
from maskboard.app.web.urls import client_address, origin

router = page_router()


@router.get("/account")
def account_page(page: PageDep, user: CurrentUser) -> Response:
    return _account(page, user)


@router.post("/account/tokens")
def create_token(page: PageDep, user: CurrentUser) -> Response:
    with page.attempt():
        new = page.parse(NewToken)
        return _account(page, user, credentials.issue_token(page.db, user, new.label, new.expires_at).token)
    return _account(page, user)


@router.post("/account/tokens/{id}/revoke")
def revoke_token(page: PageDep, user: CurrentUser, token_id: RowId) -> Response:
    credentials.revoke(page.db, user, CredentialKind.TOKEN, token_id)
    return page.redirect("/account", "The token is revoked.")


@router.post("/account/sessions/{id}/revoke")
def revoke_session(page: PageDep, user: CurrentUser, session_id: RowId) -> Response:
    credentials.revoke(page.db, user, CredentialKind.SESSION, session_id)
    return page.redirect("/account", "That browser is logged out.")


@router.post("/account/password", dependencies=HASHES_PASSWORD)
def change_password(page: PageDep, user: CurrentUser) -> Response:
    with page.attempt():
        resets.change_password(page.db, user, page.parse(PasswordChange), client_address(page.request))
        message = "Your password is changed, and your other browsers are logged out."
        return login_pages.open_session(page, user, "/account", message)
    return _account(page, user)


@router.post("/account/mail", dependencies=HASHES_PASSWORD)
def set_mail(page: PageDep, user: CurrentUser) -> Response:
    with page.attempt():
        try:
            mailed = service.set_mail(page.db, user, page.parse(MailSettings), client_address(page.request))
        except service.LinkNotMailed as outcome:
            return page.redirect("/account", outcome.detail)
        return page.redirect("/account", "Saved. Open the mailed link to verify it." if mailed else "Saved.")
    return _account(page, user)


@router.get("/admin")
@router.get("/admin/users")
def users_page(page: PageDep, _admin: AdminUser, paging: PagingDep, search: Search = "") -> Response:
    users = paging.fetch(page.db, administration.users(search))
    return page.render("accounts/users.html", users=users, paging=paging, search=search)


@router.get("/admin/users/{id}")
def user_page(page: PageDep, user: ManagedUser) -> Response:
    return _user(page, user)


@router.post("/admin/users/{id}")
def set_rights(page: PageDep, admin: AdminUser, user: ManagedUser, user_id: RowId) -> Response:
    rights = Rights(**{name: name in page.form for name in Rights.model_fields})
    with page.attempt():
        administration.set_rights(page.db, admin, user, rights)
        return page.redirect(f"/admin/users/{user.id}", "Saved.")
    return _user(page, administration.user_by_id(page.db, user_id))  # It may have been deleted meanwhile.


@router.post("/admin/users/{id}/reset-link")
def issue_reset_link(page: PageDep, admin: AdminUser, user: ManagedUser) -> Response:
    link = origin(page.request) + resets.issue_link(page.db, admin, user)
    return _user(page, user, link=link, form={})


def _user(page: Page, user: User, link: str | None = None, **context: object) -> Response:
    second_factor = second_factors.status(page.db, user)
    return page.render("accounts/user.html", user=user, second_factor=second_factor, link=link, **context)


def _account(page: Page, user: User, new_token: str | None = None) -> Response:
    held, sessions = (
        page.db.scalars(credentials.held_by(user, kind).limit(credentials.MAX_TOKENS)).all()
        for kind in (CredentialKind.TOKEN, CredentialKind.SESSION)
    )
    return page.render(
        "accounts/account.html",
        user=user,
        teams=page.request.app.state.teams_of(page.db, user),
        tokens=held,
        new_token=new_token,
        sessions=sessions,
        second_factor=second_factors.status(page.db, user),
        identities=page.db.scalars(identities_of(user)).all(),
        may_choose_password=resets.may_choose_password(page.db, user),
        this_session=credentials.hash_secret(cookies.read_cookie(page.request, cookies.SESSION) or ""),
        sends_mail=bool(page.db.settings.smtp_url),
    )


@router.post("/account/profile")
def set_profile(page: PageDep, user: CurrentUser) -> Response:
    with page.attempt():
        # A field that was left blank is cleared.
        profiles.set_profile(page.db, user, user, Profile(**page.parse(Profile).model_dump()))
        return page.redirect("/account", "Saved.")
    return account_page(page, user)


@router.post("/account/verification")
def ask_for_link(page: PageDep, user: CurrentUser) -> Response:
    with page.attempt():
        verification.mail_link(page.db, user, client_address(page.request))
        return page.redirect("/account", "A link is on its way. Open it to verify your address.")
    return account_page(page, user)


@router.get("/verify/{secret}")
def verification_page(page: PageDep, secret: str) -> Response:
    """Ask before verifying, because a mail program that fetches the link must not verify anything."""
    return page.render("accounts/verify.html", holder=verification.link_holder(page.db, secret), next="/")


@router.post("/verify/{secret}")
def verify(page: PageDep, secret: str) -> Response:
    verification.verify(page.db, secret)
    return page.redirect("/", "Your address is verified.")


@router.post("/admin/users/{id}/verification")
def vouch(page: PageDep, admin: AdminUser, user: ManagedUser, user_id: RowId) -> Response:
    with page.attempt():
        administration.vouch(page.db, admin, user, page.parse(Vouching))
        return page.redirect(f"/admin/users/{user.id}", "Saved.")
    return _user(page, administration.user_by_id(page.db, user_id))  # It may have been deleted meanwhile.
