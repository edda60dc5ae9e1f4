"""Stability is measured by a run of its own, after the other scores are in, so that it never delays them."""

from sqlalchemy import select, update

from maskboard.app.challenges.models import Phase
from maskboard.app.kit.backend import Db
from maskboard.app.kit.database import utcnow
from maskboard.app.submissions.models import Evaluation, Purpose, Status, Submission
from maskboard.app.submissions.queue import claims


def measure_again(db: Db, phase: Phase) -> None:
    """After the track's option or the choice of sequences changes. Hold the phase's lock."""
    in_phase = Submission.phase_id == phase.id
    db.execute(
        update(Evaluation)
        .where(
            Evaluation.purpose == Purpose.STABILITY, Evaluation.status.in_([Status.QUEUED, Status.RUNNING])
        )
        .where(Evaluation.submission_id.in_(select(Submission.id).where(in_phase)))
        .values(status=Status.CANCELLED, finished_at=utcnow())
    )
    measured = update(Submission).where(in_phase, Submission.stability.is_not(None))
    db.execute(measured.values(stability=None, stability_mean=None))
    if phase.stability_column:
        for submission in db.scalars(
            select(Submission).where(
                in_phase, Submission.status == Status.FINISHED, Submission.file_id.is_not(None)
            )
        ).all():
            claims.enqueue(db, submission, Purpose.STABILITY)
