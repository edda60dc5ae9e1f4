from fastapi import Response

from maskboard.app.accounts.dependencies import PageDep
from maskboard.app.challenges.models import Challenge, Phase
from maskboard.app.kit.errors import InvalidInput
from maskboard.app.organizing.moderation import merging, service
from maskboard.app.site.submission_pages import submission_page
from maskboard.app.site.teams import views
from maskboard.app.submissions.dependencies import ModeratedSubmission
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
    Merge,
    NewMember,
    TeamName,
)
from maskboard.app.teams.viewers import Viewer
from maskboard.app.web.pages import Page, page_router, parse_form
from maskboard.app.web.paging import PagingDep
from maskboard.app.web.paths import CHALLENGE, PHASE, SUBMISSION
from maskboard.app.web.urls import local_path, origin

router = page_router()
_TICKED = "team."  # before a team's id, in the name of its box


@router.get(TEAMS)
def teams_page(page: PageDep, viewer: OrganizerViewer, paging: PagingDep, q: Search = "") -> Response:
    listed = paging.fetch(page.db, views.teams(viewer.challenge, q))
    return page.render(
        "organizing/moderation/teams.html",
        viewer=viewer,
        teams=views.summaries(page.db, viewer.challenge, listed),
        links=invitations.organizers_links(viewer, origin(page.request)),
        paging=paging,
        search=q,
    )


@router.post(TEAMS)
def add_team(page: PageDep, viewer: OrganizerViewer, paging: PagingDep) -> Response:
    with page.attempt():
        team = service.add_team(page.db, viewer, _enrolment(page))
        return page.redirect(team.path, "The team is added, and approved for every phase.")
    return teams_page(page, viewer, paging)


@router.post(CHALLENGE + "/invitation")
def renew_challenge_link(page: PageDep, viewer: OrganizerViewer) -> Response:
    return _renew_link(page, viewer, None)


@router.post(PHASE + "/invitation")
def renew_phase_link(page: PageDep, viewer: OrganizerViewer, phase: PhaseDep) -> Response:
    return _renew_link(page, viewer, phase)


@router.get(TEAM)
def team_page(page: PageDep, viewer: OrganizerViewer, team_id: TeamId) -> Response:
    team = views.present(page.db, teams.get_team(page.db, viewer.challenge, team_id))
    others = {id_: name for id_, name in views.names(page.db, viewer.challenge).items() if id_ != team_id}
    return page.render("organizing/moderation/team.html", viewer=viewer, team=team, others=others)


@router.post(TEAM + "/name")
def rename_team(page: PageDep, viewer: OrganizerViewer, team_id: TeamId) -> Response:
    with page.attempt():
        team = service.rename(page.db, viewer, team_id, page.parse(TeamName).name)
        return page.redirect(team.path, "The team has its new name.")
    return team_page(page, viewer, team_id)


@router.post(TEAM + "/members")
def add_member(page: PageDep, viewer: OrganizerViewer, team_id: TeamId) -> Response:
    with page.attempt():
        team = service.add_member(page.db, viewer, team_id, page.parse(NewMember).user)
        return page.redirect(team.path, "The member is added.")
    return team_page(page, viewer, team_id)


@router.post(TEAM + "/members/{member}")
def remove_member(page: PageDep, viewer: OrganizerViewer, team_id: TeamId, user_id: MemberId) -> Response:
    teams = f"{viewer.challenge.path}/teams"
    with page.attempt():
        if service.remove_member(page.db, viewer, team_id, user_id):
            return page.redirect(f"{teams}/{team_id}", "The member is removed.")
        return page.redirect(teams, "That was the last member, so the team is gone.")
    return team_page(page, viewer, team_id)


@router.post(TEAM + "/approval")
def decide_for_challenge(page: PageDep, viewer: OrganizerViewer, team_id: TeamId) -> Response:
    return _decide(page, viewer, team_id, None)


@router.post(TEAM_IN_PHASE + "/approval")
def decide_for_phase(page: PageDep, viewer: OrganizerViewer, phase: PhaseDep, team_id: TeamId) -> Response:
    return _decide(page, viewer, team_id, phase)


