"""A challenge at a glance, for its organizers only. More teams need no more queries."""

from sqlalchemy import Date, func, null, select, union_all

from maskboard.app.challenges.models import Challenge
from maskboard.app.kit.backend import Db
from maskboard.app.kit.database import utcnow
from maskboard.app.organizing.dashboard import failures
from maskboard.app.organizing.dashboard.flags import flags
from maskboard.app.organizing.dashboard.leaks import leaks
from maskboard.app.organizing.dashboard.schemas import (
    ApplicantOut,
    DashboardOut,
    DayOut,
    QueueOut,
    TeamStorageOut,
    WorkerOut,
)
from maskboard.app.submissions.models import Evaluation, Purpose, Status, Submission
from maskboard.app.submissions.queue.workers import live_workers
from maskboard.app.submissions.reports.service import owing
from maskboard.app.submissions.storage import use_by_team
from maskboard.app.teams.models import Approval, Participation, Team

SHOWN = 5  # of each list; the whole list has a page of its own


def dashboard(db: Db, challenge: Challenge) -> DashboardOut:
    failed = failures.failures(challenge)
    flagged, flags_total = flags(db, challenge, 0, SHOWN)
    applicants, applicants_total = _applicants(db, challenge)
    failed_ids = failed.with_only_columns(Evaluation.id).order_by(None).subquery()
    largest = db.execute(use_by_team(challenge).limit(SHOWN)).all()
    behind = owing(db, challenge)
    return DashboardOut(
        leaks=list(leaks(challenge)),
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
