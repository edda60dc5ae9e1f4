"""Each team's entry and its rank: a query over submissions, so it cannot go stale.

Show what it returns only where `sight` allows.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from sqlalchemy import CTE, Row, Select, case, func, select, true

from maskboard.app.challenges.models import Phase, Ranking
from maskboard.app.kit.backend import Db
from maskboard.app.submissions.models import ELIGIBLE, Submission
from maskboard.app.teams.models import Team

_PREFERENCE: dict[Ranking, tuple[Any, ...]] = {
    Ranking.BEST: (Submission.rank_score.desc(), Submission.id),
    Ranking.LATEST: (Submission.id.desc(),),
    Ranking.CHOSEN: (Submission.chosen.desc(), Submission.id.desc()),
}


class RankedEntry(NamedTuple):
    rank: int | None
    team_id: int
    submission_id: int


class SortOrder(NamedTuple):
    value: Callable[[CTE], Select[Any]]  # selects one value for a row of `entries`
    key: Callable[[Any], Any]
    descending: bool


class Window(NamedTuple):
    """One page of the leaderboard, with facts about the whole board."""

    standings: list[RankedEntry]
    total: int
    leader_id: int | None  # the earliest submission of rank 1


def standings(
    db: Db, phase: Phase, *, offset: int = 0, limit: int | None = None, imported: bool = True
) -> list[RankedEntry]:
    """Best first, and earliest first among equals."""
    return window(db, phase, offset, limit, imported=imported).standings


def window(
    db: Db, phase: Phase, offset: int = 0, limit: int | None = None, *, imported: bool = True
) -> Window:
    """One page of the leaderboard. The database does the ranking, and returns only those rows."""
    rows = db.execute(_ranked(entries(db, phase, imported=imported)).offset(offset).limit(limit)).all()
    if not rows and (offset or limit == 0):
        return window(db, phase, 0, 1, imported=imported)._replace(standings=[])
    return _window(rows, rows[0] if rows else None)


def sorted_window(
    db: Db, phase: Phase, order: SortOrder, offset: int, limit: int | None, *, imported: bool = True
) -> Window:
    """Entries that are equal keep their order by rank, and those without a value come last."""
    board = entries(db, phase, imported=imported)
    rows = db.execute(_ranked(board).add_columns(order.value(board).scalar_subquery())).all()
    having = sorted(
        (row for row in rows if row[-1] not in (None, {})),
        key=lambda row: order.key(row[-1]),
        reverse=order.descending,
    )
    ordered = having + [row for row in rows if row[-1] in (None, {})]
    return _window(ordered[offset:][:limit], rows[0] if rows else None)


def entries(db: Db, phase: Phase, *, imported: bool = True) -> CTE:
    """Each entry's `team_id`, `is_baseline`, `is_unranked`, `submission_id` and `score`.

    It takes one or two lookups per team. Without `imported`, only what was scored here counts.
    """
    eligible = select(Submission.id, Submission.rank_score).correlate(Team)
    eligible = eligible.where(Submission.phase_id == phase.id, Submission.team_id == Team.id, ELIGIBLE)
    if not imported:
        eligible = eligible.where(Submission.imported_scores.is_(None))
    preferred = eligible.order_by(*_PREFERENCE[phase.ranking]).limit(1)
    unranked = Team.is_baseline & ~Team.is_past_entry
    teams = select(Team.id.label("team_id"), Team.is_baseline, unranked.label("is_unranked"))
    teams = teams.where(Team.challenge_id == phase.track.challenge_id, Team.disqualified_reason.is_(None))
    if db.backend.engine.dialect.name == "postgresql":
        entry = preferred.lateral()
        teams = teams.join(entry, true())
        return teams.add_columns(entry.c.id.label("submission_id"), entry.c.rank_score.label("score")).cte()
    probed = (
        teams.add_columns(  # SQLite has no lateral join
            preferred.with_only_columns(Submission.id).scalar_subquery().label("submission_id"),
            preferred.with_only_columns(Submission.rank_score).scalar_subquery().label("score"),
        )
        .cte()
        .prefix_with("MATERIALIZED")
    )
    return select(probed).where(probed.c.submission_id.is_not(None)).cte()


def _ranked(board: CTE) -> Select[*tuple[Any, ...]]:
    entry = board.c
    teams_first = (entry.is_unranked, entry.score.desc())
    leader = case((~entry.is_unranked, entry.submission_id))
    return select(
        case((~entry.is_unranked, func.rank().over(order_by=teams_first))),
        entry.team_id,
        entry.submission_id,
        func.count().over().label("total"),
        func.first_value(leader).over(order_by=(*teams_first, entry.submission_id)).label("leader_id"),
    ).order_by(entry.score.desc(), entry.submission_id)


def _window(rows: Sequence[Row[*tuple[Any, ...]]], any_row: Row[*tuple[Any, ...]] | None) -> Window:
    if any_row is None:
        return Window([], 0, None)
    return Window([RankedEntry(*row[:3]) for row in rows], any_row.total, any_row.leader_id)
