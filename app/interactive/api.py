from fastapi import APIRouter, Request, Response

from maskboard.app.accounts.dependencies import PageDep
from maskboard.app.interactive import session_api, views
from maskboard.app.interactive.schemas import EntryCurveOut, InteractivePhaseOut, SessionOut
from maskboard.app.results.leaderboards.api import BoardDep
from maskboard.app.submissions.dependencies import OwnSubmission
from maskboard.app.teams.dependencies import AnyViewer, PhaseDep
from maskboard.app.web.pages import page_router
from maskboard.app.web.paging import Items
from maskboard.app.web.paths import API, PHASE, SUBMISSION
from maskboard.app.web.sessions import DbDep
from maskboard.app.web.urls import origin

router = APIRouter(tags=["Interactive"])
router.include_router(session_api.router)
pages_router = page_router()
# People paste the page's address as `host`. These calls take no cookie, so they need no CSRF check.
session_router = APIRouter(include_in_schema=False)
session_router.include_router(session_api.router)


@router.get(PHASE + "/interactive")
def get_interactive_phase(request: Request, phase: PhaseDep) -> InteractivePhaseOut:
    """What a session of this phase would be played by."""
    return views.present_phase(phase, f"{origin(request)}{API}{phase.path}/interactive/")


@router.get(PHASE + "/interactive/curves")
def list_curves(db: DbDep, viewer: AnyViewer, phase: PhaseDep, board: BoardDep) -> Items[EntryCurveOut]:
    """J&F against time, for each entry of the leaderboard."""
    return Items(items=views.entry_curves(db, phase, viewer, board), next=board.next)


@router.get(SUBMISSION + "/session")
def get_submission_session(db: DbDep, own: OwnSubmission) -> SessionOut:
    """An interactive submission's curve, and each interaction's time by the client and by the server."""
    return views.present_session(db, *own)


@pages_router.get(PHASE + "/interactive")
def interactive_page(page: PageDep, phase: PhaseDep) -> Response:
    return page.redirect(phase.path)
