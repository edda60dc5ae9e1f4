from fastapi import Response

from maskboard.app.accounts.dependencies import PageDep
from maskboard.app.organizing.rescoring import service, views
from maskboard.app.organizing.rescoring.schemas import Switch
from maskboard.app.organizing.settings.phase_pages import truth_page
from maskboard.app.submissions.dependencies import OwnSubmission
from maskboard.app.teams.dependencies import OrganizerViewer, PhaseDep
from maskboard.app.web.pages import page_router
from maskboard.app.web.paging import PagingDep
from maskboard.app.web.paths import PHASE, SUBMISSION

router = page_router()
RESCORE = PHASE + "/rescore"


@router.get(RESCORE)
def rescore_page(page: PageDep, _viewer: OrganizerViewer, phase: PhaseDep) -> Response:
    return page.redirect(f"{phase.path}/truth")


@router.post(RESCORE + "/retry")
def retry(page: PageDep, viewer: OrganizerViewer, phase: PhaseDep) -> Response:
    with page.attempt():
        service.retry_failed(page.db, viewer.require_user(), phase)
        return page.redirect(f"{phase.path}/truth")
    return truth_page(page, viewer, phase)


@router.post(RESCORE + "/switch")
def switch(page: PageDep, viewer: OrganizerViewer, phase: PhaseDep) -> Response:
    with page.attempt():
        service.switch(page.db, viewer.require_user(), phase, page.parse(Switch))
        return page.redirect(f"{phase.path}/leaderboard", "Switched. Every score is by the new truth now.")
    return truth_page(page, viewer, phase)


@router.post(RESCORE + "/discard")
def discard(page: PageDep, viewer: OrganizerViewer, phase: PhaseDep) -> Response:
    with page.attempt():
        service.discard(page.db, viewer.require_user(), phase)
        return page.redirect(f"{phase.path}/truth", "Discarded. No score changed.")
    return truth_page(page, viewer, phase)


@router.get(SUBMISSION + "/evaluations")
def evaluations_page(page: PageDep, own: OwnSubmission, paging: PagingDep) -> Response:
    submission, viewer = own
    viewer.require_organizer()
    return page.render(
        "organizing/rescoring/evaluations.html",
        viewer=viewer,
        phase=submission.phase,
        submission=submission,
        evaluations=[views.present(run) for run in paging.fetch(page.db, views.evaluations(submission))],
        paging=paging,
    )
