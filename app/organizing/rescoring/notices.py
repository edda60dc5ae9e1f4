"""Telling teams that a rescore has replaced their results."""

from sqlalchemy import select

from maskboard.app.accounts import mail
from maskboard.app.accounts.models import User
from maskboard.app.challenges.models import Phase
from maskboard.app.kit.backend import Db
from maskboard.app.organizing.rescoring import runs
from maskboard.app.submissions.models import Submission
from maskboard.app.teams.models import Membership


def announce_switch(db: Db, phase: Phase) -> None:
    """Queue one mail for each member of a rescored team who wants notices. The caller commits."""
    teams = select(Submission.team_id).where(Submission.id.in_(runs.covered(phase)))
    members = select(Membership.user_id).where(Membership.team_id.in_(teams))
    site = db.settings.public_url
    headline = f"Your submissions to {phase.reference} were rescored"
    body = (
        f"{headline}, because the organizers replaced the truth. Your scores may have moved."
        f"\n\n{site}{phase.path}/submissions\n\nTo stop these notices, see {site}/account\n"
    )
    for user in db.scalars(select(User).where(User.id.in_(members), User.wants_notices)):
        mail.post(db, user, headline, body)
