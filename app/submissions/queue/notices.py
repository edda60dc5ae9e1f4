"""The mails about a submission: its ending to its sender, and an overrun to the organizers."""

from maskboard.app.accounts import mail
from maskboard.app.kit.backend import Db
from maskboard.app.submissions.models import Evaluation, Status, Submission
from maskboard.app.submissions.versions import submission_caveats
from maskboard.app.submissions.visibility import global_scores, sight
from maskboard.app.teams.viewers import Viewer

_ENDINGS = {
    Status.FINISHED: "was scored",
    Status.INVALID: "is invalid",
    Status.FAILED: "could not be scored",
}


def notify(db: Db, submission: Submission) -> None:
    """Queue a mail that shows only what the sender's team may see. The caller commits."""
    user, phase = submission.user, submission.phase
    if not (db.settings.smtp_url and user and user.wants_notices and submission.status in _ENDINGS):
        return
    seen = sight(phase, Viewer(phase.challenge, user, submission.team), submission.team_id)
    shown = global_scores(submission, seen) or {}
    scores = "".join(
        f"{name}: {phase.scale.text(value, seen.decimals)}{phase.scale.unit}\n"
        for name, value in shown.items()
        if value is not None
    )
    if scores and phase.has_private_part:
        scores = f"On the {seen.part} part:\n{scores}"
    if scores:
        scores += "".join(f"{caveat}\n" for caveat in submission_caveats(submission))
    headline = f"Your submission to {phase.reference} {_ENDINGS[submission.status]}"
    if not submission.holds_attempt:
        headline += ", and used no attempt"
    site, run = db.settings.public_url, submission.evaluation
    # A failure records a problem only where the team may be told its cause.
    causes = run.problems if run and run.status == Status.FAILED else None
    details = f"{causes[0]['message']}\n" if causes else scores
    body = f"{headline}.\n\n{details}{site}{submission.path}\n\nTo stop these notices, see {site}/account\n"
    mail.post(db, user, headline, body)


def report_overrun(db: Db, run: Evaluation) -> None:
    """Mail the organizers, because only they can have the limit raised. The caller commits."""
    submission = run.submission
    headline = f"A submission to {submission.phase.reference} ran past a limit"
    body = (
        f"{headline}.\n\nTeam: {submission.team.name}\n{run.error}\n"
        "If the limit is too low, raise it, and retry the submission.\n"
        f"{db.settings.public_url}{submission.path}\n"
    )
    for organizer in submission.phase.challenge.organizers:
        if organizer.user.wants_notices:
            mail.post(db, organizer.user, headline, body)
