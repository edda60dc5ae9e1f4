"""Approve or decline many teams at once."""

from fastapi import APIRouter, Response

from maskboard.app.accounts.dependencies import PageDep
from maskboard.app.challenges.models import Challenge, Phase
from maskboard.app.kit.backend import Db
from maskboard.app.kit.errors import InvalidInput
from maskboard.app.organizing.moderation.pages import teams_page
from maskboard.app.organizing.moderation.service import decide_many
from maskboard.app.site.teams import views
from maskboard.app.teams.dependencies import OrganizerViewer, PhaseDep
from maskboard.app.teams.schemas import Decisions, TeamSummaryOut
from maskboard.app.teams.viewers import Viewer
from maskboard.app.web.pages import page_router, parse_form
from maskboard.app.web.paging import Items, PagingDep
from maskboard.app.web.paths import CHALLENGE, PHASE
from maskboard.app.web.sessions import DbDep
from maskboard.app.web.urls import local_path

api_router = APIRouter(tags=["Teams"])
pages_router = page_router()
_TICKED = "team."  # before a team's id, in the name of its box


@api_router.post(CHALLENGE + "/approvals")
def decide_on_teams(db: DbDep, viewer: OrganizerViewer, decisions: Decisions) -> Items[TeamSummaryOut]:
    """For organizers: approve or decline these teams for the challenge, all of them or none."""
    return _decided(db, viewer, None, decisions)


@api_router.post(PHASE + "/approvals")
def decide_on_teams_in_phase(
    db: DbDep, viewer: OrganizerViewer, phase: PhaseDep, decisions: Decisions
) -> Items[TeamSummaryOut]:
    """For organizers: approve or decline these teams for one phase, all of them or none."""
    return _decided(db, viewer, phase, decisions)


@pages_router.post(CHALLENGE + "/approvals")
def decide_on_ticked(page: PageDep, viewer: OrganizerViewer, paging: PagingDep) -> Response:
    ticked = [name.removeprefix(_TICKED) for name in page.form if name.startswith(_TICKED)]
    with page.attempt():
        if not ticked:
            raise InvalidInput("Tick at least one team.")
        decisions = parse_form(Decisions, {**page.form, "teams": ticked})
        phase = _phase(viewer.challenge, page.form.get("scope"))
        count = len(decide_many(page.db, viewer, phase, decisions))
        verb = "Approved" if decisions.approval == "approved" else "Declined"
        scope = f"{phase.track.title} · {phase.title}" if phase else "the challenge"
        back = local_path(page.form.get("next") or f"{viewer.challenge.path}/teams")
        return page.redirect(back, f"{verb} {count} team{'s' * (count > 1)} for {scope}.")
    return teams_page(page, viewer, paging)


def _decided(db: Db, viewer: Viewer, phase: Phase | None, decisions: Decisions) -> Items[TeamSummaryOut]:
    teams = decide_many(db, viewer, phase, decisions)
    return Items(items=views.summaries(db, viewer.challenge, teams), next=None)


def _phase(challenge: Challenge, scope: str | None) -> Phase | None:
    phases = {phase.reference: phase for phase in challenge.phases}
    if scope not in (challenge.slug, *phases):
        raise InvalidInput.at("scope", "Choose the challenge, or one of its phases.")
    return phases.get(scope or "")
