from typing import Annotated, Literal

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import HTMLResponse

from maskboard.app.accounts.dependencies import PageDep
from maskboard.app.challenges.access import get_challenge
from maskboard.app.kit.errors import Forbidden, NotFound
from maskboard.app.results.overall.exports import overall_file
from maskboard.app.results.overall.schemas import OverallOut
from maskboard.app.results.overall.service import overall_board
from maskboard.app.submissions.visibility import is_revealed
from maskboard.app.teams.dependencies import AnyViewer
from maskboard.app.teams.viewers import viewer_of
from maskboard.app.web.other_sites import READABLE_ANYWHERE, allow_framing
from maskboard.app.web.pages import page_router
from maskboard.app.web.paging import PagingDep
from maskboard.app.web.paths import CHALLENGE
from maskboard.app.web.rendering import environment
from maskboard.app.web.sessions import ONE_AT_A_TIME, DbDep

api_router = APIRouter(tags=["Leaderboards"])
pages_router = page_router()
OVERALL = CHALLENGE + "/overall/{slug}"


def _download(db: DbDep, viewer: AnyViewer, slug: str, ending: str, media_type: str) -> Response:
    if (board := overall_board(db, viewer, slug)).hidden:
        raise Forbidden("This leaderboard is hidden while any of its parts is.", code="leaderboard_hidden")
    name = f'attachment; filename="{viewer.challenge.slug}-{board.slug}.{ending}"'
    return Response(overall_file(board, ending), headers={"Content-Disposition": name}, media_type=media_type)


@api_router.get(
    OVERALL + "/leaderboard.csv", response_class=Response, responses={200: {"content": {"text/csv": {}}}}
)
@pages_router.get(OVERALL + "/leaderboard.csv")
def export_overall_csv(db: DbDep, viewer: AnyViewer, slug: str) -> Response:
    """A whole overall board, for a spreadsheet. 403 `leaderboard_hidden` until you may see it."""
    return _download(db, viewer, slug, "csv", "text/csv")


@api_router.get(
    OVERALL + "/leaderboard.tex", response_class=Response, responses={200: {"content": {"text/x-tex": {}}}}
)
@pages_router.get(OVERALL + "/leaderboard.tex")
def export_overall_tex(db: DbDep, viewer: AnyViewer, slug: str) -> Response:
    """A whole overall board, as a booktabs table. 403 `leaderboard_hidden` until you may see it."""
    return _download(db, viewer, slug, "tex", "text/x-tex")


@api_router.get(OVERALL + "/leaderboard.json", response_model=OverallOut, dependencies=READABLE_ANYWHERE)
@pages_router.get(OVERALL + "/leaderboard.json", dependencies=READABLE_ANYWHERE)
def export_overall_json(db: DbDep, viewer: AnyViewer, slug: str) -> Response:
    """A whole overall board in one document. 403 `leaderboard_hidden` until you may see it."""
    return _download(db, viewer, slug, "json", "application/json")


@api_router.get(OVERALL, dependencies=READABLE_ANYWHERE)
def get_overall_board(db: DbDep, viewer: AnyViewer, slug: str, paging: PagingDep) -> OverallOut:
    """One entry a team, over several phases. Teams that lack a part come last, with no rank."""
    board = overall_board(db, viewer, slug)
    board.entries = board.entries[paging.offset :][: paging.limit]
    paging.has_more = paging.offset + paging.limit < board.total
    board.next = paging.next_url
    return board


@pages_router.get(OVERALL, dependencies=ONE_AT_A_TIME)
def overall_page(page: PageDep, viewer: AnyViewer, slug: str, paging: PagingDep) -> Response:
    board = get_overall_board(page.db, viewer, slug, paging)
    phases = {phase.key: phase for phase in viewer.challenge.phases if phase.key in board.parts}
    return page.render(
        "results/overall/overall.html",
        viewer=viewer,
        board=board,
        paging=paging,
        links={key: f"{phase.path}/leaderboard" for key, phase in phases.items()},
        revealed=all(map(is_revealed, phases.values())),
    )


@pages_router.get(OVERALL + "/embed", dependencies=ONE_AT_A_TIME)
def embedded_overall_board(
    request: Request,
    db: DbDep,
    challenge: str,
    slug: str,
    limit: Annotated[int, Query(ge=1, le=500)] = 100,
    theme: Literal["light", "auto"] = "light",
) -> Response:
    """The public board, for a frame on another site. It never asks who is looking."""
    try:
        board = overall_board(db, viewer_of(db, get_challenge(db, challenge), None), slug)
        board.entries = board.entries[:limit]
    except NotFound:  # An error page could not be framed.
        board = None
    page = environment.get_template("results/overall/embed.html").render(
        board=board, theme=theme, path=OVERALL.format(challenge=challenge, slug=slug)
    )
    allow_framing(request)
    return HTMLResponse(page, 200 if board else 404)
