"""Fill a phase with many teams and submissions, faster than uploading them would."""

import random
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from itertools import cycle
from typing import Any

from sqlalchemy import Engine, event, insert

from maskboard.app.challenges.models import Phase
from maskboard.app.kit.backend import Db
from maskboard.app.kit.database import utcnow
from maskboard.app.submissions.models import Evaluation, Purpose, Status, Submission
from maskboard.app.submissions.visibility import round_score
from maskboard.app.teams.models import Approval, Team
from maskboard.scoring.evaluation.results import ObjectResult, Result

_BATCH = 2000


def add_teams(db: Db, phase: Phase, count: int, prefix: str = "crowd") -> list[int]:
    names = [f"{prefix}-{number}" for number in range(count)]
    shared = {"challenge_id": phase.challenge.id, "approval": Approval.APPROVED}
    rows = [{"name": name, "name_key": name, **shared} for name in names]
    return list(db.scalars(insert(Team).returning(Team.id), rows))


def add_submissions(db: Db, phase: Phase, team_ids: list[int], each: int, *, kinds: int = 500) -> None:
    """Finished ones, with made-up scores for 30 sequences, interleaved as real arrivals are."""
    rng = random.Random(len(team_ids))
    results = [_made_up(rng) for _ in range(min(kinds, len(team_ids) * each))]
    owners = team_ids * each
    rng.shuffle(owners)
    began = utcnow() - timedelta(minutes=len(owners))
    rows = list(zip(range(len(owners)), owners, cycle(results)))
    for batch in (rows[start : start + _BATCH] for start in range(0, len(rows), _BATCH)):
        submissions = [
            {
                "phase_id": phase.id,
                "team_id": team_id,
                "status": Status.FINISHED,
                "method": "Made up",
                "created_at": began + timedelta(minutes=minute),
                "rank_score": round_score(result["scores"]["J&F-Mean"], phase.decimals),
            }
            for minute, team_id, result in batch
        ]
        ids = db.scalars(
            insert(Submission).returning(Submission.id, sort_by_parameter_order=True), submissions
        )
        shared = {
            "purpose": Purpose.SCORE,
            "truth_id": phase.truth_id,
            "status": Status.FINISHED,
            "is_current": True,
        }
        runs = [{"submission_id": id_, **shared, **row[2]} for id_, row in zip(ids, batch, strict=True)]
        db.execute(insert(Evaluation), runs)
    db.commit()


@contextmanager
def counting_queries(engine: Engine) -> Iterator[list[str]]:
    statements: list[str] = []

    def note(_connection: object, _cursor: object, statement: str, *_rest: object) -> None:
        statements.append(statement)

    event.listen(engine, "before_cursor_execute", note)
    try:
        yield statements
    finally:
        event.remove(engine, "before_cursor_execute", note)


def _made_up(rng: random.Random) -> dict[str, Any]:
    skill = rng.betavariate(6, 4)

    def by_frame() -> tuple[float, ...]:
        return (round(min(max(rng.gauss(skill, 0.1), 0), 1), 2),) * 2

    result = Result(tuple(ObjectResult(f"video-{n}", 1, (1, 2), by_frame(), by_frame()) for n in range(30)))
    summary = result.to_json()
    return {"scores": summary["global"], "objects": summary["objects"], "record": result.to_record()}
