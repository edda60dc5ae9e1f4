from fastapi import Response

from maskboard.app.accounts.administration import user_by_id
from maskboard.app.accounts.dependencies import AdminUser, CurrentUser, PageDep
from maskboard.app.accounts.passwords import HASHES_PASSWORD
from maskboard.app.kit.errors import InvalidInput
from maskboard.app.kit.text import name_key
from maskboard.app.privacy import erasure, preview
from maskboard.app.privacy.export import downloads
from maskboard.app.privacy.schemas import Farewell
from maskboard.app.web import cookies
from maskboard.app.web.pages import page_router
from maskboard.app.web.paths import RowId
from maskboard.app.web.urls import client_address

router = page_router()
router.include_router(downloads)


@router.get("/privacy")
def privacy_page(page: PageDep) -> Response:
    settings = page.db.settings
    return page.render("privacy/notice.html", notice=settings.privacy_notice, contact=settings.contact)


@router.get("/account/deletion")
def own_deletion_page(page: PageDep, user: CurrentUser) -> Response:
    plan, contact = preview.for_user(page.db, user), page.db.settings.contact
    return page.render("privacy/own_deletion.html", user=user, plan=plan, contact=contact)


@router.post("/account/deletion", dependencies=HASHES_PASSWORD)
def delete_own_account(page: PageDep, user: CurrentUser) -> Response:
    with page.attempt():
        erasure.delete_own(page.db, user, page.parse(Farewell), client_address(page.request))
        response = page.redirect("/", "Your account is deleted.")
        cookies.drop_cookie(page.request, response, cookies.SESSION)
        return response
    return own_deletion_page(page, user)


@router.get("/admin/users/{id}/deletion")
def deletion_page(page: PageDep, admin: AdminUser, user_id: RowId) -> Response:
    user = user_by_id(page.db, user_id)
    if user is admin:
        return page.redirect("/account/deletion")
    return page.render("privacy/deletion.html", user=user, plan=preview.for_admin(page.db, user))


@router.post("/admin/users/{id}/deletion")
def delete_user(page: PageDep, admin: AdminUser, user_id: RowId) -> Response:
    with page.attempt():
        user = user_by_id(page.db, user_id)
        if name_key(page.form.get("typed_name", "")) != user.name_key:
            raise InvalidInput.at("typed_name", "That is not this account's user name.")
        erasure.delete_other(page.db, admin, user, "everywhere" in page.form, "keep_methods" in page.form)
        return page.redirect("/admin/users", "The account is deleted.")
    return deletion_page(page, admin, user_id)
