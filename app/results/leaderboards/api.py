from dataclasses import replace
from typing import Annotated

from fastapi import APIRouter, Depends, Query, Request

from maskboard.app.accounts.dependencies import bearer, identify, require_user
from maskboard.app.kit.backend import Db
from maskboard.app.results.leaderboards import service
from maskboard.app.results.leaderboards.filters import AnswerFilterDep, WithImported
from maskboard.app.results.leaderboards.history import history
from maskboard.app.results.leaderboards.schemas import EntryAttributesOut, HistoryOut, LeaderboardOut
from maskboard.app.results.leaderboards.service import by_attribute
from maskboard.app.submissions.dependencies import AskedPart
from maskboard.app.teams.dependencies import AnyViewer, PhaseAddressDep, PhaseDep
from maskboard.app.web.other_sites import READABLE_ANYWHERE
from maskboard.app.web.paging import Items, PagingDep
from maskboard.app.web.paths import PHASE
from maskboard.app.web.sessions import DbDep
from maskboard.app.web.waiting import when_ready

router = APIRouter(tags=["Leaderboards"])
Sort = Annotated[
    str | None,
    Query(description="A score's name, `team` or `submitted_at`; a leading minus puts the highest first."),
]


def _board(
    db: DbDep,
    viewer: AnyViewer,
    phase: PhaseDep,
    paging: PagingDep,
    answered: AnswerFilterDep,
    sort: Sort = None,
    imported: WithImported = True,
    part: AskedPart = None,
    search: Annotated[str, Query(max_length=200, description="Part of a team's name.")] = "",
) -> LeaderboardOut:
    board = service.leaderboard(
        db,
        phase,
        replace(viewer, part=part),
        sort=sort,
        offset=paging.offset,
        limit=paging.limit,
        answered=answered,
        imported=imported,
        search=search,
    )
    paging.has_more = paging.offset + paging.limit < board.total
    board.next = paging.next_url
    return board


BoardDep = Annotated[LeaderboardOut, Depends(_board)]


@router.get(PHASE + "/leaderboard", dependencies=READABLE_ANYWHERE)
async def get_leaderboard(board: BoardDep) -> LeaderboardOut:
    """One entry a team, best first. A public leaderboard needs no token, and any site may read it.

    Add `answer.KEY=ANSWER` to keep the entries that gave that answer. They keep their ranks.
    """
    return board


@router.get(PHASE + "/leaderboard/history")
def get_leaderboard_history(db: DbDep, viewer: AnyViewer, phase: PhaseDep) -> HistoryOut:
    """Each submission that set a new best score, on the live part. Empty while the leaderboard is hidden."""
    return history(db, phase, viewer)


@router.get(PHASE + "/leaderboard/attributes", dependencies=[Depends(bearer)])
async def get_leaderboard_attributes(
    request: Request, address: PhaseAddressDep, paging: PagingDep, sort: Sort = None, part: AskedPart = None
) -> Items[EntryAttributesOut]:
    """Each entry's score with and without each attribute. Empty if the phase's truth has no attributes."""

    def look(db: Db) -> Items[EntryAttributesOut]:
        phase, viewer = address.look_up(db, require_user(identify(db, request)))
        viewer.require_organizer()
        board = _board(db, viewer, phase, paging, {}, sort, part=part)
        return Items(items=by_attribute(db, phase, viewer, board), next=board.next)

    return await when_ready(request, look)
