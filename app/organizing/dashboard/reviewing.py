"""Marking a flag or a failure as dealt with, and reopening it. Neither changes a submission."""

from sqlalchemy import select

from maskboard.app.audit.service import audit
from maskboard.app.challenges.models import Challenge
from maskboard.app.kit.backend import Db
from maskboard.app.kit.database import lock
from maskboard.app.kit.errors import NotFound
from maskboard.app.organizing.dashboard import failures, flags
from maskboard.app.organizing.dashboard.schemas import CaseDecision
from maskboard.app.submissions.models import FAILURE, Evaluation, Review, Submission
from maskboard.app.teams.viewers import Viewer


def decide(db: Db, viewer: Viewer, decision: CaseDecision) -> None:
    """Doing it twice changes nothing."""
    organizer, challenge = viewer.require_organizer(), viewer.challenge
    kind, _, number = decision.case.rpartition("-")
    lock(db, challenge)
    submission = _submission_of(db, challenge, kind, int(number))
    case = {"challenge_id": challenge.id, "kind": kind, "number": int(number)}
    review = db.scalar(select(Review).filter_by(**case))
    if decision.dealt_with != (review is not None):
        if review is None:
            db.add(Review(**case))
        else:
            db.delete(review)
        action = f"{'failure' if kind == FAILURE else 'flag'}.{'reopened' if review else 'dealt_with'}"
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
