from fastapi import APIRouter, Request

from maskboard.app.challenges.models import Phase
from maskboard.app.kit.backend import Db
from maskboard.app.organizing.disclosure.comparing import name_settings
from maskboard.app.organizing.moderation import merging, service
from maskboard.app.site.teams import views
from maskboard.app.submissions import views as submissions
from maskboard.app.submissions.dependencies import ModeratedSubmission
from maskboard.app.submissions.schemas import SubmissionOut
from maskboard.app.teams import invitations
from maskboard.app.teams import service as teams
from maskboard.app.teams.dependencies import (
    TEAM,
    TEAM_IN_PHASE,
    TEAMS,
    MemberId,
    OrganizerViewer,
    OtherTeamId,
    PhaseDep,
    Search,
    TeamId,
)
from maskboard.app.teams.schemas import (
    Decision,
    Decisions,
    Disqualification,
    Enrolment,
    Grant,
    LinkOut,
    Merge,
    MergePreviewOut,
    NewMember,
    TeamName,
    TeamOut,
    TeamSummaryOut,
)
from maskboard.app.teams.viewers import Viewer
from maskboard.app.web.paging import Items, PagingDep
from maskboard.app.web.paths import CHALLENGE, PHASE, SUBMISSION
from maskboard.app.web.sessions import DbDep
from maskboard.app.web.urls import origin

router = APIRouter(tags=["Teams"])


@router.get(TEAMS)
def list_teams(
    db: DbDep, viewer: OrganizerViewer, paging: PagingDep, q: Search = ""
) -> Items[TeamSummaryOut]:
    """For organizers: the teams, by name, after those that await a decision. Baselines are left out."""
    listed = paging.fetch(db, views.teams(viewer.challenge, q))
    return paging.items(views.summaries(db, viewer.challenge, listed))


@router.post(TEAMS, status_code=201)
def add_team(db: DbDep, viewer: OrganizerViewer, new: Enrolment) -> TeamOut:
    """For organizers: make a team of these users, approved for the challenge and each of its phases."""
    return views.present(db, service.add_team(db, viewer, new))


@router.get(TEAM)
def get_team(db: DbDep, viewer: OrganizerViewer, team_id: TeamId) -> TeamOut:
    """For organizers: one team, with its standing in each phase."""
    return views.present(db, teams.get_team(db, viewer.challenge, team_id))


@router.put(TEAM + "/name")
def rename_team(db: DbDep, viewer: OrganizerViewer, team_id: TeamId, new: TeamName) -> TeamOut:
    """For organizers: rename a team."""
    return views.present(db, service.rename(db, viewer, team_id, new.name))


@router.post(TEAM + "/members")
def add_team_member(db: DbDep, viewer: OrganizerViewer, team_id: TeamId, new: NewMember) -> TeamOut:
    """For organizers: add a user who has no team, even after this one has submitted. The size cap holds."""
    return views.present(db, service.add_member(db, viewer, team_id, new.user))


@router.delete(TEAM + "/members/{member}", status_code=204)
def remove_team_member(db: DbDep, viewer: OrganizerViewer, team_id: TeamId, user_id: MemberId) -> None:
    """For organizers: remove a member from a team that is not locked. It ends with its last member."""
    service.remove_member(db, viewer, team_id, user_id)


@router.put(TEAM + "/approval")
def decide_on_team(db: DbDep, viewer: OrganizerViewer, team_id: TeamId, decision: Decision) -> TeamOut:
    """For organizers: approve or decline a team for the challenge."""
    return views.present(db, service.decide(db, viewer, team_id, None, decision))


@router.put(TEAM_IN_PHASE + "/approval")
def decide_on_team_in_phase(
    db: DbDep, viewer: OrganizerViewer, phase: PhaseDep, team_id: TeamId, decision: Decision
) -> TeamOut:
    """For organizers: approve or decline a team for one phase."""
    return views.present(db, service.decide(db, viewer, team_id, phase, decision))


