from collections.abc import Callable

from fastapi import Response

from maskboard.app.accounts.dependencies import PageDep
from maskboard.app.site.teams import views
from maskboard.app.teams import forming, invitations
from maskboard.app.teams.dependencies import INVITATION, OWN_TEAM, AnyViewer, KnownViewer, MemberId, PhaseDep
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
    message = "Your team is created."
    return _change(page, viewer, lambda: forming.create(page.db, viewer, page.parse(NewTeam)), message)


@router.post(OWN_TEAM + "/name")
def rename(page: PageDep, viewer: KnownViewer) -> Response:
    message = "Your team has its new name."
    return _change(page, viewer, lambda: forming.rename(page.db, viewer, page.parse(TeamName).name), message)


@router.post(OWN_TEAM + "/byline")
def set_byline(page: PageDep, viewer: KnownViewer) -> Response:
    message = "The leaderboards now show what you chose."
    return _change(page, viewer, lambda: forming.set_byline(page.db, viewer, page.parse(Byline)), message)


@router.post(OWN_TEAM + "/invitation")
def renew_invitation(page: PageDep, viewer: KnownViewer) -> Response:
    message = "There is a new link. The old one no longer works."
    return _change(page, viewer, lambda: forming.renew_invitation(page.db, viewer), message)


@router.post(OWN_TEAM + "/leave")
def leave(page: PageDep, viewer: KnownViewer) -> Response:
    message = "You have left the team."
    return _change(page, viewer, lambda: forming.leave(page.db, viewer), message)


@router.post(OWN_TEAM + "/members/{member}")
def remove_teammate(page: PageDep, viewer: KnownViewer, user_id: MemberId) -> Response:
    message = "The member is removed, and the team has a new invitation link."
    return _change(page, viewer, lambda: forming.remove_member(page.db, viewer, user_id), message)


@router.post(OWN_TEAM + "/terms")
def accept_terms(page: PageDep, viewer: KnownViewer) -> Response:
    message = "You have accepted the terms."
    return _change(page, viewer, lambda: forming.accept_terms(page.db, viewer), message)


@router.post(PHASE + "/registration")
def request_approval(page: PageDep, viewer: KnownViewer, phase: PhaseDep) -> Response:
    message = "The organizers have your request. Their answer will show here."
    return _change(page, viewer, lambda: forming.request_phase(page.db, viewer, phase), message)


@router.get(INVITATION)
def invitation_page(page: PageDep, viewer: AnyViewer, code: str) -> Response:
    """Ask whether to join. A mail program that fetches the link must not join anything."""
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
        return page.redirect(f"{viewer.challenge.path}/team", "You have accepted the invitation.")
    return invitation_page(page, viewer, code)


def _change(page: Page, viewer: KnownViewer, action: Callable[[], object], message: str) -> Response:
    """Run a form's action, and go back to the team's page with `message`, or with the refusal."""
    with page.attempt():
        action()
        return page.redirect(f"{viewer.challenge.path}/team", message)
    return own_team_page(page, viewer)
