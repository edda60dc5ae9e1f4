"""The best score over time."""

import time
from collections.abc import Sequence

from sqlalchemy import ColumnElement, func, or_, select
from sqlalchemy.orm import joinedload

from maskboard.app.challenges.models import Phase, Ranking
from maskboard.app.kit.backend import Db
from maskboard.app.kit.database import utcnow
from maskboard.app.results.analysis.memo import Memo
from maskboard.app.results.leaderboards.schemas import HistoryOut, LeaderboardOut, RecordOut
from maskboard.app.submissions.models import Submission
from maskboard.app.submissions.standings import entries
from maskboard.app.submissions.visibility import global_scores, sight
from maskboard.app.teams.models import Team
from maskboard.app.teams.viewers import Viewer
from maskboard.scoring.reporting.charts import Chart, Series

MAX_RECORDS = 100
FRESH_SECONDS = 60

# Finding the records reads every submission. They are kept until the leader changes or one of them
# does, and at most a minute, which is how late a relisted submission can reappear among them.
_records: Memo[tuple[object, ...], dict[int, float | None]] = Memo(256)


def history(db: Db, phase: Phase, viewer: Viewer, board: LeaderboardOut) -> HistoryOut:
    """`board` is any page of this viewer's leaderboard."""
    seen, column = sight(phase, viewer), board.ranked_by
    records = []
    if seen.board and board.leader:
        minute = time.monotonic() // FRESH_SECONDS
        # Only `best` makes every record the leader. Otherwise one query over the entries finds them.
        key = (phase.id, phase.truth_id, phase.decimals, column, board.leader, minute)
        kept = (
            _records.get(db.backend, key, lambda: _find(db, phase)) if phase.ranking == Ranking.BEST else None
        )
        records = _load(db, kept or _find(db, phase))
        if kept and {record.id: record.rank_score for record in records} != kept:
            _records.forget(db.backend, key)
            records = _load(db, _find(db, phase))
    return HistoryOut(
        column=column,
        records=[
            RecordOut(
                submitted_at=record.created_at,
                team=record.team.name,
                method=record.method,
                submission_id=record.public_id,
                score=score,
            )
            for record in records
            if (score := (global_scores(record, seen) or {}).get(column)) is not None
        ],
    )


def history_chart(phase: Phase, progress: HistoryOut) -> Chart:
    name, records = phase.ranking_column.heading, progress.records
    best = Series(
        name, [(record.submitted_at, record.score) for record in records], [r.team for r in records]
    )
    end = min(utcnow(), phase.closes_at or utcnow(), phase.challenge.archived_at or utcnow())
    return Chart(
        "Best score over time", "Submitted (UTC)", name, [best], "step", until=end, note_label="Team"
    )


def _competing() -> Sequence[ColumnElement[bool]]:
    return (
        Submission.rank_score.is_not(None),
        Submission.listed.is_(True),
        Submission.disqualified_reason.is_(None),
        Team.disqualified_reason.is_(None),
        ~Team.is_baseline,
    )


def _find(db: Db, phase: Phase) -> dict[int, float | None]:
    """Each submission that beat all before it, to the phase's decimals, with that score."""
    if phase.ranking == Ranking.BEST:
        field = select(Submission.id, Submission.rank_score, Submission.created_at).join(Team)
        field = field.where(Submission.phase_id == phase.id, *_competing())
    else:  # a team's other submissions are not its entry, and some never were
        entry = entries(db, phase).c
        arrived = select(Submission.created_at).where(Submission.id == entry.submission_id).scalar_subquery()
        field = select(entry.submission_id, entry.score, arrived).where(~entry.is_baseline)
    id_, score, created_at = field.subquery().c
    to_beat = func.max(score).over(order_by=(created_at, id_), rows=(None, -1))
    row = select(id_.label("id"), score.label("rank_score"), to_beat.label("to_beat")).subquery().c
    records = select(row.id, row.rank_score).where(or_(row.to_beat.is_(None), row.rank_score > row.to_beat))
    return dict(db.execute(records.order_by(row.rank_score.desc()).limit(MAX_RECORDS)).all())


def _load(db: Db, ids: dict[int, float | None]) -> list[Submission]:
    """As they are now, so that what was unlisted or disqualified since is never shown."""
    wanted = select(Submission).join(Team).where(Submission.id.in_(list(ids)), *_competing())
    wanted = wanted.options(joinedload(Submission.evaluation), joinedload(Submission.team))
    return list(db.scalars(wanted.order_by(Submission.created_at, Submission.id)))
