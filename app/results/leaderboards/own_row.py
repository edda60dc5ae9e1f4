"""Where a team's own entry is, on a leaderboard of many pages."""

from sqlalchemy import func, select

from maskboard.app.challenges.models import Phase
from maskboard.app.kit.backend import Db
from maskboard.app.results.leaderboards.schemas import LeaderboardOut
from maskboard.app.submissions.standings import entries
from maskboard.app.teams.viewers import Viewer

ANCHOR = "#own"


def own_row_link(db: Db, phase: Phase, viewer: Viewer, board: LeaderboardOut, page_size: int) -> str | None:
    """It leads to the row on this page, or else to its page of the board in the order of rank."""
    if viewer.team is None or board.hidden:
        return None
    if any(entry.team == viewer.team.name and not entry.past for entry in board.entries):
        return ANCHOR
    if len(board.entries) == board.total:
        return None
    entry = entries(db, phase).c
    place = func.row_number().over(order_by=(entry.score.desc(), entry.submission_id))
    places = select(entry.team_id, place.label("place")).subquery().c
    own = db.scalar(select(places.place).where(places.team_id == viewer.team.id))
    if own is None:
        return None
    return f"{phase.path}/leaderboard?offset={(own - 1) // page_size * page_size}&limit={page_size}{ANCHOR}"
