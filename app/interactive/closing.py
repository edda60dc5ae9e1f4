"""End a session, when its client finishes or leaves it, and score it on what it did."""

from collections import defaultdict
from datetime import timedelta
from statistics import fmean

from sqlalchemy import select

from maskboard.app.audit.service import audit
from maskboard.app.interactive import service
from maskboard.app.interactive.models import Session, SessionState, SessionTurn
from maskboard.app.kit.backend import Db
from maskboard.app.kit.database import JsonObject, lock, utcnow
from maskboard.app.submissions.models import Status
from maskboard.app.submissions.queue.settling import lock_submission, settle
from maskboard.scoring.evaluation.results import SCORER_VERSION
from maskboard.scoring.interactive.summary import Row, summarize

AFTER_DEADLINE = timedelta(seconds=30)  # for masks that arrived in time, and are still being scored


def finish(db: Db, session: Session) -> None:
    """Close the session at its client's request. A second call changes nothing."""
    if lock_if_open(db, session):
        close(db, session, SessionState.FINISHED)
    db.commit()


def lock_if_open(db: Db, session: Session) -> bool:
    lock(db, session.phase)
    lock(db, session)
    return session.state == SessionState.OPEN


def close(db: Db, session: Session, state: SessionState) -> None:
    """Score the session, and settle its submission. Hold the locks of `lock_if_open`, and commit after."""
    rows = _rows(db, session)
    summary = summarize(
        rows,
        service.samples_of(session.truth),
        service.objects_of(session.truth),
        max_seconds_per_object=session.max_seconds_per_object,
        max_interactions=session.max_interactions,
    )
    session.state, session.summary = state, summary.to_json()
    if submission := session.submission:
        lock_submission(db, submission)
        evaluation = submission.evaluations[0]
        evaluation.status, evaluation.finished_at, evaluation.progress = Status.FINISHED, utcnow(), 1
        evaluation.truth_digest, evaluation.scorer_version = session.truth.digest, SCORER_VERSION
        names = [column.name for column in session.phase.protocol.columns]
        evaluation.scores = dict(zip(names, (summary.auc, summary.at_threshold), strict=True))
        evaluation.objects = _final_scores(session, rows)
        settle(db, evaluation)
        actor = session.user if state == SessionState.FINISHED else None
        audit(db, actor, session.phase.challenge, f"session.{state}", submission.public_id)


def _rows(db: Db, session: Session) -> list[Row]:
    return [
        Row(turn.sequence, turn.scribble_idx, turn.interaction, object_id, j, f, turn.seconds)
        for turn in db.scalars(select(SessionTurn).filter_by(session_id=session.id).order_by(SessionTurn.id))
        if turn.means
        for object_id, (j, f) in enumerate(zip(turn.means["j"], turn.means["f"], strict=True), 1)
    ]


def _final_scores(session: Session, rows: list[Row]) -> JsonObject:
    """Each object as its samples' last interactions left it. A sample that was never played gives 0."""
    last = {(row.sequence, row.scribble_idx, row.object_id): (row.jaccard, row.contour) for row in rows}
    objects, by_object = service.objects_of(session.truth), defaultdict(list)
    for sequence, index in service.samples_of(session.truth):
        for object_id in range(1, objects[sequence] + 1):
            by_object[f"{sequence}_{object_id}"].append(last.get((sequence, index, object_id), (0, 0)))
    return {
        name: {"J-Mean": fmean(j for j, _ in pairs), "F-Mean": fmean(f for _, f in pairs)}
        for name, pairs in by_object.items()
    }


def close_abandoned(db: Db) -> None:
    """Close the sessions that their clients have left. Any number of workers may do it at once."""
    for session in db.scalars(select(Session).filter_by(state=SessionState.OPEN)).all():
        if _is_over(db, session) and lock_if_open(db, session) and _is_over(db, session):
            close(db, session, SessionState.ABANDONED)
        db.commit()


def _is_over(db: Db, session: Session) -> bool:
    if session.expires_at <= utcnow():
        return True
    return session.submission_id is not None and service.is_too_late(db, session, utcnow() - AFTER_DEADLINE)
