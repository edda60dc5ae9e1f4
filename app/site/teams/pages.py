from fastapi import Response

from maskboard.app.accounts.dependencies import PageDep
from maskboard.app.site.teams import views
from maskboard.app.teams import forming, invitations
from maskboard.app.teams.dependencies import AnyViewer, KnownViewer, PhaseDep
from maskboard.app.teams.paths import INVITATION, OWN_TEAM, MemberId
from maskboard.app.teams.schemas import Acceptance, Byline, NewTeam, TeamName
from maskboard.app.web.pages import Page, page_router
from maskboard.app.web.paths import PHASE
from maskboard.app.web.urls import origin

router = page_router()


@router.get(OWN_TEAM)
def own_team_page(page: PageDep, viewer: KnownViewer) -> Response:
    own = views.present_own(page.db, viewer, origin(page.request))
    standings = own.team.phases if own.team else views.standings(page.db, viewer.challenge, None)
    return page.render("site/teams/own.html", viewer=viewer, own=own, team=own.team, standings=standings)


@router.post(OWN_TEAM)
def create_team(page: PageDep, viewer: KnownViewer) -> Response:
    with page.attempt():
        forming.create(page.db, viewer, page.parse(NewTeam))
        return _done(page, viewer, "Your team is created.")
    return own_team_page(page, viewer)


@router.post(OWN_TEAM + "/name")
def rename(page: PageDep, viewer: KnownViewer) -> Response:
    with page.attempt():
        forming.rename(page.db, viewer, page.parse(TeamName).name)
        return _done(page, viewer, "Your team has its new name.")
    return own_team_page(page, viewer)


@router.post(OWN_TEAM + "/byline")
def set_byline(page: PageDep, viewer: KnownViewer) -> Response:
    with page.attempt():
        forming.set_byline(page.db, viewer, page.parse(Byline))
        return _done(page, viewer, "The leaderboards now show what you chose.")
    return own_team_page(page, viewer)


@router.post(OWN_TEAM + "/invitation")
def renew_invitation(page: PageDep, viewer: KnownViewer) -> Response:
    with page.attempt():
        forming.renew_invitation(page.db, viewer)
        return _done(page, viewer, "There is a new link. The old one no longer works.")
    return own_team_page(page, viewer)


@router.post(OWN_TEAM + "/leave")
def leave(page: PageDep, viewer: KnownViewer) -> Response:
    with page.attempt():
        forming.leave(page.db, viewer)
        return _done(page, viewer, "You have left the team.")
    return own_team_page(page, viewer)


@router.post(OWN_TEAM + "/members/{member}")
def remove_teammate(page: PageDep, viewer: KnownViewer, user_id: MemberId) -> Response:
    with page.attempt():
        forming.remove_member(page.db, viewer, user_id)
        return _done(page, viewer, "The member is removed, and the team has a new invitation link.")
    return own_team_page(page, viewer)


@router.post(OWN_TEAM + "/terms")
def accept_terms(page: PageDep, viewer: KnownViewer) -> Response:
    with page.attempt():
        forming.accept_terms(page.db, viewer)
        return _done(page, viewer, "You have accepted the terms.")
    return own_team_page(page, viewer)


@router.post(PHASE + "/registration")
def request_approval(page: PageDep, viewer: KnownViewer, phase: PhaseDep) -> Response:
    with page.attempt():
        forming.request_phase(page.db, viewer, phase)
        return _done(page, viewer, "The organizers have your request. Their answer will show here.")
    return own_team_page(page, viewer)


@router.get(INVITATION)
def invitation_page(page: PageDep, viewer: AnyViewer, code: str) -> Response:
    """It only asks: a mail program that fetches the link must not join anything."""
    invitation = invitations.look_up(page.db, viewer.challenge, code)
    return page.render(
        "site/teams/invitation.html",
        viewer=viewer,
        invitation=invitations.present(page.db, viewer, invitation),
        phase=invitation.phase,
        own=views.present_own(page.db, viewer, origin(page.request)) if viewer.user else None,
    )


@router.post(INVITATION)
def accept_invitation(page: PageDep, viewer: KnownViewer, code: str) -> Response:
    with page.attempt():
        invitations.accept(page.db, viewer, code, page.parse(Acceptance))
        return _done(page, viewer, "You have accepted the invitation.")
    return invitation_page(page, viewer, code)


def _done(page: Page, viewer: KnownViewer, message: str) -> Response:
    return page.redirect(f"{viewer.challenge.path}/team", message)
