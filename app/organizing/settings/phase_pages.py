"""The organizers' pages of one phase: its settings and its truth."""

from fastapi import APIRouter, Request, Response

from maskboard.app.accounts.dependencies import PageDep
from maskboard.app.organizing.changes import has_submissions
from maskboard.app.organizing.rescoring import views as rescoring
from maskboard.app.organizing.schemas import PhaseChanges, TruthChanges
from maskboard.app.organizing.settings import service, truths, views
from maskboard.app.submissions.models import Status
from maskboard.app.submissions.visibility import is_revealed
from maskboard.app.teams.dependencies import OrganizerViewer, PhaseAddress, PhaseAddressDep, PhaseDep
from maskboard.app.web.pages import page_router, redirect_upload
from maskboard.app.web.paths import PHASE
from maskboard.scoring.analysis.attributes import MAX_BYTES as MAX_ATTRIBUTES_BYTES
from maskboard.scoring.analysis.attributes import Attributes

router = page_router()
upload_router = APIRouter(include_in_schema=False)

_SETBACKS_SHOWN = 50
_AFTER_UPLOAD = {
    truths.UploadEffect.SET: "The truth passed its check, and is in place.",
    truths.UploadEffect.SAME_SCORES: "These are the masks that the phase already has, so no score changes.",
    truths.UploadEffect.RESCORING: "The new truth passed its check. Teams see no change until you switch.",
}


@router.get(PHASE + "/settings")
def settings_page(page: PageDep, viewer: OrganizerViewer, phase: PhaseDep) -> Response:
    return page.render(
        "organizing/settings/phase.html",
        viewer=viewer,
        phase=phase,
        revealed=is_revealed(phase),
        has_submissions=has_submissions(page.db, phase),
    )


@router.post(PHASE + "/settings")
def change_phase(page: PageDep, viewer: OrganizerViewer, phase: PhaseDep) -> Response:
    with page.attempt():
        changes = PhaseChanges.from_form(page.form)
        service.change_phase(page.db, viewer.require_user(), phase, changes)
        return page.redirect(f"{phase.path}/settings", "Saved.")
    return settings_page(page, viewer, phase)


@router.post(PHASE + "/pause")
def pause(page: PageDep, viewer: OrganizerViewer, phase: PhaseDep) -> Response:
    service.pause(page.db, viewer.require_user(), phase, True)
    return page.redirect(f"{phase.path}/settings", "Paused. What is in the queue is still scored.")


@router.post(PHASE + "/resume")
def resume(page: PageDep, viewer: OrganizerViewer, phase: PhaseDep) -> Response:
    with page.attempt():
        service.pause(page.db, viewer.require_user(), phase, False)
        return page.redirect(f"{phase.path}/settings", "Resumed.")
    return settings_page(page, viewer, phase)


@router.post(PHASE + "/reveal")
def reveal(page: PageDep, viewer: OrganizerViewer, phase: PhaseDep) -> Response:
    with page.attempt():
        service.reveal(page.db, viewer.require_user(), phase)
        return page.redirect(f"{phase.path}/leaderboard", "Revealed. Everyone can see this board now.")
    return settings_page(page, viewer, phase)


@router.post(PHASE + "/remove")
def remove_phase(page: PageDep, viewer: OrganizerViewer, phase: PhaseDep) -> Response:
    with page.attempt():
        service.remove_phase(page.db, viewer.require_user(), phase)
        return page.redirect(f"{viewer.challenge.path}/tracks", "The phase is removed.")
    return settings_page(page, viewer, phase)


@router.get(PHASE + "/truth")
def truth_page(page: PageDep, viewer: OrganizerViewer, phase: PhaseDep) -> Response:
    rescore, setbacks = rescoring.rescore(page.db, phase), []
    if rescore and phase.pending_truth_id is not None:
        unscored = rescoring.rescore_evaluations(phase, Status.INVALID, Status.FAILED).limit(_SETBACKS_SHOWN)
        setbacks = [rescoring.present(run) for run in page.db.scalars(unscored)]
    return page.render(
        "organizing/settings/truth.html",
        viewer=viewer,
        phase=phase,
        current=views.report(page.db, page.request, phase, phase.truth, "current"),
        pending=views.report(page.db, page.request, phase, phase.pending_truth, "pending"),
        tags=Attributes.from_json(phase.attributes).tags if phase.attributes else [],
        rescore=rescore,
        setbacks=setbacks,
        has_submissions=has_submissions(page.db, phase),
        max_truth_bytes=page.db.settings.max_truth_bytes,
        max_attributes_bytes=MAX_ATTRIBUTES_BYTES,
    )


@upload_router.post(PHASE + "/truth")
async def upload_truth(request: Request, address: PhaseAddressDep) -> Response:
    _, effect = await truths.receive_truth(request, address)
    return redirect_upload(request, _truth_path(address), _AFTER_UPLOAD[effect])


@router.post(PHASE + "/truth/public")
def declare_truth(page: PageDep, viewer: OrganizerViewer, phase: PhaseDep) -> Response:
    with page.attempt():
        truths.declare(page.db, viewer.require_user(), phase, page.parse(TruthChanges))
        return page.redirect(f"{phase.path}/truth", "Saved.")
    return truth_page(page, viewer, phase)


@upload_router.post(PHASE + "/truth/attributes")
async def upload_attributes(request: Request, address: PhaseAddressDep) -> Response:
    await truths.receive_attributes(request, address)
    return redirect_upload(request, _truth_path(address), "The attributes are in place.")


@router.post(PHASE + "/truth/attributes/remove")
def clear_attributes(page: PageDep, viewer: OrganizerViewer, phase: PhaseDep) -> Response:
    truths.set_attributes(page.db, viewer.require_user(), phase, None)
    return page.redirect(f"{phase.path}/truth", "The attributes are removed.")


def _truth_path(address: PhaseAddress) -> str:
    return PHASE.format(**vars(address)) + "/truth"
