"""The organizers' page of a phase's truth, with its rescore and a submission's evaluations."""

from fastapi import APIRouter, Request, Response

from maskboard.app.accounts.dependencies import PageDep
from maskboard.app.organizing.changes import has_submissions
from maskboard.app.organizing.rescoring import service as rescoring
from maskboard.app.organizing.rescoring import views as rescores
from maskboard.app.organizing.rescoring.service import Switch
from maskboard.app.organizing.settings import truths, views
from maskboard.app.organizing.settings.schemas import TruthChanges
from maskboard.app.submissions.dependencies import OwnSubmission
from maskboard.app.submissions.models import Status
from maskboard.app.teams.dependencies import OrganizerViewer, PhaseAddress, PhaseAddressDep, PhaseDep
from maskboard.app.web.pages import page_router, redirect_upload
from maskboard.app.web.paging import PagingDep
from maskboard.app.web.paths import PHASE, SUBMISSION
from maskboard.scoring.analysis.attributes import MAX_BYTES as MAX_ATTRIBUTES_BYTES
from maskboard.scoring.analysis.attributes import Attributes

router = page_router()
RESCORE = PHASE + "/rescore"
upload_router = APIRouter(include_in_schema=False)
_SETBACKS_SHOWN = 50
_AFTER_UPLOAD = {
    truths.UploadEffect.SET: "The truth passed its check, and is in place.",
    truths.UploadEffect.SAME_SCORES: "These are the masks that the phase already has, so no score changes.",
    truths.UploadEffect.RESCORING: "The new truth passed its check. Teams see no change until you switch.",
}


@router.get(PHASE + "/truth")
def truth_page(page: PageDep, viewer: OrganizerViewer, phase: PhaseDep) -> Response:
    rescore, setbacks = rescores.rescore(page.db, phase), []
    if rescore and phase.pending_truth_id is not None:
        unscored = rescores.rescore_evaluations(phase, Status.INVALID, Status.FAILED).limit(_SETBACKS_SHOWN)
        setbacks = [rescores.present(run) for run in page.db.scalars(unscored)]
    new_truth = None if phase.pending_truth is phase.truth else phase.pending_truth
    return page.render(
        "organizing/settings/truth.html",
        viewer=viewer,
        phase=phase,
        current=views.report(page.db, page.request, phase, phase.truth, "current"),
        pending=views.report(page.db, page.request, phase, new_truth, "pending"),
        tags=Attributes.from_json(phase.attributes).tags if phase.attributes else [],
        rescore=rescore,
        setbacks=setbacks,
        other_version=rescoring.version_notice(page.db, phase),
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


@router.get(RESCORE)
def rescore_page(page: PageDep, _viewer: OrganizerViewer, phase: PhaseDep) -> Response:
    return page.redirect(f"{phase.path}/truth")


@router.post(RESCORE)
def start(page: PageDep, viewer: OrganizerViewer, phase: PhaseDep) -> Response:
    with page.attempt():
        rescoring.start_for_version(page.db, viewer.require_user(), phase)
        return page.redirect(f"{phase.path}/truth")
    return truth_page(page, viewer, phase)


@router.post(RESCORE + "/retry")
def retry(page: PageDep, viewer: OrganizerViewer, phase: PhaseDep) -> Response:
    with page.attempt():
        rescoring.retry_failed(page.db, viewer.require_user(), phase)
        return page.redirect(f"{phase.path}/truth")
    return truth_page(page, viewer, phase)


@router.post(RESCORE + "/switch")
def switch(page: PageDep, viewer: OrganizerViewer, phase: PhaseDep) -> Response:
    with page.attempt():
        new = "version" if phase.pending_truth is phase.truth else "truth"
        rescoring.switch(page.db, viewer.require_user(), phase, page.parse(Switch))
        return page.redirect(f"{phase.path}/leaderboard", f"Switched. Every score is by the new {new} now.")
    return truth_page(page, viewer, phase)


@router.post(RESCORE + "/discard")
def discard(page: PageDep, viewer: OrganizerViewer, phase: PhaseDep) -> Response:
    with page.attempt():
        rescoring.discard(page.db, viewer.require_user(), phase)
        return page.redirect(f"{phase.path}/truth", "Discarded. No score changed.")
    return truth_page(page, viewer, phase)


@router.get(SUBMISSION + "/evaluations")
def evaluations_page(page: PageDep, own: OwnSubmission, paging: PagingDep) -> Response:
    submission, viewer = own
    viewer.require_organizer()
    return page.render(
        "organizing/rescoring/evaluations.html",
        viewer=viewer,
        phase=submission.phase,
        submission=submission,
        evaluations=[
            rescores.present(run) for run in paging.fetch(page.db, rescores.evaluations(submission))
        ],
        paging=paging,
    )


def _truth_path(address: PhaseAddress) -> str:
    return PHASE.format(**vars(address)) + "/truth"
