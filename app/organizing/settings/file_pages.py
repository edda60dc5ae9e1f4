"""A challenge file in the browser: download one, import one, or preview and apply one."""

from base64 import urlsafe_b64encode

from fastapi import APIRouter, Request, Response
from pydantic import Base64UrlBytes

from maskboard.app.accounts.dependencies import identify, require_user
from maskboard.app.kit.backend import Db
from maskboard.app.kit.text import Input
from maskboard.app.organizing.changes import reviewing
from maskboard.app.organizing.preview import Preview
from maskboard.app.organizing.settings import importing
from maskboard.app.organizing.settings.api import file_response
from maskboard.app.organizing.settings.pages import settings_page
from maskboard.app.organizing.settings.schemas import ImportOut
from maskboard.app.teams.dependencies import OrganizerViewer
from maskboard.app.teams.viewers import Viewer, organizer_of
from maskboard.app.web.pages import Page, checked_form, page_router, redirect_upload
from maskboard.app.web.paths import CHALLENGE
from maskboard.app.web.questions import Question
from maskboard.app.web.sessions import sessions

router = page_router()
upload_router = APIRouter(include_in_schema=False)


class PreviewedFile(Input):
    """The file as the preview's form carries it, so that the server keeps nothing meanwhile."""

    content: Base64UrlBytes = b""


@router.get(CHALLENGE + "/file")
def download_file(viewer: OrganizerViewer) -> Response:
    return file_response(viewer.challenge)


@upload_router.post("/challenge-files")
async def import_challenge(request: Request) -> Response:
    return _after_import(request, await importing.receive_new(request), "Created as a draft.")


@upload_router.post(CHALLENGE + "/file")
async def apply_file(request: Request, challenge: str) -> Response:
    """Take a challenge file and preview it, or take the answer to that preview."""

    def preview(db: Db, viewer: Viewer, content: bytes) -> Response:
        return _apply(Page(request, db, {"content": urlsafe_b64encode(content).decode()}), viewer)

    def answer(db: Db) -> Response:
        viewer = organizer_of(db, require_user(identify(db, request)), challenge)
        return _apply(Page(request, db, form), viewer)

    if request.headers.get("content-type", "").startswith("multipart/"):
        return await importing.receive_for(request, challenge, preview)
    form = await checked_form(request)
    return await sessions(request).run(answer, slow=True)


def _apply(page: Page, viewer: Viewer) -> Response:
    message = "The challenge already matches the file."

    def review(preview: Preview) -> None:
        nonlocal message
        if preview.changes or preview.consequences:
            page.ask(Question("Apply this file?", "Apply the file", preview.consequences, preview.changes))
            message = "The file is applied."

    with page.attempt(), reviewing(page.db, review):
        content = page.parse(PreviewedFile).content
        outcome = importing.import_into(page.db, viewer, content)
        return _after_import(page.request, outcome, message)
    if page.error:
        page.error.fields.clear()  # they name the file's keys, not the fields on the page
    return settings_page(page, viewer)


def _after_import(request: Request, outcome: ImportOut, message: str) -> Response:
    if outcome.needs_truth:
        message += f" Phases that still need a truth: {len(outcome.needs_truth)}, listed below."
    if outcome.notes:
        more = f" ({len(outcome.notes) - 1} more like this)" if outcome.notes[1:] else ""
        message += f" {outcome.notes[0]}{more}"
    return redirect_upload(request, f"/challenges/{outcome.challenge.slug}/settings", message)
