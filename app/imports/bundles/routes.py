"""Converting a bundle in the browser and by REST."""

from fastapi import APIRouter, Depends, Request, Response

from maskboard.app.accounts.dependencies import PageDep, bearer
from maskboard.app.imports.bundles import drafts
from maskboard.app.teams.dependencies import OrganizerViewer
from maskboard.app.web.pages import page_router, redirect_upload
from maskboard.app.web.paths import CHALLENGE
from maskboard.app.web.uploads import upload_schema

api_router = APIRouter(tags=["Organizing"], dependencies=[Depends(bearer)])
pages_router = page_router()
upload_router = APIRouter(include_in_schema=False)


@api_router.post("/challenge-bundles", status_code=201, openapi_extra=upload_schema(drafts.BundleOptions))
async def convert_bundle(request: Request) -> drafts.ConversionOut:
    """Make a draft from a CodaLab or Codabench bundle, and say what was carried over and what was not."""
    return await drafts.receive_bundle(request)


@upload_router.post("/challenge-bundles")
async def send_bundle(request: Request) -> Response:
    slug = (await drafts.receive_bundle(request)).challenge.slug
    return redirect_upload(request, f"/challenges/{slug}/conversion", "Created as a draft.")


@pages_router.get(CHALLENGE + "/conversion")
def report_page(page: PageDep, viewer: OrganizerViewer) -> Response:
    report = drafts.report_of(page.db, viewer.challenge)
    return page.render("imports/bundles/conversion.html", viewer=viewer, report=report)
