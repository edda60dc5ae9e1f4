"""When a member may leave a team, and what happens then."""

from sqlalchemy import column, exists, select, table

from maskboard.app.accounts.models import User
from maskboard.app.audit.service import audit, give_names
from maskboard.app.challenges.models import new_invite_code
from maskboard.app.kit.backend import Db
from maskboard.app.kit.database import lock
from maskboard.app.kit.errors import Conflict, NotFound
from maskboard.app.teams.models import Team

# Submissions are built on teams, so their model cannot be imported here.
_SUBMISSIONS = table("submissions", column("team_id"))


def has_submitted(db: Db, team: Team) -> bool:
    return bool(db.scalar(select(exists().where(_SUBMISSIONS.c.team_id == team.id))))


def why_locked(db: Db, team: Team) -> str | None:
    """Why members may not leave, if so. Leaving would give them new attempts and a clean record."""
    if has_submitted(db, team):
        return f"The team {team.name!r} has submitted, so its membership is locked."
    if team.disqualified_reason is not None:
        return f"The team {team.name!r} is disqualified, so its membership is locked."
    return None


def require_unlocked(db: Db, team: Team) -> None:
    if reason := why_locked(db, team):
        raise Conflict(reason, code="team_locked")


def drop_member(db: Db, actor: User, team: Team, user_id: int) -> None:
    """Remove a member, and the team with its last one. The caller locks the challenge, and commits."""
    lock(db, team)
    member = next((member for member in team.members if member.user_id == user_id), None)
    if member is None:
        raise NotFound("The team has no such member.")
    require_unlocked(db, team)
    action = "team.member_left" if actor.id == user_id else "team.member_removed"
    audit(db, actor, team.challenge, action, team, user=member.user)
    team.members.remove(member)
    if not team.members:
        audit(db, actor, team.challenge, "team.dissolved", team)
        give_names(db, team, member.user)
        db.delete(team)
    elif actor.id != user_id:
        # Otherwise the member who left could rejoin with the old link.
        team.invite_code = new_invite_code()
    db.flush()
