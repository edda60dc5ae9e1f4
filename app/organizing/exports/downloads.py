"""Files to download. The same routes serve the API and the pages."""

from typing import Annotated, Any

from fastapi import APIRouter, Depends, Query, Request, Response
from fastapi.responses import StreamingResponse

from maskboard.app.challenges.models import Phase
from maskboard.app.organizing.exports.entries import entries_zip
from maskboard.app.organizing.exports.participants import participants_csv
from maskboard.app.organizing.exports.reports import reports_zip
from maskboard.app.organizing.exports.site import site_zip
from maskboard.app.organizing.exports.submissions import submissions_csv
from maskboard.app.results.leaderboards.exports import board_csv, board_tex, export_board
from maskboard.app.results.leaderboards.filters import AnswerFilterDep, WithImported
from maskboard.app.results.leaderboards.schemas import BoardExport
from maskboard.app.teams.dependencies import AnyViewer, OrganizerViewer, PhaseDep
from maskboard.app.web.other_sites import READABLE_ANYWHERE
from maskboard.app.web.paths import CHALLENGE, PHASE
from maskboard.app.web.sessions import DbDep, sessions
from maskboard.app.web.urls import origin

router = APIRouter()
CSV, TEX, ZIP = "text/csv", "text/x-tex", "application/zip"


def _answers(media_type: str) -> dict[str, Any]:
    schema = {"type": "string"} | ({"format": "binary"} if media_type == ZIP else {})
    return {"response_class": Response, "responses": {200: {"content": {media_type: {"schema": schema}}}}}


def _saved_as(name: str) -> dict[str, str]:
    """Names are made of slugs, which need no quoting."""
    return {"Content-Disposition": f'attachment; filename="{name}"'}


def _saved_from(phase: Phase, name: str) -> dict[str, str]:
    return _saved_as(f"{phase.reference.replace('/', '-')}-{name}")


def _board(
    db: DbDep,
    viewer: AnyViewer,
    phase: PhaseDep,
    answered: AnswerFilterDep,
    rounded: Annotated[bool, Query(description="For organizers: as the public will see it.")] = False,
    imported: WithImported = True,
) -> BoardExport:
    return export_board(db, phase, viewer, rounded=rounded, answered=answered, imported=imported)


BoardDep = Annotated[BoardExport, Depends(_board)]


@router.get(PHASE + "/leaderboard.csv", **_answers(CSV))
def export_leaderboard_csv(phase: PhaseDep, board: BoardDep) -> Response:
    """The whole leaderboard, for a spreadsheet. 403 `leaderboard_hidden` until you may see it."""
    return Response(board_csv(board), media_type=CSV, headers=_saved_from(phase, "leaderboard.csv"))


@router.get(PHASE + "/leaderboard.json", response_model=BoardExport, dependencies=READABLE_ANYWHERE)
def export_leaderboard_json(phase: PhaseDep, board: BoardDep) -> Response:
    """The whole leaderboard in one document. 403 `leaderboard_hidden` until you may see it."""
    headers = _saved_from(phase, "leaderboard.json")
    return Response(board.model_dump_json(indent=2), media_type="application/json", headers=headers)


@router.get(PHASE + "/leaderboard.tex", **_answers(TEX))
def export_leaderboard_tex(phase: PhaseDep, board: BoardDep) -> Response:
    """The whole leaderboard, as a booktabs table. 403 `leaderboard_hidden` until you may see it."""
    return Response(board_tex(board), media_type=TEX, headers=_saved_from(phase, "leaderboard.tex"))


@router.get(PHASE + "/submissions.csv", **_answers(CSV))
def export_submissions(request: Request, viewer: OrganizerViewer, phase: PhaseDep) -> Response:
    """Every submission to this phase, oldest first, with unrounded scores. For organizers."""
    rows = submissions_csv(sessions(request), phase, viewer)
    return StreamingResponse(rows, media_type=CSV, headers=_saved_from(phase, "submissions.csv"))


@router.get(PHASE + "/entries.zip", **_answers(ZIP))
def export_entries(db: DbDep, viewer: OrganizerViewer, phase: PhaseDep) -> Response:
    """Each ranked team's zip as it was uploaded, and an `index.csv`. For organizers."""
    chunks = entries_zip(db, phase, viewer)
    return StreamingResponse(chunks, media_type=ZIP, headers=_saved_from(phase, "entries.zip"))


@router.get(PHASE + "/reports.zip", **_answers(ZIP))
def export_reports(db: DbDep, viewer: OrganizerViewer, phase: PhaseDep) -> Response:
    """Each team's PDF report, and an `index.csv`. For organizers."""
    chunks = reports_zip(db, phase, viewer)
    return StreamingResponse(chunks, media_type=ZIP, headers=_saved_from(phase, "reports.zip"))


@router.get(CHALLENGE + "/participants.csv", **_answers(CSV))
def export_participants(db: DbDep, viewer: OrganizerViewer) -> Response:
    """Each member of each team, with their name, affiliation and address. For organizers."""
    headers = _saved_as(f"{viewer.challenge.slug}-participants.csv")
    return Response(participants_csv(db, viewer.challenge), media_type=CSV, headers=headers)


@router.get(CHALLENGE + "/site.zip", **_answers(ZIP))
def export_site(request: Request, db: DbDep, viewer: OrganizerViewer) -> Response:
    """The challenge as a static site, as an anonymous visitor sees it now. For organizers."""
    packed = site_zip(db, viewer.challenge, origin(request))
    return Response(packed, media_type=ZIP, headers=_saved_as(f"{viewer.challenge.slug}-site.zip"))
