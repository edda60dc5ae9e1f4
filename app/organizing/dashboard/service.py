"""A challenge at a glance, and marking its cases as dealt with. More teams need no more queries."""

from collections.abc import Iterator

from sqlalchemy import Date, func, null, select, union_all

from maskboard.app.audit.service import audit
from maskboard.app.challenges.models import Challenge
from maskboard.app.kit.backend import Db
from maskboard.app.kit.database import lock, utcnow
from maskboard.app.kit.errors import NotFound
from maskboard.app.organizing.dashboard import failures, flags
from maskboard.app.organizing.dashboard.schemas import (
    ApplicantOut,
    CaseDecision,
    DashboardOut,
    DayOut,
    LeakOut,
    ProtocolNoticeOut,
    QueueOut,
    TeamStorageOut,
    WorkerOut,
)
from maskboard.app.organizing.disclosure.leaks import private_parts, shared_truths, telling_rows
from maskboard.app.organizing.rescoring.service import version_notice
from maskboard.app.submissions.models import FAILURE, Evaluation, Purpose, Review, Status, Submission
from maskboard.app.submissions.queue.workers import live_workers
from maskboard.app.submissions.reports.service import owing
from maskboard.app.submissions.storage import use_by_team
from maskboard.app.teams.models import Approval, Participation, Team
from maskboard.app.teams.viewers import Viewer

SHOWN = 5  # of each list; the whole list has a page of its own


def dashboard(db: Db, challenge: Challenge) -> DashboardOut:
    failed = failures.failures(challenge)
    flagged, flags_total = flags.flags(db, challenge, 0, SHOWN)
    applicants, applicants_total = _applicants(db, challenge)
    failed_ids = failed.with_only_columns(Evaluation.id).order_by(None).subquery()
    largest = db.execute(use_by_team(challenge).limit(SHOWN)).all()
    behind = owing(db, challenge)
    return DashboardOut(
        leaks=list(leaks(challenge)),
        rescores_offered=[
            ProtocolNoticeOut(message=f"{phase.reference}: {notice}", path=f"{phase.path}/truth")
            for phase in challenge.phases
            if (notice := version_notice(db, phase))
        ],
        missing_protocols=[track.missing_because for track in challenge.tracks if not track.is_installed],
        queue=_queue(db, challenge),
        workers=[WorkerOut.model_validate(worker) for worker in live_workers(db)],
        days=_days(db, challenge),
        applicants=applicants,
        applicants_total=applicants_total,
        failures=failures.present(db, db.scalars(failed.limit(SHOWN)).all()),
        failures_total=db.scalar(select(func.count()).select_from(failed_ids)) or 0,
        flags=flagged,
        flags_total=flags_total,
        owing=behind[:SHOWN],
        owing_total=len(behind),
        storage=[TeamStorageOut(team=name, used_bytes=size) for name, size in largest],
    )


def _queue(db: Db, challenge: Challenge) -> QueueOut:
    scoring = Evaluation.purpose == Purpose.SCORE
    queued = scoring & (Evaluation.status == Status.QUEUED)
    waiting, running, background, oldest = db.execute(
        select(
            func.count().filter(queued),
            func.count().filter(scoring & (Evaluation.status == Status.RUNNING)),
            func.count().filter(Evaluation.purpose.in_([Purpose.RESCORE, Purpose.STABILITY])),
            func.min(Evaluation.created_at).filter(queued),
        )
        .join_from(Evaluation, Evaluation.submission)
        .join(Submission.team)
        .where(Evaluation.status.in_([Status.QUEUED, Status.RUNNING]), Team.challenge_id == challenge.id)
    ).one()
    wait = max((utcnow() - oldest).total_seconds(), 0) if oldest else None
    return QueueOut(waiting=waiting, running=running, background=background, oldest_wait_seconds=wait)


def _days(db: Db, challenge: Challenge) -> list[DayOut]:
    day = func.date(Submission.created_at, type_=Date)
    ours = Submission.phase_id.in_([phase.id for phase in challenge.phases])
    live = ~Submission.team.has(Team.is_past_entry.is_(True))
    rows = db.execute(select(day, func.count()).where(ours, live).group_by(day).order_by(day))
    return [DayOut(day=day, submissions=count) for day, count in rows]


def _applicants(db: Db, challenge: Challenge) -> tuple[list[ApplicantOut], int]:
    ours = (Team.challenge_id == challenge.id) & Team.disqualified_reason.is_(None)
    asking = union_all(
        select(Team.id, Team.name, Participation.phase_id)
        .join_from(Team, Participation)
        .where(ours, Participation.approval == Approval.PENDING, Team.approval != Approval.REJECTED),
        select(Team.id, Team.name, null()).where(ours, Team.approval == Approval.PENDING),
    ).subquery()
    first = select(asking.c.name, asking.c.phase_id, func.count().over())
    rows = db.execute(first.order_by(asking.c.id, asking.c.phase_id.nulls_first()).limit(SHOWN)).all()
    references = {phase.id: phase.reference for phase in challenge.phases}
    listed = [ApplicantOut(team=name, phase=references.get(phase_id)) for name, phase_id, _ in rows]
    return listed, rows[0][2] if rows else 0


def leaks(challenge: Challenge) -> Iterator[LeakOut]:
    """The leaks that the challenge was stored with, and the secrets that no cap protects."""
    now = utcnow()
    for leak in (*telling_rows(challenge), *shared_truths(challenge, now), *private_parts(challenge, now)):
        yield LeakOut(message=leak.refusal.detail, path=f"{leak.phase.path}/settings")
    for phase in challenge.phases:
        secret = phase.protocol.yes_or_no_secret
        if secret and not (phase.truth_is_public or phase.max_submissions):
            message = (
                f"{phase.reference} has no cap on attempts in all. With enough of them, the global scores "
                f"alone tell {secret}. Set max_submissions."
            )
            yield LeakOut(message=message, path=f"{phase.path}/settings")


def review(db: Db, viewer: Viewer, decision: CaseDecision) -> None:
    """Mark a flag or a failure as dealt with, or reopen it. A repeat changes nothing."""
    organizer, challenge = viewer.require_organizer(), viewer.challenge
    kind, _, number = decision.case.rpartition("-")
    lock(db, challenge)
    submission = _submission_of(db, challenge, kind, int(number))
    case = {"challenge_id": challenge.id, "kind": kind, "number": int(number)}
    held = db.scalar(select(Review).filter_by(**case))
    if decision.dealt_with != (held is not None):
        if held is None:
            db.add(Review(**case))
        else:
            db.delete(held)
        action = f"{'failure' if kind == FAILURE else 'flag'}.{'reopened' if held else 'dealt_with'}"
        audit(db, organizer, challenge, action, submission.team, kind=kind, submission=submission.public_id)
    db.commit()


def _submission_of(db: Db, challenge: Challenge, kind: str, number: int) -> Submission:
    if kind == FAILURE:
        run = db.scalar(failures.all_failures(challenge).where(Evaluation.id == number))
        submission = run.submission if run else None
    else:
        submission = flags.newest_submission(db, challenge, kind, number)
    if submission is None:
        raise NotFound("That case has changed or is gone. Look at the list again.")
    return submission
