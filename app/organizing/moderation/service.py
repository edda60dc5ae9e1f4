"""What organizers do about teams: add, decide, grant and disqualify."""

from maskboard.app.accounts.models import User
from maskboard.app.accounts.service import find_user
from maskboard.app.audit.service import audit
from maskboard.app.challenges.models import Phase
from maskboard.app.kit.backend import Db
from maskboard.app.kit.database import lock
from maskboard.app.kit.errors import Conflict, InvalidInput
from maskboard.app.organizing.disclosure.comparing import comparing
from maskboard.app.submissions.models import Submission
from maskboard.app.submissions.queue.settling import lock_submission
from maskboard.app.teams import service
from maskboard.app.teams.models import Approval, Team
from maskboard.app.teams.schemas import Decision, Decisions, Enrolment, Grant
from maskboard.app.teams.service import drop_member
from maskboard.app.teams.viewers import Viewer


def add_team(db: Db, viewer: Viewer, new: Enrolment) -> Team:
    actor, challenge = viewer.require_organizer(), viewer.challenge
    users = [_user(db, "members", name) for name in new.members]
    lock(db, challenge)
    service.new_team(db, actor, challenge, new.name, Approval.APPROVED)  # `enrol` would reuse a taken name
    return service.enrol(db, actor, challenge, new.name, users)


def add_member(db: Db, viewer: Viewer, team_id: int, name: str) -> Team:
    """Add a user, even to a locked team: someone who has no team brings no attempts along."""
    actor, user = viewer.require_organizer(), _user(db, "user", name)
    team = service.hold_team(db, viewer.challenge, team_id)
    try:
        service.add_member(db, actor, team, user)
    except Conflict as refusal:
        refusal.fields["user"] = refusal.detail
        raise
    db.commit()
    return team


def remove_member(db: Db, viewer: Viewer, team_id: int, user_id: int) -> bool:
    """Remove a member, and return whether the team is still there."""
    actor, team = viewer.require_organizer(), service.hold_team(db, viewer.challenge, team_id)
    drop_member(db, actor, team, user_id)
    remains = bool(team.members)
    db.commit()
    return remains


def rename(db: Db, viewer: Viewer, team_id: int, name: str) -> Team:
    actor, team = viewer.require_organizer(), service.hold_team(db, viewer.challenge, team_id)
    service.set_name(db, actor, team, name)
    db.commit()
    return team


def decide(db: Db, viewer: Viewer, team_id: int, phase: Phase | None, decision: Decision) -> Team:
    actor, team = viewer.require_organizer(), service.hold_team(db, viewer.challenge, team_id, phase)
    service.set_approval(db, actor, team, phase, Approval(decision.approval))
    db.commit()
    return team


def decide_many(db: Db, viewer: Viewer, phase: Phase | None, decisions: Decisions) -> list[Team]:
    """Approve or decline several teams. If one of them is gone, none is decided on."""
    actor = viewer.require_organizer()
    teams = [service.hold_team(db, viewer.challenge, id_, phase) for id_ in sorted(set(decisions.teams))]
    for team in teams:
        service.set_approval(db, actor, team, phase, Approval(decisions.approval))
    db.commit()
    return teams


def grant(db: Db, viewer: Viewer, team_id: int, phase: Phase, given: Grant) -> Team:
    actor = viewer.require_organizer()
    with comparing(db, viewer.challenge):
        team = service.hold_team(db, viewer.challenge, team_id, phase)
        _grant(db, actor, team, phase, given)
    return team


def _grant(db: Db, actor: User, team: Team, phase: Phase, given: Grant) -> None:
    standing = service.participation(db, phase, team)
    changes = {name: [getattr(standing, name), new] for name, new in given if getattr(standing, name) != new}
    if "extra_attempts" in changes and given.extra_attempts and phase.max_submissions is None:
        raise InvalidInput.at("extra_attempts", "This phase has no total limit, so there is none to raise.")
    if "closes_at" in changes and given.closes_at:
        if phase.closes_at is None:
            raise InvalidInput.at("closes_at", "This phase has no deadline, so there is none to move.")
        if given.closes_at <= phase.closes_at:
            message = f"Give a time after the phase's own deadline, {phase.closes_at:%Y-%m-%d %H:%M:%S} UTC."
            raise InvalidInput.at("closes_at", message)
    if changes:
        standing.extra_attempts, standing.closes_at = given.extra_attempts, given.closes_at
        db.add(standing)
        audit(db, actor, phase.challenge, "team.granted", team, phase=phase.reference, **changes)


def disqualify_team(db: Db, viewer: Viewer, team_id: int, reason: str | None) -> Team:
    """Disqualify a team or, with no reason, undo that. No attempt is given back."""
    actor, team = viewer.require_organizer(), service.hold_team(db, viewer.challenge, team_id)
    if reason != team.disqualified_reason:
        action = "team.disqualified" if reason else "team.reinstated"
        audit(db, actor, viewer.challenge, action, team, reason=reason or team.disqualified_reason)
        team.disqualified_reason = reason
    db.commit()
    return team


def disqualify_submission(db: Db, viewer: Viewer, submission: Submission, reason: str | None) -> None:
    """Disqualify a submission or, with no reason, undo that. Its attempt stays used."""
    actor = viewer.require_organizer()
    lock_submission(db, submission)
    team, earlier = submission.team, submission.disqualified_reason
    if reason != earlier:
        action = "submission.disqualified" if reason else "submission.reinstated"
        audit(db, actor, viewer.challenge, action, submission.public_id, team=team, reason=reason or earlier)
        submission.disqualified_reason = reason
    elif reason is None and team.disqualified_reason is not None:
        message = f"The whole team {team.name!r} is disqualified. Undo that on the team's page."
        raise Conflict(message, code="team_disqualified")
    db.commit()


def _user(db: Db, field: str, name: str) -> User:
    user = find_user(db, name)
    if user is None:
        raise InvalidInput.at(field, f"There is no user named {name!r}. They have to sign up first.")
    return user
