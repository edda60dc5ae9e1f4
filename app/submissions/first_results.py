"""How submissions scored before a rescore replaced their results."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import select

from maskboard.app.kit.backend import Db
from maskboard.app.submissions.models import Evaluation, Status, Submission
from maskboard.app.submissions.visibility import sight
from maskboard.app.teams.viewers import Viewer


@dataclass(frozen=True)
class FirstResult:
    score: float | None  # in the column that ranks; None where the viewer may not see it


def first_results(db: Db, listed: Sequence[Submission], viewer: Viewer) -> dict[str, FirstResult]:
    """By public id, how each submission scored at first, if it now shows a run against another truth.

    Later runs are left out, because one may belong to a rescore that was discarded.
    """
    by_id = {submission.id: submission for submission in listed}
    finished = select(Evaluation.submission_id, Evaluation.truth_digest, Evaluation.scores).where(
        Evaluation.submission_id.in_(by_id),
        Evaluation.status == Status.FINISHED,
        Evaluation.scores.is_not(None),
    )
    earliest = {row.submission_id: row for row in db.execute(finished.order_by(Evaluation.id.desc()))}
    found = {}
    for submission_id, first in earliest.items():
        submission = by_id[submission_id]
        phase, shown = submission.phase, submission.evaluation
        if shown and shown.truth_digest not in (None, first.truth_digest):
            seen = sight(phase, viewer, submission.team_id)
            score = seen.round(first.scores.get(phase.ranking_column.name)) if seen.scores else None
            found[submission.public_id] = FirstResult(score)
    return found
