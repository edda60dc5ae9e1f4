"""One interaction: `prepare` it, have the referee judge it with no connection held, and `record` it."""

import hashlib
import json
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import func, select

from maskboard.app.accounts.models import User
from maskboard.app.audit.service import audit
from maskboard.app.interactive import service
from maskboard.app.interactive.models import Session, SessionTurn
from maskboard.app.interactive.schemas import InteractionIn
from maskboard.app.kit.backend import Db
from maskboard.app.kit.database import JsonObject, lock, utcnow
from maskboard.app.kit.errors import Conflict
from maskboard.app.kit.files import StoredFile
from maskboard.app.submissions.models import Evaluation, Purpose, Status, Submission
from maskboard.app.submissions.queue.claims import make_current
from maskboard.app.submissions.service import admit
from maskboard.app.teams.models import Team
from maskboard.app.teams.service import own_team
from maskboard.app.teams.viewers import Viewer
from maskboard.scoring.problems.messages import plural


@dataclass(frozen=True)
class Move:
    """What a client sent, and when its last byte arrived."""

    sent: InteractionIn
    arrived_at: datetime
    fingerprint: str

    @classmethod
    def of(cls, sent: InteractionIn, arrived_at: datetime) -> "Move":
        # The timing is left out of the hash, because a client may measure it again when it retries.
        content = json.dumps([sent.pred_masks, sent.next_scribble_frame_candidates or []], sort_keys=True)
        return cls(sent, arrived_at, hashlib.sha256(content.encode()).hexdigest())


@dataclass(frozen=True)
class PendingTurn:
    move: Move
    truth_file: StoredFile
    objects: int
    used_frames: list[int]
    observed_seconds: float
    seconds: float
    in_time: bool


@dataclass(frozen=True)
class TurnResult:
    answer: JsonObject
    frame: int | None = None
    means: JsonObject | None = None
    by_frame: JsonObject | None = None


def prepare(db: Db, session: Session, viewer: Viewer, move: Move) -> PendingTurn | JsonObject:
    """Return the turn to score or, if this request was answered before, the same answer."""
    sent = move.sent
    sample = (sent.sequence, sent.scribble_idx)
    service.require_sample(session, sample)
    played = _played(db, session, sent)
    if sent.interaction <= len(played):
        return _same_answer(played[sent.interaction - 1], move)
    service.require_playable(db, session, viewer, move.arrived_at)
    before = played[-1] if played else service.start_of(db, session, sample)
    if before is None:
        raise _out_of_order(sent, "Fetch its starting scribble first.")
    if sent.interaction > session.max_interactions:
        raise _out_of_order(sent, f"A sample has at most {plural(session.max_interactions, 'interaction')}.")
    if sent.interaction > len(played) + 1:
        raise _out_of_order(sent, f"The next one is {len(played) + 1}.")

    objects = service.objects_of(session.truth)[sent.sequence]
    observed = max((move.arrived_at - before.answered_at).total_seconds(), 0)
    seconds = max(sent.timing, observed - session.network_allowance)
    in_time = sum(turn.seconds for turn in played) + seconds <= session.max_seconds_per_object * objects
    used = [turn.frame for turn in played if turn.frame is not None]
    return PendingTurn(move, session.truth.file, objects, used, observed, seconds, in_time)


def record(db: Db, session: Session, viewer: Viewer, task: PendingTurn, result: TurnResult) -> JsonObject:
    """Commit the turn and return its answer. The attempt is committed before any scribble is sent."""
    move, sent = task.move, task.move.sent
    team = None
    if task.in_time and session.submission_id is None:
        team = own_team(db, session.phase.challenge, viewer.require_user())
        viewer = Viewer(viewer.challenge, viewer.user, team, viewer.is_organizer)
        lock(db, session.phase)
    lock(db, session)
    # Another process recorded this turn first.
    if twin := _played(db, session, sent)[sent.interaction - 1 :]:
        answer = _same_answer(twin[0], move)
        db.commit()
        return answer
    service.require_playable(db, session, viewer, move.arrived_at)
    if team is not None and session.submission is None:
        session.submission = _count_as_submission(db, session, viewer.require_user(), team, move.arrived_at)
    db.add(
        SessionTurn(
            session_id=session.id,
            **sent.model_dump(include={"sequence", "scribble_idx", "interaction"}),
            fingerprint=move.fingerprint,
            reported_seconds=sent.timing,
            observed_seconds=task.observed_seconds,
            seconds=task.seconds,
            **vars(result),
        )
    )
    service.keep_alive(session)
    if session.submission and (evaluation := session.submission.evaluation):
        done = db.execute(select(func.count()).where(SessionTurn.session_id == session.id)).scalar_one()
        evaluation.progress = done / (len(service.samples_of(session.truth)) * session.max_interactions)
    db.commit()
    return result.answer


def _count_as_submission(db: Db, session: Session, user: User, team: Team, moment: datetime) -> Submission:
    lock(db, team)
    submission = admit(db, session.phase, user, team, moment)
    for name, value in session.about.items():
        setattr(submission, name, value)
    submission.status = Status.RUNNING
    evaluation = Evaluation(
        submission=submission,
        purpose=Purpose.SESSION,
        truth=session.truth,
        protocol_version=session.phase.protocol.version,
        status=Status.RUNNING,
        started_at=utcnow(),
    )
    db.add(evaluation)
    make_current(db, evaluation)
    audit(db, user, session.phase.challenge, "session.started", submission.public_id, team=team)
    return submission


def _played(db: Db, session: Session, sent: InteractionIn) -> list[SessionTurn]:
    same = select(SessionTurn).filter_by(
        session_id=session.id, sequence=sent.sequence, scribble_idx=sent.scribble_idx
    )
    return list(db.scalars(same.order_by(SessionTurn.interaction)))


def _same_answer(turn: SessionTurn, move: Move) -> JsonObject:
    if turn.fingerprint != move.fingerprint:
        raise _out_of_order(move.sent, "It was answered already, for other masks or candidates.")
    return turn.answer


def _out_of_order(sent: InteractionIn, advice: str) -> Conflict:
    where = f"Interaction {sent.interaction} of {sent.sequence}, scribble {sent.scribble_idx},"
    return Conflict(f"{where} is out of order. {advice}", code="out_of_order")