@router.post(TEAM_IN_PHASE + "/grant")
def grant(page: PageDep, viewer: OrganizerViewer, phase: PhaseDep, team_id: TeamId) -> Response:
    deadline = page.form.get("closes_at")  # a browser's time picker sends no offset; the label says UTC
    with page.attempt():
        given = parse_form(Grant, page.form | {"closes_at": f"{deadline}Z" if deadline else ""})
        return page.redirect(
            service.grant(page.db, viewer, team_id, phase, given).path, "The grant is saved."
        )
    return team_page(page, viewer, team_id)


@router.get(TEAM + "/merge")
def merge_page(page: PageDep, viewer: OrganizerViewer, team_id: TeamId, other: OtherTeamId) -> Response:
    return page.render(
        "organizing/moderation/merge.html",
        viewer=viewer,
        plan=merging.preview(page.db, viewer, team_id, other),
    )


@router.post(TEAM + "/merge")
def merge(page: PageDep, viewer: OrganizerViewer, team_id: TeamId) -> Response:
    with page.attempt():
        team = merging.merge(page.db, viewer, team_id, page.parse(Merge).other)
        return page.redirect(team.path, "The two teams are now one.")
    return team_page(page, viewer, team_id)


@router.post(TEAM + "/disqualification")
def disqualify_team(page: PageDep, viewer: OrganizerViewer, team_id: TeamId) -> Response:
    with page.attempt():
        reason = _reason(page)
        team = service.disqualify_team(page.db, viewer, team_id, reason)
        return page.redirect(team.path, "The team is disqualified." if reason else "The team is reinstated.")
    return team_page(page, viewer, team_id)


@router.post(SUBMISSION + "/disqualification")
def disqualify_submission(page: PageDep, moderated: ModeratedSubmission) -> Response:
    submission, viewer = moderated
    with page.attempt():
        reason = _reason(page)
        service.disqualify_submission(page.db, viewer, submission, reason)
        message = "The submission is disqualified." if reason else "Its own disqualification is undone."
        return page.redirect(submission.path, message)
    return submission_page(page, moderated)


def _decide(page: Page, viewer: Viewer, team_id: int, phase: Phase | None) -> Response:
    with page.attempt():
        decision = page.parse(Decision)
        team = service.decide(page.db, viewer, team_id, phase, decision)
        message = f"{'Approved' if decision.approval == 'approved' else 'Declined'}: {team.name}"
        return page.redirect(local_path(page.form.get("next") or team.path), message)
    return team_page(page, viewer, team_id)


def _renew_link(page: Page, viewer: Viewer, phase: Phase | None) -> Response:
    invitations.renew(page.db, viewer, phase, origin(page.request))
    return page.redirect(
        f"{viewer.challenge.path}/teams", "There is a new link. The old one no longer works."
    )


def _enrolment(page: Page) -> Enrolment:
    """Read the form for a new team. It has one user name a line, as a name may hold a comma."""
    members = [line for line in page.form.get("members", "").splitlines() if line.strip()]
    if not members:
        raise InvalidInput.at("members", "Give at least one user name.")
    try:
        return parse_form(Enrolment, {**page.form, "members": members})
    except InvalidInput as refusal:
        refusal.fields = {place.split(".")[0]: message for place, message in refusal.fields.items()}
        raise


def _reason(page: Page) -> str | None:
    return None if "undo" in page.form else page.parse(Disqualification).reason


@router.post(CHALLENGE + "/approvals")
def decide_on_ticked(page: PageDep, viewer: OrganizerViewer, paging: PagingDep) -> Response:
    ticked = [name.removeprefix(_TICKED) for name in page.form if name.startswith(_TICKED)]
    with page.attempt():
        if not ticked:
            raise InvalidInput("Tick at least one team.")
        decisions = parse_form(Decisions, {**page.form, "teams": ticked})
        phase = _phase(viewer.challenge, page.form.get("scope"))
        count = len(service.decide_many(page.db, viewer, phase, decisions))
        verb = "Approved" if decisions.approval == "approved" else "Declined"
        scope = f"{phase.track.title} · {phase.title}" if phase else "the challenge"
        back = local_path(page.form.get("next") or f"{viewer.challenge.path}/teams")
        return page.redirect(back, f"{verb} {count} team{'s' * (count > 1)} for {scope}.")
    return teams_page(page, viewer, paging)


def _phase(challenge: Challenge, scope: str | None) -> Phase | None:
    phases = {phase.reference: phase for phase in challenge.phases}
    if scope not in (challenge.slug, *phases):
        raise InvalidInput.at("scope", "Choose the challenge, or one of its phases.")
    return phases.get(scope or "")
