from fastapi import APIRouter

from maskboard.app.organizing.rescoring import service, views
from maskboard.app.organizing.rescoring.service import Switch
from maskboard.app.organizing.rescoring.views import EvaluationOut, RescoreOut
from maskboard.app.submissions.dependencies import OwnSubmission
from maskboard.app.submissions.models import Status
from maskboard.app.teams.dependencies import OrganizerViewer, PhaseDep
from maskboard.app.web.paging import Items, PagingDep
from maskboard.app.web.paths import PHASE, SUBMISSION
from maskboard.app.web.sessions import DbDep

router = APIRouter(tags=["Rescoring"])
RESCORE = PHASE + "/rescore"


@router.get(RESCORE)
def get_rescore(db: DbDep, _viewer: OrganizerViewer, phase: PhaseDep) -> RescoreOut:
    """The progress of a rescore and, once it is done, how the ranks would change."""
    return views.require_rescore(db, phase)


@router.post(RESCORE)
def start_rescore(db: DbDep, viewer: OrganizerViewer, phase: PhaseDep) -> RescoreOut:
    """Rescore by the installed version of the protocol. 409 if every score is by that version already."""
    service.start_for_version(db, viewer.require_user(), phase)
    return views.require_rescore(db, phase)


@router.get(RESCORE + "/evaluations")
def list_rescore_evaluations(
    db: DbDep, _viewer: OrganizerViewer, phase: PhaseDep, paging: PagingDep, status: Status | None = None
) -> Items[EvaluationOut]:
    """Each submission's run against the new truth."""
    listed = paging.fetch(db, views.rescore_evaluations(phase, *filter(None, [status])))
    return paging.items([views.present(run) for run in listed])


@router.post(RESCORE + "/retry")
def retry_rescore(db: DbDep, viewer: OrganizerViewer, phase: PhaseDep) -> RescoreOut:
    """Queue the runs that failed again."""
    service.retry_failed(db, viewer.require_user(), phase)
    return views.require_rescore(db, phase)


@router.post(RESCORE + "/switch", status_code=204)
def switch_truth(db: DbDep, viewer: OrganizerViewer, phase: PhaseDep, choice: Switch | None = None) -> None:
    """Move the whole board to the new truth at once. 409 while any submission is still being rescored."""
    service.switch(db, viewer.require_user(), phase, choice or Switch())


@router.post(RESCORE + "/discard", status_code=204)
def discard_rescore(db: DbDep, viewer: OrganizerViewer, phase: PhaseDep) -> None:
    """Keep the present truth and scores."""
    service.discard(db, viewer.require_user(), phase)


@router.get(SUBMISSION + "/evaluations")
def list_evaluations(db: DbDep, own: OwnSubmission, paging: PagingDep) -> Items[EvaluationOut]:
    """For organizers: every run of a submission, newest first, with what it takes to reproduce it."""
    submission, viewer = own
    viewer.require_organizer()
    return paging.items([views.present(run) for run in paging.fetch(db, views.evaluations(submission))])
