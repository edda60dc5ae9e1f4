"""Runs that the server gave up on, and that nothing has made good since."""

from collections.abc import Collection

from sqlalchemy import Select, exists, or_, select
from sqlalchemy.orm import aliased, contains_eager

from maskboard.app.challenges.models import Challenge, Phase
from maskboard.app.kit.backend import Db
from maskboard.app.organizing.dashboard.schemas import FailureOut
from maskboard.app.submissions.models import (
    FAILURE,
    Evaluation,
    Purpose,
    Status,
    Submission,
    case_name,
    reviewed_numbers,
)
from maskboard.app.submissions.service import successors
from maskboard.app.teams.models import Team


def failures(challenge: Challenge, *, dealt_with: bool = False) -> Select[Evaluation]:
    reviewed = Evaluation.id.in_(reviewed_numbers(challenge, FAILURE))
    return all_failures(challenge).where(reviewed if dealt_with else ~reviewed)


def all_failures(challenge: Challenge) -> Select[Evaluation]:
    """The runs that the server gave up on and that nothing has made good, newest first."""
    later = aliased(Evaluation)
    tried_again = exists().where(
        later.submission_id == Evaluation.submission_id,
        later.purpose == Evaluation.purpose,
        later.id > Evaluation.id,
    )
    still_wanted = or_(
        Evaluation.purpose == Purpose.STABILITY,
        (Evaluation.purpose == Purpose.RESCORE) & (Evaluation.truth_id == Phase.pending_truth_id),
    )
    submission = contains_eager(Evaluation.submission)
    return (
        select(Evaluation)
        .join(Evaluation.submission)
        .join(Submission.team)
        .join(Submission.phase)
        .options(submission.contains_eager(Submission.team), submission.contains_eager(Submission.phase))
        .where(Team.challenge_id == challenge.id, Evaluation.status == Status.FAILED)
        .where(Evaluation.is_current | (still_wanted & ~tried_again))
        .order_by(Evaluation.id.desc())
    )


def present(db: Db, runs: Collection[Evaluation]) -> list[FailureOut]:
    sent_again = successors(db, [run.submission for run in runs])
    return [
        FailureOut(
            case=case_name(FAILURE, run.id),
            submission_id=run.submission.public_id,
            team=run.submission.team.name,
            phase=run.submission.phase.reference,
            purpose=run.purpose,
            failed_at=run.finished_at,
            tries=run.tries,
            error=run.error or "No cause was recorded.",
            can_retry=run.is_current
            and run.submission.file_id is not None
            and run.submission_id not in sent_again,
            superseded_by=sent_again.get(run.submission_id),
            needs_attempt=not (run.submission.holds_attempt or run.submission.team.is_baseline),
        )
        for run in runs
    ]
