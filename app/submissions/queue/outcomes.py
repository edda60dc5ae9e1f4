"""How a run ends. Each ending is one transaction: result, status and attempt together, or none of them."""

from datetime import timedelta
from typing import Any

from sqlalchemy import ColumnElement, select

from maskboard.app.kit.backend import Db
from maskboard.app.kit.database import utcnow
from maskboard.app.kit.logs import log
from maskboard.app.kit.text import printable
from maskboard.app.submissions.models import Evaluation, Purpose, Status
from maskboard.app.submissions.queue import claims
from maskboard.app.submissions.queue.claims import Lease
from maskboard.app.submissions.queue.notices import report_overrun
from maskboard.app.submissions.queue.settling import lock_submission, settle
from maskboard.scoring.evaluation.results import SCORER_VERSION, Result
from maskboard.scoring.problems.findings import Finding, InvalidSubmission

MAX_TRIES = 3
# The delay lets other submissions go first, and gives a temporary fault time to clear.
PAUSE = timedelta(seconds=1)


def record_result(db: Db, lease: Lease, result: Result) -> None:
    _record(
        db,
        lease,
        status=Status.FINISHED,
        scores=result.global_scores,
        objects=result.rows,
        notes=[note.to_json() for note in result.notes],
        record=result.to_record(),
        protocol_version=result.version,
        mask_digest=result.mask_digest,
    )


def record_invalid(db: Db, lease: Lease, error: InvalidSubmission) -> None:
    _record(db, lease, status=Status.INVALID, problems=[problem.to_json() for problem in error.problems])


def record_stability(
    db: Db, lease: Lease, by_sequence: dict[str, float], by_frame: dict[str, dict[int, float]]
) -> None:
    record = {"stability": by_sequence, "stability_by_frame": by_frame}
    _record(db, lease, status=Status.FINISHED, record=record)


def record_crash(db: Db, lease: Lease, error: str) -> None:
    """Queue the run again for its team's next turn, or fail it if this was its last try."""
    evaluation = db.get_one(Evaluation, lease.evaluation_id)
    turn = claims.next_turn(db, evaluation.submission) if evaluation.purpose == Purpose.SCORE else 0
    _try_again_or_fail(db, lease.evaluation_id, lease.held, error, not_before=utcnow() + PAUSE, turn=turn)


def record_overrun(db: Db, lease: Lease, problem: Finding, error: str) -> None:
    """Fail at once: a second try would hold a worker just as long, and end the same way."""
    evaluation = _locked(db, lease.evaluation_id)
    file = evaluation.submission.file
    if _fail(db, lease.held, error=error, problems=[problem.to_json()], zip_sha256=file and file.sha256):
        log.warning("scoring_overran", submission_id=evaluation.submission.public_id, error=error)
        if evaluation.purpose == Purpose.SCORE:
            report_overrun(db, evaluation)
    db.commit()


def record_not_started(db: Db, lease: Lease, problem: Finding) -> None:
    """Fail the run, which gives its attempt back and lets an organizer retry it."""
    _locked(db, lease.evaluation_id)
    limit = db.settings.overruns_per_team
    error = f"Scoring was not started, because the team had reached MASKBOARD_OVERRUNS_PER_TEAM={limit}."
    _fail(db, lease.held, error=error, problems=[problem.to_json()])
    db.commit()


def release(db: Db, lease: Lease, error: str | None = None) -> None:
    """Requeue the work without counting a try, because the worker is stopping or storage is unreachable."""
    evaluation = _locked(db, lease.evaluation_id)
    not_before = utcnow() + PAUSE if error else None
    _requeue(
        db, lease.held, tries=evaluation.tries - 1, error=error and _storable(error), not_before=not_before
    )
    db.commit()


def sweep(db: Db) -> None:
    """Take work back from workers that have gone silent."""
    lapsed = (Evaluation.status == Status.RUNNING) & (Evaluation.lease_expires_at <= utcnow())
    for evaluation_id, worker in db.execute(select(Evaluation.id, Evaluation.worker).where(lapsed)).all():
        error = f"The worker {worker} went silent: it was killed, froze or lost the database."
        _try_again_or_fail(
            db, evaluation_id, lapsed & (Evaluation.id == evaluation_id), error, not_before=None
        )
    db.commit()


def _record(db: Db, lease: Lease, **result: Any) -> None:
    evaluation = _locked(db, lease.evaluation_id)
    submission = evaluation.submission
    truth = submission.phase.truth
    if evaluation.purpose == Purpose.SCORE and truth is not None and truth.digest != evaluation.truth.digest:
        # The phase switched to another truth while this was being scored.
        _requeue(db, lease.held, tries=0, truth_id=truth.id)
    elif claims.transition(
        db,
        lease.held,
        finished_at=utcnow(),
        progress=1,
        error=None,
        zip_sha256=submission.file.sha256 if submission.file else None,
        truth_digest=evaluation.truth.digest,
        scorer_version=SCORER_VERSION,
        **result,
    ):
        if evaluation.purpose == Purpose.SCORE:
            settle(db, evaluation)
        elif evaluation.purpose == Purpose.STABILITY and evaluation.record:
            submission.stability = evaluation.record["stability"]
    else:
        log.warning("late_result_dropped", submission_id=submission.public_id)
    db.commit()


def _try_again_or_fail(
    db: Db, evaluation_id: int, condition: ColumnElement[bool], error: str, **requeued: Any
) -> None:
    evaluation = _locked(db, evaluation_id)
    error, tries = _storable(error), evaluation.tries
    if tries < MAX_TRIES:
        ended = _requeue(db, condition, error=error, **requeued)
    else:
        ended = _fail(db, condition, error=error)
    db.commit()
    if ended:
        log.warning(
            "scoring_crashed", submission_id=evaluation.submission.public_id, tries=tries, error=error
        )


def _fail(db: Db, condition: ColumnElement[bool], **values: Any) -> Evaluation | None:
    evaluation = claims.transition(db, condition, status=Status.FAILED, finished_at=utcnow(), **values)
    if evaluation is not None and evaluation.purpose == Purpose.SCORE:
        settle(db, evaluation)
    return evaluation


def _storable(error: str) -> str:
    return "\n".join(map(printable, error[-8000:].splitlines()))


def _requeue(db: Db, condition: ColumnElement[bool], **values: Any) -> Evaluation | None:
    evaluation = claims.transition(
        db, condition, status=Status.QUEUED, lease_token=None, progress=0, **values
    )
    if evaluation is not None and evaluation.is_current:
        evaluation.submission.status = Status.QUEUED
    return evaluation


def _locked(db: Db, evaluation_id: int) -> Evaluation:
    evaluation = db.get_one(Evaluation, evaluation_id)
    lock_submission(db, evaluation.submission)
    db.refresh(evaluation)
    return evaluation
