from fastapi import APIRouter, Depends, Request, Response

from maskboard.app.accounts.dependencies import bearer
from maskboard.app.submissions import views
from maskboard.app.submissions.baselines import service
from maskboard.app.submissions.baselines.service import BaselineListing, NewBaseline, receive
from maskboard.app.submissions.schemas import SubmissionOut
from maskboard.app.teams.dependencies import OrganizerViewer, PhaseAddressDep
from maskboard.app.web.paging import Items, PagingDep
from maskboard.app.web.paths import API, CHALLENGE, PHASE, SubmissionId
from maskboard.app.web.sessions import DbDep
from maskboard.app.web.uploads import upload_schema
from maskboard.app.web.urls import origin

router = APIRouter(tags=["Baselines"])

_UPLOAD = upload_schema(NewBaseline, resumable=True)
_UPLOAD["requestBody"]["content"]["multipart/form-data"]["schema"]["required"] = ["file", "name"]


@router.get(CHALLENGE + "/baselines")
def list_baselines(db: DbDep, viewer: OrganizerViewer, paging: PagingDep) -> Items[SubmissionOut]:
    """Every baseline upload, newest first. `team` is the baseline's name."""
    return paging.items(views.present_all(db, paging.fetch(db, service.baselines(viewer.challenge)), viewer))


@router.post(PHASE + "/baselines", status_code=202, openapi_extra=_UPLOAD, dependencies=[Depends(bearer)])
async def add_baseline(request: Request, response: Response, address: PhaseAddressDep) -> SubmissionOut:
    """Upload a baseline's zip of masks, whatever the phase's window and limits. It takes no rank."""
    submission = await receive(request, address)
    response.headers["Location"] = f"{origin(request)}{API}/submissions/{submission.id}"
    return submission


@router.patch(CHALLENGE + "/baselines/{id}")
def set_baseline_listing(
    db: DbDep, viewer: OrganizerViewer, public_id: SubmissionId, listing: BaselineListing
) -> SubmissionOut:
    """Take a baseline off its phase's leaderboard, or make this upload the one that stands there."""
    return views.present(db, service.set_listed(db, viewer, public_id, listing.listed), viewer)
