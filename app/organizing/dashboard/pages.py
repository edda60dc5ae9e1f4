from fastapi import Response

from maskboard.app.accounts.dependencies import PageDep
from maskboard.app.kit.text import byte_size
from maskboard.app.organizing.dashboard import service
from maskboard.app.organizing.dashboard.api import DealtWith, FailuresDep, FlagsDep, StorageDep
from maskboard.app.organizing.dashboard.schemas import CaseDecision
from maskboard.app.submissions.dependencies import OwnSubmission
from maskboard.app.submissions.service import retry
from maskboard.app.teams.dependencies import OrganizerViewer
from maskboard.app.web.pages import page_router
from maskboard.app.web.paging import PagingDep
from maskboard.app.web.paths import CHALLENGE, SUBMISSION
from maskboard.app.web.urls import local_path
from maskboard.scoring.reporting.charts import Chart, Series

router = page_router()


@router.get(CHALLENGE + "/dashboard")
def dashboard_page(page: PageDep, viewer: OrganizerViewer) -> Response:
    state = service.dashboard(page.db, viewer.challenge)
    by_day = Series("Submissions", [(one.day, one.submissions) for one in state.days])
    chart = Chart("Submissions a day", "Day (UTC)", "Submissions", [by_day], kind="bars")
    return page.render(
        "organizing/dashboard/dashboard.html", viewer=viewer, state=state, chart=chart, byte_size=byte_size
    )


@router.get(CHALLENGE + "/failures")
def failures_page(
    page: PageDep,
    viewer: OrganizerViewer,
    listed: FailuresDep,
    paging: PagingDep,
    dealt_with: DealtWith = False,
) -> Response:
    return page.render(
        "organizing/dashboard/failures.html",
        viewer=viewer,
        failures=listed,
        paging=paging,
        dealt_with=dealt_with,
    )


@router.get(CHALLENGE + "/flags")
def flags_page(
    page: PageDep, viewer: OrganizerViewer, listed: FlagsDep, paging: PagingDep, dealt_with: DealtWith = False
) -> Response:
    return page.render(
        "organizing/dashboard/flags.html", viewer=viewer, flags=listed, paging=paging, dealt_with=dealt_with
    )


@router.post(CHALLENGE + "/reviews")
def review_case(page: PageDep, viewer: OrganizerViewer) -> Response:
    with page.attempt():
        decision = page.parse(CaseDecision)
        service.review(page.db, viewer, decision)
        back = local_path(page.form.get("next") or f"{viewer.challenge.path}/dashboard")
        return page.redirect(back, "Marked as dealt with." if decision.dealt_with else "Reopened.")
    return dashboard_page(page, viewer)


@router.post(SUBMISSION + "/retry")
def retry_failed(page: PageDep, own: OwnSubmission) -> Response:
    submission, viewer = own
    organizer = viewer.require_organizer()
    with page.attempt():
        retry(page.db, organizer, submission)
        return page.redirect(f"{viewer.challenge.path}/dashboard", "It is in the queue again.")
    return dashboard_page(page, viewer)


@router.get(CHALLENGE + "/storage")
def storage_page(page: PageDep, viewer: OrganizerViewer, teams: StorageDep, paging: PagingDep) -> Response:
    limit = page.db.settings.team_storage_bytes
    return page.render(
        "organizing/dashboard/storage.html",
        viewer=viewer,
        teams=teams,
        limit=limit,
        byte_size=byte_size,
        paging=paging,
    )
