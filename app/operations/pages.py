"""The admins' page of `maskboard doctor`."""

from fastapi import Response

from maskboard.app.accounts.dependencies import AdminUser, PageDep
from maskboard.app.operations.doctor import examine
from maskboard.app.web.pages import page_router

router = page_router()


@router.get("/admin/doctor")
def doctor_page(page: PageDep, _admin: AdminUser) -> Response:
    return page.render("operations/doctor.html", findings=[])


@router.post("/admin/doctor")
def run_checks(page: PageDep, _admin: AdminUser) -> Response:
    """Only a button runs the checks, because a mail server may lock an account after failed log-ins."""
    page.db.commit()  # no transaction should wait for them
    return page.render("operations/doctor.html", findings=examine(page.db.backend))
