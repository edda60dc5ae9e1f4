from fastapi import Response

from maskboard.app.accounts import administration, profiles, verification
from maskboard.app.accounts.dependencies import AdminUser, CurrentUser, PageDep
from maskboard.app.accounts.schemas import Profile, Vouching
from maskboard.app.site.account_pages import account_page, user_page
from maskboard.app.web.pages import page_router
from maskboard.app.web.paths import RowId
from maskboard.app.web.urls import client_address

router = page_router()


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
    """It only asks: a mail program that fetches the link must not verify anything."""
    return page.render("accounts/verify.html", holder=verification.link_holder(page.db, secret), next="/")


@router.post("/verify/{secret}")
def verify(page: PageDep, secret: str) -> Response:
    verification.verify(page.db, secret)
    return page.redirect("/", "Your address is verified.")


@router.post("/admin/users/{id}/verification")
def vouch(page: PageDep, admin: AdminUser, user_id: RowId) -> Response:
    with page.attempt():
        administration.vouch(
            page.db, admin, administration.user_by_id(page.db, user_id), page.parse(Vouching)
        )
        return page.redirect(f"/admin/users/{user_id}", "Saved.")
    return user_page(page, admin, user_id)