@router.put(TEAM_IN_PHASE + "/grant")
def grant_to_team(
    db: DbDep, viewer: OrganizerViewer, phase: PhaseDep, team_id: TeamId, grant: Grant
) -> TeamOut:
    """For organizers: set a team's extra attempts and its later deadline. `{}` takes both back."""
    name_settings(db, *grant.model_fields_set)
    return views.present(db, service.grant(db, viewer, team_id, phase, grant))


@router.get(TEAM + "/merge")
def preview_team_merge(
    db: DbDep, viewer: OrganizerViewer, team_id: TeamId, other: OtherTeamId
) -> MergePreviewOut:
    """For organizers: what merging `other` into this team would give. It changes nothing."""
    return merging.preview(db, viewer, team_id, other)


@router.post(TEAM + "/merge")
def merge_teams(db: DbDep, viewer: OrganizerViewer, team_id: TeamId, merge: Merge) -> TeamOut:
    """For organizers: move the members and submissions of `other` here, for good. Used attempts add up."""
    return views.present(db, merging.merge(db, viewer, team_id, merge.other))


@router.put(TEAM + "/disqualification")
def disqualify_team(db: DbDep, viewer: OrganizerViewer, team_id: TeamId, why: Disqualification) -> TeamOut:
    """For organizers: take a team off every board, and refuse its uploads."""
    return views.present(db, service.disqualify_team(db, viewer, team_id, why.reason))


@router.delete(TEAM + "/disqualification")
def reinstate_team(db: DbDep, viewer: OrganizerViewer, team_id: TeamId) -> TeamOut:
    """For organizers: undo a team's disqualification."""
    return views.present(db, service.disqualify_team(db, viewer, team_id, None))


@router.put(SUBMISSION + "/disqualification")
def disqualify_submission(db: DbDep, moderated: ModeratedSubmission, why: Disqualification) -> SubmissionOut:
    """For organizers: take one submission off the board. Its attempt stays used."""
    submission, viewer = moderated
    service.disqualify_submission(db, viewer, submission, why.reason)
    return submissions.present(db, submission, viewer)


@router.delete(SUBMISSION + "/disqualification")
def reinstate_submission(db: DbDep, moderated: ModeratedSubmission) -> SubmissionOut:
    """For organizers: undo a submission's disqualification."""
    submission, viewer = moderated
    service.disqualify_submission(db, viewer, submission, None)
    return submissions.present(db, submission, viewer)


@router.get(CHALLENGE + "/invitations")
def list_invitation_links(request: Request, viewer: OrganizerViewer) -> Items[LinkOut]:
    """For organizers: the link of the challenge and of each phase, where registration is by invitation."""
    return Items(items=invitations.organizers_links(viewer, origin(request)), next=None)


@router.post(CHALLENGE + "/invitation")
def renew_challenge_invitation(request: Request, db: DbDep, viewer: OrganizerViewer) -> LinkOut:
    """For organizers: replace the challenge's link. Teams that came in by the old one stay."""
    return invitations.renew(db, viewer, None, origin(request))


@router.post(PHASE + "/invitation")
def renew_phase_invitation(request: Request, db: DbDep, viewer: OrganizerViewer, phase: PhaseDep) -> LinkOut:
    """For organizers: replace the phase's link. Teams that came in by the old one stay."""
    return invitations.renew(db, viewer, phase, origin(request))


@router.post(CHALLENGE + "/approvals")
def decide_on_teams(db: DbDep, viewer: OrganizerViewer, decisions: Decisions) -> Items[TeamSummaryOut]:
    """For organizers: approve or decline these teams for the challenge, all of them or none."""
    return _decided(db, viewer, None, decisions)


@router.post(PHASE + "/approvals")
def decide_on_teams_in_phase(
    db: DbDep, viewer: OrganizerViewer, phase: PhaseDep, decisions: Decisions
) -> Items[TeamSummaryOut]:
    """For organizers: approve or decline these teams for one phase, all of them or none."""
    return _decided(db, viewer, phase, decisions)


def _decided(db: Db, viewer: Viewer, phase: Phase | None, decisions: Decisions) -> Items[TeamSummaryOut]:
    teams = service.decide_many(db, viewer, phase, decisions)
    return Items(items=views.summaries(db, viewer.challenge, teams), next=None)
