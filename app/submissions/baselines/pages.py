from fastapi import APIRouter, Request, Response

from maskboard.app.accounts.dependencies import PageDep
from maskboard.app.submissions import views
from maskboard.app.submissions.baselines import service
from maskboard.app.submissions.baselines.service import BaselineListing, receive
from maskboard.app.submissions.receiving import FormKey
from maskboard.app.teams.dependencies import OrganizerViewer, PhaseAddressDep
from maskboard.app.web.pages import page_router, redirect_upload
from maskboard.app.web.paging import PagingDep
from maskboard.app.web.paths import CHALLENGE, PHASE, SubmissionId

router = page_router()
upload_router = APIRouter(include_in_schema=False)  # reads its own body, and checks the CSRF token there


@router.get(CHALLENGE + "/baselines")
def baselines_page(page: PageDep, viewer: OrganizerViewer, paging: PagingDep, to: str = "") -> Response:
    phases = service.eligible_phases(viewer.challenge)
    uploads = paging.fetch(page.db, service.baselines(viewer.challenge))
    return page.render(
        "submissions/baselines/baselines.html",
        viewer=viewer,
        baselines=views.present_all(page.db, uploads, viewer),
        on_boards=service.on_boards(page.db, viewer.challenge),
        phases=phases,
        target=next((phase for phase in phases if phase.reference == to), phases[0] if phases else None),
        settings=page.db.settings,
        paging=paging,
    )


@upload_router.post(PHASE + "/baselines")
async def upload_baseline(request: Request, address: PhaseAddressDep, form_key: FormKey = "") -> Response:
    submission = await receive(request, address, form_key or None)
    return redirect_upload(request, f"/submissions/{submission.id}")


@router.post(CHALLENGE + "/baselines/{id}")
def set_listing(page: PageDep, viewer: OrganizerViewer, public_id: SubmissionId) -> Response:
    listed = page.parse(BaselineListing).listed
    service.set_listed(page.db, viewer, public_id, listed)
    message = "This upload now stands for the baseline." if listed else "The baseline is off the board."
    return page.redirect(f"{viewer.challenge.path}/baselines", message)
