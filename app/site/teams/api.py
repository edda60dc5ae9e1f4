from fastapi import APIRouter, Request

from maskboard.app.site.teams import views
from maskboard.app.teams import forming, invitations
from maskboard.app.teams.dependencies import INVITATION, OWN_TEAM, KnownViewer, MemberId, PhaseDep
from maskboard.app.teams.schemas import Acceptance, Byline, InvitationOut, NewTeam, OwnTeamOut, TeamName
from maskboard.app.web.paths import PHASE
from maskboard.app.web.sessions import DbDep
from maskboard.app.web.urls import origin

router = APIRouter(tags=["Teams"])


@router.get(OWN_TEAM)
def get_own_team(request: Request, db: DbDep, viewer: KnownViewer) -> OwnTeamOut:
    """Your team, if you have one: its members, its invitation link and its standing in each phase."""
    return views.present_own(db, viewer, origin(request))


@router.post(OWN_TEAM, status_code=201)
def create_own_team(request: Request, db: DbDep, viewer: KnownViewer, new: NewTeam) -> OwnTeamOut:
    """Create a team. Where the challenge's registration is by approval, this also asks for it."""
    forming.create(db, viewer, new)
    return get_own_team(request, db, viewer)


@router.put(OWN_TEAM + "/name")
def rename_own_team(request: Request, db: DbDep, viewer: KnownViewer, new: TeamName) -> OwnTeamOut:
    """Rename your team, on every board too."""
    forming.rename(db, viewer, new.name)
    return get_own_team(request, db, viewer)


@router.put(OWN_TEAM + "/byline")
def set_own_team_byline(request: Request, db: DbDep, viewer: KnownViewer, wanted: Byline) -> OwnTeamOut:
    """Choose whether your team's members and their affiliations show on the leaderboards."""
    forming.set_byline(db, viewer, wanted)
    return get_own_team(request, db, viewer)


@router.post(OWN_TEAM + "/invitation")
def renew_own_team_invitation(request: Request, db: DbDep, viewer: KnownViewer) -> OwnTeamOut:
    """Replace your team's invitation link. The old one stops working."""
    forming.renew_invitation(db, viewer)
    return get_own_team(request, db, viewer)


@router.post(OWN_TEAM + "/leave")
def leave_own_team(request: Request, db: DbDep, viewer: KnownViewer) -> OwnTeamOut:
    """Leave your team. It ends with its last member. 409 `team_locked` once it has submitted."""
    forming.leave(db, viewer)
    return get_own_team(request, db, viewer)


@router.delete(OWN_TEAM + "/members/{member}")
def remove_own_team_member(request: Request, db: DbDep, viewer: KnownViewer, user_id: MemberId) -> OwnTeamOut:
    """Remove a member, and renew the invitation link. 409 `team_locked` once the team has submitted."""
    forming.remove_member(db, viewer, user_id)
    return get_own_team(request, db, viewer)


@router.post(OWN_TEAM + "/terms")
def accept_challenge_terms(request: Request, db: DbDep, viewer: KnownViewer) -> OwnTeamOut:
    """Accept the challenge's terms, for yourself. It needs no team."""
    forming.accept_terms(db, viewer)
    return get_own_team(request, db, viewer)


@router.post(PHASE + "/registration")
def request_phase_approval(request: Request, db: DbDep, viewer: KnownViewer, phase: PhaseDep) -> OwnTeamOut:
    """Ask the organizers to approve your team for this phase."""
    forming.request_phase(db, viewer, phase)
    return get_own_team(request, db, viewer)


@router.get(INVITATION)
def get_invitation(db: DbDep, viewer: KnownViewer, code: str) -> InvitationOut:
    """What an invitation is to. `code` is the last part of its link."""
    return invitations.present(db, viewer, invitations.look_up(db, viewer.challenge, code))


@router.post(INVITATION)
def accept_invitation(
    request: Request, db: DbDep, viewer: KnownViewer, code: str, answer: Acceptance | None = None
) -> OwnTeamOut:
    """Join the team that invites you, or register your team where the organizers invite it."""
    invitations.accept(db, viewer, code, answer or Acceptance())
    return get_own_team(request, db, viewer)
