from typing import Annotated, Any

from fastapi import APIRouter, Depends, Path, Request, Response

from maskboard.app.accounts.dependencies import bearer
from maskboard.app.accounts.models import User
from maskboard.app.accounts.uploads import ReceivedFile, receive_file
from maskboard.app.challenges.models import Phase
from maskboard.app.kit.backend import Db
from maskboard.app.kit.database import utcnow
from maskboard.app.submissions.downloads import PDF, download_pdf
from maskboard.app.submissions.reports import service
from maskboard.app.submissions.schemas import OwnReportOut, PaperworkOut
from maskboard.app.teams.dependencies import (
    KnownViewer,
    OrganizerViewer,
    PhaseAddress,
    PhaseAddressDep,
    PhaseDep,
)
from maskboard.app.teams.models import Team
from maskboard.app.teams.service import get_team
from maskboard.app.teams.viewers import Viewer
from maskboard.app.web.paging import Items, PagingDep
from maskboard.app.web.paths import PHASE
from maskboard.app.web.sessions import DbDep, sessions
from maskboard.app.web.uploads import upload_schema

router = APIRouter(tags=["Reports"])
downloads = APIRouter()  # The pages serve these too.
ReportingTeam = Annotated[int, Path(alias="team", ge=1, le=2**31 - 1)]
_ANSWERS_PDF: dict[str, Any] = {
    "response_class": Response,
    "responses": {200: {"content": {PDF: {"schema": {"type": "string", "format": "binary"}}}}},
}


@router.get(PHASE + "/report")
def get_report(db: DbDep, viewer: KnownViewer, phase: PhaseDep) -> OwnReportOut:
    """Whether your team has sent its report, and when that is due."""
    return service.own_report(db, phase, viewer, viewer.team)


@router.post(PHASE + "/report", openapi_extra=upload_schema(), dependencies=[Depends(bearer)])
async def send_report(request: Request, address: PhaseAddressDep) -> OwnReportOut:
    """Send your team's report, as a PDF. It replaces the one before."""
    return await receive_report(request, address)


@router.delete(PHASE + "/report", status_code=204)
def withdraw_report(db: DbDep, viewer: KnownViewer, phase: PhaseDep) -> None:
    """Delete your team's report, until the deadline."""
    service.withdraw(db, phase, viewer)


def _paperwork(db: DbDep, _viewer: OrganizerViewer, phase: PhaseDep, paging: PagingDep) -> list[PaperworkOut]:
    rest = service.paperwork(db, phase)[paging.offset :]
    paging.has_more = len(rest) > paging.limit
    return rest[: paging.limit]


PaperworkDep = Annotated[list[PaperworkOut], Depends(_paperwork)]


@router.get(PHASE + "/reports")
async def list_reports(teams: PaperworkDep, paging: PagingDep) -> Items[PaperworkOut]:
    """Each ranked team's report, and what it still owes. For organizers."""
    return paging.items(teams)


@router.post(PHASE + "/teams/{team}/report", openapi_extra=upload_schema(), dependencies=[Depends(bearer)])
async def file_report(request: Request, address: PhaseAddressDep, team_id: ReportingTeam) -> OwnReportOut:
    """File a report for a team, even after the deadline. For organizers."""
    return await receive_report(request, address, team_id)


@downloads.get(PHASE + "/report.pdf", **_ANSWERS_PDF)
def download_own_report(db: DbDep, viewer: KnownViewer, phase: PhaseDep) -> Response:
    """Your team's report."""
    return _download(db, phase, viewer.team)


@downloads.get(PHASE + "/teams/{team}/report.pdf", **_ANSWERS_PDF)
def download_report(db: DbDep, viewer: OrganizerViewer, phase: PhaseDep, team_id: ReportingTeam) -> Response:
    """A team's report. For organizers."""
    return _download(db, phase, get_team(db, viewer.challenge, team_id))


def _download(db: Db, phase: Phase, team: Team | None) -> Response:
    report = service.get_report(db, phase, team)
    name = f"{phase.reference.replace('/', '-')}-team-{report.team_id}-report"
    return download_pdf(db, report.file, name)


router.include_router(downloads)


async def receive_report(request: Request, address: PhaseAddress, team_id: int | None = None) -> OwnReportOut:
    """Take a report from the API or the form. With `team_id`, an organizer files it for that team."""

    def look_up(db: Db, user: User) -> tuple[Phase, Viewer, Team | None]:
        phase, viewer = address.look_up(db, user)
        if team_id is None:
            return phase, viewer, viewer.team
        viewer.require_organizer()
        return phase, viewer, get_team(db, phase.challenge, team_id)

    def precheck(db: Db, user: User) -> None:
        service.require_may_send(db, *look_up(db, user), utcnow())

    def store(db: Db, user: User, file: ReceivedFile) -> OwnReportOut:
        phase, viewer, team = look_up(db, user)
        service.send(db, phase, viewer, team, file.content, file.arrived_at)
        return service.own_report(db, phase, viewer, team)

    return await receive_file(request, sessions(request).backend.settings.max_report_bytes, precheck, store)
