"""Which submissions a rescore covers, and the run that speaks for each."""

from collections import Counter

from sqlalchemy import Select, func, select
from sqlalchemy.orm import aliased

from maskboard.app.challenges.models import Phase
from maskboard.app.kit.backend import Db
from maskboard.app.submissions.models import Evaluation, Purpose, Status, Submission


def covered(phase: Phase) -> Select[int]:
    """The ids of the submissions to rescore: those with a score, or that lost it in an earlier switch.

    One that was refunded is left out, or a rescore would hand its team a free score. One that is
    still waiting joins when it finishes.
    """
    return select(Submission.id).where(
        Submission.phase_id == phase.id,
        Submission.file_id.is_not(None),
        Submission.holds_attempt,
        Submission.status.not_in([Status.QUEUED, Status.RUNNING]),
    )


def latest(phase: Phase) -> Select[Evaluation]:
    """Each submission's newest run. It belongs to this rescore, which gives every submission a new run."""
    run = aliased(Evaluation)
    newest = (
        select(func.max(run.id))
        .where(run.purpose == Purpose.RESCORE, run.submission_id.in_(covered(phase)))
        .group_by(run.submission_id)
    )
    return select(Evaluation).where(Evaluation.id.in_(newest))


def tally(db: Db, phase: Phase) -> Counter[Status]:
    counts = latest(phase).with_only_columns(Evaluation.status, func.count()).group_by(Evaluation.status)
    return Counter(dict(db.execute(counts).all()))


def waiting(counts: Counter[Status]) -> int:
    return counts[Status.QUEUED] + counts[Status.RUNNING]
