import segno
from fastapi import Response

from maskboard.app.accounts.dependencies import AdminUser, CurrentUser, ManagedUser, PageDep
from maskboard.app.accounts.models import User
from maskboard.app.accounts.passwords import HASHES_PASSWORD
from maskboard.app.accounts.second_factors import service
from maskboard.app.accounts.second_factors.schemas import BothFactors, NewApp
from maskboard.app.web.pages import Page, page_router
from maskboard.app.web.urls import client_address, origin

router = page_router()


@router.get("/account/second-factor")
def second_factor_page(page: PageDep, user: CurrentUser) -> Response:
    status = service.status(page.db, user)
    if not status.enabled:
        return _set_up_form(page, user)
    return page.render("accounts/second_factors/manage.html", user=user, status=status)


@router.get("/account/second-factor/app")
def set_up_page(page: PageDep, user: CurrentUser) -> Response:
    return _set_up_form(page, user)


@router.post("/account/second-factor/app", dependencies=HASHES_PASSWORD)
def set_up(page: PageDep, user: CurrentUser) -> Response:
    scanned = None
    with page.attempt():
        new = page.parse(NewApp)
        scanned = new.secret
        return _show(page, service.set_up(page.db, user, new, client_address(page.request)))
    return _set_up_form(page, user, scanned)


@router.post("/account/second-factor/recovery-codes", dependencies=HASHES_PASSWORD)
def renew_recovery_codes(page: PageDep, user: CurrentUser) -> Response:
    with page.attempt():
        proof = page.parse(BothFactors)
        return _show(page, service.renew_recovery_codes(page.db, user, proof, client_address(page.request)))
    return second_factor_page(page, user)


@router.post("/account/second-factor/remove", dependencies=HASHES_PASSWORD)
def turn_off(page: PageDep, user: CurrentUser) -> Response:
    with page.attempt():
        service.turn_off(page.db, user, page.parse(BothFactors), client_address(page.request))
        return page.redirect("/account", "Your second factor is off.")
    return second_factor_page(page, user)


@router.post("/admin/users/{id}/second-factor/remove")
def remove_lost(page: PageDep, admin: AdminUser, user: ManagedUser) -> Response:
    service.remove_lost(page.db, admin, user)
    return page.redirect(
        f"/admin/users/{user.id}", "Their second factor is removed, and they are logged out."
    )


def _set_up_form(page: Page, user: User, scanned: str | None = None) -> Response:
    """Show the QR code. After a refusal, `scanned` is the secret that the app already has."""
    offer = service.offer(user, origin(page.request), scanned)
    qr_code = segno.make(offer.uri, micro=False).svg_data_uri(scale=4, light="white")
    status = service.status(page.db, user)
    return page.render(
        "accounts/second_factors/set_up.html", user=user, status=status, offer=offer, qr_code=qr_code
    )


def _show(page: Page, recovery_codes: list[str]) -> Response:
    return page.render("accounts/second_factors/recovery_codes.html", recovery_codes=recovery_codes)
