"""The leaderboard as a page, and as a frame for another site."""

from contextlib import suppress
from typing import Annotated, Literal

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import HTMLResponse

from maskboard.app.challenges.models import Phase
from maskboard.app.kit.backend import Db
from maskboard.app.kit.derived.store import NotReady
from maskboard.app.kit.errors import NotFound
from maskboard.app.results.analysis.sections import style_of
from maskboard.app.results.leaderboards.filters import AnswerFilterDep, WithImported
from maskboard.app.results.leaderboards.history import history, history_chart
from maskboard.app.results.leaderboards.schemas import LeaderboardOut
from maskboard.app.results.leaderboards.service import best_first, by_attribute, leaderboard
from maskboard.app.submissions.standings import standings
from maskboard.app.submissions.visibility import is_revealed, sight
from maskboard.app.teams.dependencies import PhaseAddressDep
from maskboard.app.teams.viewers import Viewer
from maskboard.app.web.other_sites import allow_framing
from maskboard.app.web.pages import Page
from maskboard.app.web.paging import Paging
from maskboard.app.web.paths import PHASE
from maskboard.app.web.rendering import environment
from maskboard.app.web.sessions import ONE_AT_A_TIME, DbDep
from maskboard.scoring.reporting.charts import Chart

router = APIRouter(include_in_schema=False)
ANCHOR = "#own"


def board_page(
    page: Page, viewer: Viewer, phase: Phase, board: LeaderboardOut, paging: Paging, curves: list[Chart]
) -> Response:
    """Render the leaderboard. `site` has the route, and passes in an interactive track's `curves`."""
    seen, records = sight(phase, viewer), history(page.db, phase, viewer)
    attributes = None  # until a worker has them
    with suppress(NotReady):
        attributes = by_attribute(page.db, phase, viewer, board)
    return page.render(
        "results/leaderboards/leaderboard.html",
        viewer=viewer,
        phase=phase,
        board=board,
        paging=paging,
        own_row=_own_row_link(page.db, phase, viewer, board, paging.limit),
        sort=page.request.query_params.get("sort") or best_first(phase.ranking_column),
        best_first=best_first,
        decimals=seen.decimals,
        style=style_of(phase, seen),
        history=history_chart(phase, records) if records.records else None,
        attributes=attributes,
        revealed=is_revealed(phase),
        interactive=curves,
    )


@router.get(PHASE + "/leaderboard/embed", dependencies=ONE_AT_A_TIME)
def embedded_leaderboard(
    request: Request,
    db: DbDep,
    address: PhaseAddressDep,
    answered: AnswerFilterDep,
    imported: WithImported = True,
    limit: Annotated[int, Query(ge=1, le=500)] = 100,
    theme: Literal["light", "auto"] = "light",
) -> Response:
    """The public leaderboard, for a frame on another site. It never asks who is looking."""
    try:
        phase, public = address.look_up(db, None)
        board = leaderboard(db, phase, public, limit=limit, answered=answered, imported=imported)
    except NotFound:  # An error page could not be framed, and the visitor would see the browser's own.
        phase, board = None, None
    page = environment.get_template("results/leaderboards/embed.html").render(
        phase=phase, board=board, theme=theme
    )
    allow_framing(request)
    return HTMLResponse(page, 200 if board else 404)


def _own_row_link(db: Db, phase: Phase, viewer: Viewer, board: LeaderboardOut, page_size: int) -> str | None:
    """The link to the team's own row: on this page, or else on its page of the board in order of rank."""
    if viewer.team is None or board.hidden:
        return None
    if any(entry.team == viewer.team.name and not entry.past for entry in board.entries):
        return ANCHOR
    if len(board.entries) == board.total:
        return None
    teams = [entry.team_id for entry in standings(db, phase)]
    if viewer.team.id not in teams:
        return None
    offset = teams.index(viewer.team.id) // page_size * page_size
    return f"{phase.path}/leaderboard?offset={offset}&limit={page_size}{ANCHOR}"
