"""Submissions that ran past the time or the memory limit. They use no attempt, so they have a limit here."""

from datetime import timedelta

from sqlalchemy import func, select

from maskboard.app.kit.backend import Db
from maskboard.app.kit.database import utcnow
from maskboard.app.kit.errors import RateLimited
from maskboard.app.submissions.models import Evaluation, Purpose, Status, Submission
from maskboard.app.teams.models import Team
from maskboard.scoring.problems.findings import Finding

WINDOW = timedelta(hours=24)
TOO_MANY = "too_many_overruns"


def is_overrun(run: Evaluation) -> bool:
    return run.status == Status.FAILED and any(cause["code"] != TOO_MANY for cause in run.problems or ())


def recent_overruns(db: Db, team: Team | None) -> list[Evaluation]:
    """The team's overruns of the last day, newest first, without retried ones and failed rescores."""
    if team is None:
        return []
    failed = (
        select(Evaluation)
        .select_from(Submission)
        .join(Submission.evaluation)
        .where(Submission.team_id == team.id, Submission.status == Status.FAILED, ~Submission.holds_attempt)
        .where(Evaluation.finished_at > utcnow() - WINDOW)
    )
    return list(filter(is_overrun, db.scalars(failed.order_by(Evaluation.finished_at.desc()))))


def require_few_overruns(db: Db, team: Team | None) -> None:
    limit = db.settings.overruns_per_team
    endings = [run.finished_at for run in recent_overruns(db, team) if run.finished_at]
    if len(endings) >= limit:
        free_at = endings[limit - 1] + WINDOW
        raise RateLimited(
            f"Scoring ran past the server's time or memory limit on {len(endings)} of your team's uploads "
            f"within a day. You can upload again at {free_at:%Y-%m-%d %H:%M} UTC, or ask the organizers to "
            "raise the limit and retry them.",
            code=TOO_MANY,
            retry_after=(free_at - utcnow()).total_seconds(),
        )


def must_wait(db: Db, run: Evaluation) -> bool:
    """Whether the team would reach its limit if those of its runs that are under way all overran."""
    team = run.submission.team
    under_way = db.scalar(
        select(func.count(Evaluation.id))
        .join(Evaluation.submission)
        .where(Submission.team_id == team.id)
        .where(Evaluation.status == Status.RUNNING, Evaluation.purpose == Purpose.SCORE)
    )
    if not (under_way and _is_limited(db, run)):
        return False
    return under_way + len(recent_overruns(db, team)) >= db.settings.overruns_per_team


def reason_not_to_start(db: Db, run: Evaluation) -> Finding | None:
    """Why this run must not start, if the team's earlier uploads have overrun since it was taken."""
    count = len(recent_overruns(db, run.submission.team))
    if count < db.settings.overruns_per_team or not _is_limited(db, run):
        return None
    return Finding(
        TOO_MANY,
        f"Scoring was not started, because {count} of your team's uploads ran past the server's time or "
        "memory limit within a day.",
    )


def _is_limited(db: Db, run: Evaluation) -> bool:
    """Whether this is the first run of a team's upload. Organizers ask for every other run."""
    first = db.scalar(select(func.min(Evaluation.id)).filter_by(submission_id=run.submission_id))
    return run.id == first and run.purpose == Purpose.SCORE and not run.submission.team.is_baseline
