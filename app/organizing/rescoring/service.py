"""Score a phase's submissions against a new truth beside the old one, then switch or discard.

Results are recorded under the phase's lock, and so is every step here. An upload therefore ends either
before a switch, and gets a rescore, or after it, and is scored against the new truth. No attempt moves.
"""

from collections.abc import Sequence

from sqlalchemy import Select, insert, select, update
from sqlalchemy.orm import joinedload

from maskboard.app.accounts.models import User
from maskboard.app.audit.service import audit
from maskboard.app.challenges.models import Phase, StoredTruth
from maskboard.app.kit.backend import Db
from maskboard.app.kit.database import utcnow
from maskboard.app.kit.errors import Conflict
from maskboard.app.organizing.changes import editing, has_submissions, require_stored
from maskboard.app.organizing.rescoring import runs
from maskboard.app.organizing.rescoring.notices import announce_switch
from maskboard.app.organizing.rescoring.schemas import Switch
from maskboard.app.submissions.models import Evaluation, Purpose, Status, Submission
from maskboard.app.submissions.queue import settling
from maskboard.app.submissions.queue.settling import adopt


def start(db: Db, actor: User, phase: Phase, truth: StoredTruth) -> None:
    """Call it inside `editing`. It takes the place of a rescore that is under way."""
    require_rescorable(db, phase)
    if truth is phase.pending_truth:
        return
    if phase.pending_truth is not None:
        discard(db, actor, phase)
    phase.pending_truth = truth
    count = _enqueue(db, truth, db.scalars(runs.covered(phase).order_by(Submission.id)).all())
    audit(
        db, actor, phase.challenge, "rescore.started", phase.reference, digest=truth.digest, submissions=count
    )


def retry_failed(db: Db, actor: User, phase: Phase) -> None:
    with editing(db, phase):
        truth = _pending(phase)
        failed = db.scalars(runs.latest(phase).where(Evaluation.status == Status.FAILED))
        if count := _enqueue(db, truth, [run.submission_id for run in failed]):
            audit(db, actor, phase.challenge, "rescore.retried", phase.reference, submissions=count)


def discard(db: Db, actor: User, phase: Phase) -> None:
    with editing(db, phase):
        audit(db, actor, phase.challenge, "rescore.discarded", phase.reference, digest=_pending(phase).digest)
        phase.pending_truth = None
        _cancel_runs(db, phase)


def switch(db: Db, actor: User, phase: Phase, choice: Switch) -> None:
    with editing(db, phase, "switch", *(["drop_failed"] if choice.drop_failed else [])):
        old, new = phase.truth, _pending(phase)
        if choice.digest not in (None, new.digest):
            raise Conflict("Another truth was uploaded since that preview. Look again.", code="truth_changed")
        require_stored(phase, new)
        counts = runs.tally(db, phase)
        if waiting := runs.waiting(counts):
            raise Conflict(
                f"{waiting} submission(s) are still being rescored. If more keep coming, pause the phase.",
                code="rescore_unfinished",
            )
        if counts[Status.FAILED] and not choice.drop_failed:
            message = f"{counts[Status.FAILED]} rescore(s) failed. Retry them, or switch without them."
            raise Conflict(message, code="rescore_failed")
        statuses_changed = adopt_all(db, phase)
        phase.truth, phase.pending_truth = new, None
        _cancel_runs(db, phase)
        queued = (Evaluation.purpose == Purpose.SCORE) & (Evaluation.status == Status.QUEUED)
        db.execute(
            update(Evaluation)
            .where(queued, Evaluation.submission_id.in_(_all(phase)))
            .values(truth_id=new.id)
        )
        # Stability depends on the manifest, and on nothing else in the truth.
        if statuses_changed or old is None or old.manifest != new.manifest:
            settling.measure_again(db, phase)
        announce_switch(db, phase)
        digests = [old and old.digest, new.digest]
        audit(db, actor, phase.challenge, "rescore.switched", phase.reference, digest=digests, runs=counts)


def adopt_all(db: Db, phase: Phase) -> bool:
    """Make each submission show its rescore. Hold the phase's lock. Returns whether any status changed."""
    # Two statements cover the whole phase. `adopt` would otherwise run them once per submission.
    ids = db.scalars(runs.latest(phase).with_only_columns(Evaluation.id)).all()
    replaced = update(Evaluation).where(
        Evaluation.is_current, Evaluation.submission_id.in_(runs.covered(phase))
    )
    db.execute(replaced.values(is_current=False), execution_options={"synchronize_session": False})
    if ids:
        db.execute(update(Evaluation), [{"id": id_, "is_current": True} for id_ in ids])
    adopted = runs.latest(phase).options(joinedload(Evaluation.submission).joinedload(Submission.team))
    changed = False
    for run in db.scalars(adopted.execution_options(populate_existing=True)).all():
        changed |= run.status != run.submission.status
        adopt(db, run)
    db.flush()
    return changed


def _pending(phase: Phase) -> StoredTruth:
    if phase.pending_truth is None:
        raise Conflict("No rescore is under way: it was switched or discarded.", code="no_rescore")
    return phase.pending_truth


def _enqueue(db: Db, truth: StoredTruth, submission_ids: Sequence[int]) -> int:
    if submission_ids:
        run = {"purpose": Purpose.RESCORE, "truth_id": truth.id}
        db.execute(insert(Evaluation), [run | {"submission_id": id_} for id_ in submission_ids])
    return len(submission_ids)


def _cancel_runs(db: Db, phase: Phase) -> None:
    """A worker that is scoring one of these runs loses its lease, and its result is dropped."""
    db.execute(
        update(Evaluation)
        .where(Evaluation.purpose == Purpose.RESCORE, Evaluation.status.in_([Status.QUEUED, Status.RUNNING]))
        .where(Evaluation.submission_id.in_(_all(phase)))
        .values(status=Status.CANCELLED, finished_at=utcnow())
    )


def _all(phase: Phase) -> Select[int]:
    return select(Submission.id).where(Submission.phase_id == phase.id)


def require_rescorable(db: Db, phase: Phase) -> None:
    if not phase.benchmark.takes_uploads and has_submissions(db, phase):
        raise Conflict(
            f"{phase.reference} has interactive sessions, which cannot be rescored: each scribble answered "
            "the masks before it, by the old truth. Close this phase, and add a new one for the new truth.",
            code="cannot_rescore",
        )
