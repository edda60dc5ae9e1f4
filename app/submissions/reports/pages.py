from fastapi import APIRouter, Request, Response

from maskboard.app.accounts.dependencies import PageDep
from maskboard.app.challenges.models import Phase
from maskboard.app.kit.text import byte_size
from maskboard.app.submissions.reports import service
from maskboard.app.submissions.reports.api import PaperworkDep, ReportingTeam, downloads, receive_report
from maskboard.app.teams.dependencies import KnownViewer, OrganizerViewer, PhaseAddressDep, PhaseDep
from maskboard.app.teams.models import Team
from maskboard.app.teams.service import get_team
from maskboard.app.teams.viewers import Viewer
from maskboard.app.web.pages import Page, page_router, redirect_upload
from maskboard.app.web.paging import PagingDep
from maskboard.app.web.paths import PHASE

router = page_router()
router.include_router(downloads)
upload_router = APIRouter(include_in_schema=False)  # reads its own body, and checks the CSRF token there


@router.get(PHASE + "/report")
def report_page(page: PageDep, viewer: KnownViewer, phase: PhaseDep) -> Response:
    return _report(page, viewer, phase, viewer.team, f"{phase.path}/report")


@upload_router.post(PHASE + "/report")
async def send_report(request: Request, address: PhaseAddressDep) -> Response:
    await receive_report(request, address)
    return redirect_upload(request, request.url.path, "The organizers have your report.")


@router.post(PHASE + "/report/withdraw")
def withdraw_report(page: PageDep, viewer: KnownViewer, phase: PhaseDep) -> Response:
    with page.attempt():
        service.withdraw(page.db, phase, viewer)
        return page.redirect(f"{phase.path}/report", "The report is deleted.")
    return report_page(page, viewer, phase)


@router.get(PHASE + "/reports")
def reports_page(
    page: PageDep, viewer: OrganizerViewer, phase: PhaseDep, teams: PaperworkDep, paging: PagingDep
) -> Response:
    return page.render(
        "submissions/reports/reports.html", viewer=viewer, phase=phase, teams=teams, paging=paging
    )


@router.get(PHASE + "/teams/{team}/report")
def team_report_page(
    page: PageDep, viewer: OrganizerViewer, phase: PhaseDep, team_id: ReportingTeam
) -> Response:
    team = get_team(page.db, viewer.challenge, team_id)
    return _report(page, viewer, phase, team, f"{phase.path}/teams/{team.id}/report")


@upload_router.post(PHASE + "/teams/{team}/report")
async def file_report(request: Request, address: PhaseAddressDep, team_id: ReportingTeam) -> Response:
    await receive_report(request, address, team_id)
    return redirect_upload(request, request.url.path, "The report is filed.")


def _report(page: Page, viewer: Viewer, phase: Phase, team: Team | None, path: str) -> Response:
    state = service.own_report(page.db, phase, viewer, team)
    return page.render(
        "submissions/reports/report.html",
        viewer=viewer,
        phase=phase,
        team=team,
        state=state,
        path=path,
        byte_size=byte_size,
    )
