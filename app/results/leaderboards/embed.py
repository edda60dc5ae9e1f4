"""The public leaderboard, for a frame on another site. It never asks who is looking."""

from typing import Annotated, Literal

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import HTMLResponse

from maskboard.app.kit.errors import NotFound
from maskboard.app.results.leaderboards.filters import AnswerFilterDep, WithImported
from maskboard.app.results.leaderboards.service import leaderboard
from maskboard.app.teams.dependencies import PhaseAddressDep
from maskboard.app.web.other_sites import allow_framing
from maskboard.app.web.paths import PHASE
from maskboard.app.web.rendering import environment
from maskboard.app.web.sessions import DbDep
from maskboard.app.web.turns import ONE_AT_A_TIME

router = APIRouter(include_in_schema=False)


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
