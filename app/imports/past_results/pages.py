"""Importing past results in the browser: send the file, settle its preview, and confirm."""

import hashlib
from base64 import urlsafe_b64encode

from fastapi import APIRouter, Request, Response
from pydantic import Base64UrlBytes

from maskboard.app.accounts.dependencies import PageDep
from maskboard.app.accounts.uploads import ReceivedFile
from maskboard.app.challenges.models import Phase
from maskboard.app.imports.past_results import api as uploads
from maskboard.app.imports.past_results import service
from maskboard.app.imports.past_results.headings import FIELDS
from maskboard.app.imports.past_results.reading import find_columns
from maskboard.app.imports.past_results.schemas import PastResultsOut, ReadingChoices
from maskboard.app.kit.backend import Db
from maskboard.app.kit.text import Input
from maskboard.app.submissions.models import Submission
from maskboard.app.submissions.receiving import FormKey
from maskboard.app.teams.dependencies import OrganizerViewer, PhaseAddressDep, PhaseDep
from maskboard.app.teams.viewers import Viewer
from maskboard.app.web.pages import Page, page_router, redirect_upload
from maskboard.app.web.paging import PagingDep
from maskboard.app.web.paths import PHASE, SubmissionId
from maskboard.scoring.tables.sheets import MAX_FILE_BYTES

router = page_router()
upload_router = APIRouter(include_in_schema=False)


class CarriedResults(ReadingChoices):
    """The file and choices as the preview's form carries them, so the server keeps nothing."""

    content: Base64UrlBytes = b""
    confirmed: str = ""  # the fingerprint of the preview that the organizer saw


class ShownImport(Input):
    import_id: int


@router.get(PHASE + "/past-results")
def past_results_page(page: PageDep, viewer: OrganizerViewer, phase: PhaseDep, paging: PagingDep) -> Response:
    standing = service.past_submissions(phase).where(Submission.listed, Submission.rank_score.is_not(None))
    return page.render(
        "imports/past_results/past_results.html",
        viewer=viewer,
        phase=phase,
        imports=service.imports(page.db, phase),
        entries=paging.fetch(page.db, standing.order_by(Submission.rank_score.desc(), Submission.id)),
        paging=paging,
        max_file_bytes=MAX_FILE_BYTES,
    )


@upload_router.post(PHASE + "/past-results")
async def send_file(request: Request, address: PhaseAddressDep) -> Response:
    def use(db: Db, phase: Phase, viewer: Viewer, file: ReceivedFile) -> Response:
        form = {"content": urlsafe_b64encode(file.content.read()).decode()}
        return preview_page(Page(request, db, form), viewer, phase)

    return await uploads.receive_results(request, address, use)


@router.post(PHASE + "/past-results/preview")
def preview_page(page: PageDep, viewer: OrganizerViewer, phase: PhaseDep) -> Response:
    """Preview the file, and import it once the organizer confirms that very preview."""
    matched: dict[str, str] = {}
    read = None
    with page.attempt():
        sent = page.parse(CarriedResults)
        matched = find_columns(phase, sent.content, sent)[1]
        sent.columns = {
            heading: page.form.get(f"column-{n}", matched[heading]) for n, heading in enumerate(matched)
        }
        read = service.preview(page.db, phase, sent.content, sent)
        if sent.confirmed == _fingerprint(read):
            service.import_results(page.db, viewer.user, phase, sent.content, sent)
            return page.redirect(f"{phase.path}/past-results", f"Entries imported: {len(read.entries)}.")
    targets = [column.name for column in phase.protocol.columns] + list(FIELDS)
    return page.render(
        "imports/past_results/preview.html",
        viewer=viewer,
        phase=phase,
        matched=matched,
        targets={"": "Leave out"} | {target: target for target in targets},
        read=read,
        fingerprint=read and _fingerprint(read),
        max_file_bytes=MAX_FILE_BYTES,
    )


@router.post(PHASE + "/past-results/undo")
def undo(page: PageDep, viewer: OrganizerViewer, phase: PhaseDep, paging: PagingDep) -> Response:
    with page.attempt():
        restored = service.undo(page.db, viewer.user, phase, page.parse(ShownImport).import_id)
        message = "The import before it is back." if restored else "The imported results are removed."
        return page.redirect(f"{phase.path}/past-results", message)
    return past_results_page(page, viewer, phase, paging)


@upload_router.post(PHASE + "/past-results/{id}/zip")
async def send_zip(
    request: Request, address: PhaseAddressDep, public_id: SubmissionId, form_key: FormKey = ""
) -> Response:
    submission = await uploads.receive_entry_zip(request, address, public_id, form_key or None)
    return redirect_upload(request, f"/submissions/{submission.id}")


def _fingerprint(read: PastResultsOut) -> str:
    return hashlib.sha256(read.model_dump_json(include={"entries"}).encode()).hexdigest()
