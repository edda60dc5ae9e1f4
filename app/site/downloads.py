"""The list of a challenge's hosted files, and each as a download."""

from fastapi import APIRouter, Request, Response

from maskboard.app.challenges.access import get_file
from maskboard.app.challenges.downloads.models import Audience
from maskboard.app.challenges.schemas import FileOut
from maskboard.app.teams.admission import require_participant
from maskboard.app.teams.dependencies import AnyViewer
from maskboard.app.web.pages import page_router
from maskboard.app.web.paging import Items
from maskboard.app.web.paths import CHALLENGE
from maskboard.app.web.ranges import download_in_ranges
from maskboard.app.web.sessions import DbDep

api_router = APIRouter(tags=["Challenges"])
pages_router = page_router()
FILE = CHALLENGE + "/files/{name}"


@api_router.get(CHALLENGE + "/files")
def list_files(viewer: AnyViewer) -> Items[FileOut]:
    """The files that the challenge hosts, including those that you may not download."""
    return Items(items=[FileOut.of(viewer.challenge, hosted) for hosted in viewer.challenge.files], next=None)


@api_router.get(FILE, response_class=Response, responses={200: {"content": {"application/octet-stream": {}}}})
@pages_router.get(FILE)
def download_file(request: Request, db: DbDep, viewer: AnyViewer, name: str) -> Response:
    """A hosted file, or one `Range` of it. Its `ETag` is its SHA-256."""
    hosted = get_file(viewer.challenge, name)
    if hosted.audience == Audience.PARTICIPANTS and not viewer.is_organizer:
        require_participant(db, viewer.challenge, viewer.require_user(), viewer.team)
    return download_in_ranges(db, hosted.file, hosted.name, request.headers)
