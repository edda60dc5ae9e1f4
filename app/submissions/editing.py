"""What a team may change about a submission. None of it touches an attempt."""

from sqlalchemy import update

from maskboard.app.audit.service import audit
from maskboard.app.challenges.models import PhaseState, Ranking, ScoreVisibility
from maskboard.app.kit.backend import Db
from maskboard.app.kit.database import utcnow
from maskboard.app.kit.errors import Conflict
from maskboard.app.submissions import answers
from maskboard.app.submissions.models import Status, Submission
from maskboard.app.submissions.queue.settling import lock_submission
from maskboard.app.submissions.quota import deadline
from maskboard.app.submissions.schemas import Edit
from maskboard.app.submissions.service import check_lengths
from maskboard.app.submissions.visibility import is_revealed
from maskboard.app.teams.service import participation
from maskboard.app.teams.viewers import Viewer


def edit(db: Db, viewer: Viewer, submission: Submission, wanted: Edit) -> None:
    given = wanted.model_dump(exclude_unset=True)
    check_lengths(db, wanted)
    lock_submission(db, submission)
    if "answers" in given:
        given["answers"] = answers.edited(submission.phase, submission.answers, wanted.answers)
    changes = {name: [old, new] for name, new in given.items() if (old := getattr(submission, name)) != new}
    if changes.keys() & {"listed", "chosen"} and entry_is_fixed(db, viewer, submission):
        message = "The phase has closed or revealed its scores, so your team's entry is final."
        raise Conflict(message, code="entry_final")
    if "chosen" in changes and wanted.chosen:
        _make_way(db, submission)
    for name, (_, new) in changes.items():
        setattr(submission, name, new)
    changes |= answers.differences(*changes.pop("answers", [{}, {}]))
    if changes:
        audit(db, viewer.user, viewer.challenge, "submission.edited", submission.public_id, **changes)
    db.commit()


def entry_is_fixed(db: Db, viewer: Viewer, submission: Submission) -> bool:
    """Once fixed, a team cannot pick its entry after the deadline, or after seeing blind scores."""
    phase = submission.phase
    state = phase.state_at(utcnow(), deadline(phase, participation(db, phase, submission.team)))
    unblinded = phase.scores == ScoreVisibility.HIDDEN and is_revealed(phase)
    return not viewer.is_organizer and (state == PhaseState.CLOSED or unblinded)


def _make_way(db: Db, submission: Submission) -> None:
    if submission.phase.ranking != Ranking.CHOSEN:
        message = (
            f"This phase ranks each team's {submission.phase.ranking} entry, so there is none to choose."
        )
        raise Conflict(message, code="not_choosable")
    if submission.status.is_final and submission.status != Status.FINISHED:
        raise Conflict("A submission without a score cannot be the entry.", code="not_choosable")
    ours = (Submission.phase_id == submission.phase_id) & (Submission.team_id == submission.team_id)
    db.execute(update(Submission).where(ours, Submission.chosen).values(chosen=False))
