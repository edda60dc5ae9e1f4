from fastapi import Response

from maskboard.app.accounts.dependencies import PageDep
from maskboard.app.organizing.exports import downloads, service
from maskboard.app.teams.dependencies import OrganizerViewer
from maskboard.app.web.pages import page_router
from maskboard.app.web.paths import CHALLENGE

router = page_router()
router.include_router(downloads.router)


@router.get(CHALLENGE + "/exports")
def exports_page(page: PageDep, viewer: OrganizerViewer) -> Response:
    exports = service.exports(viewer.challenge)
    phases = list(zip(viewer.challenge.phases, exports.phases, strict=True))
    return page.render("organizing/exports/exports.html", viewer=viewer, exports=exports, phases=phases)


@router.post(CHALLENGE + "/archive")
def archive(page: PageDep, viewer: OrganizerViewer) -> Response:
    service.set_archived(page.db, viewer.require_organizer(), viewer.challenge, True)
    return page.redirect(f"{viewer.challenge.path}/exports", "Archived. Every phase is closed.")


@router.post(CHALLENGE + "/unarchive")
def unarchive(page: PageDep, viewer: OrganizerViewer) -> Response:
    service.set_archived(page.db, viewer.require_organizer(), viewer.challenge, False)
    return page.redirect(f"{viewer.challenge.path}/exports", "Reopened. Each phase follows its own window.")
