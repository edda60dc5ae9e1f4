from fastapi import APIRouter, Depends, Request

from maskboard.app.accounts.dependencies import bearer
from maskboard.app.accounts.uploads import ReceivedFile
from maskboard.app.challenges.models import Phase
from maskboard.app.imports.past_results import service, uploads
from maskboard.app.imports.past_results.schemas import PastResultsForm, PastResultsOut
from maskboard.app.kit.backend import Db
from maskboard.app.submissions.schemas import SubmissionOut
from maskboard.app.teams.dependencies import OrganizerViewer, PhaseAddressDep, PhaseDep
from maskboard.app.teams.viewers import Viewer
from maskboard.app.web.pages import parse_form
from maskboard.app.web.paths import PHASE, SubmissionId
from maskboard.app.web.sessions import DbDep
from maskboard.app.web.uploads import upload_schema

router = APIRouter(tags=["Past results"], dependencies=[Depends(bearer)])


@router.post(PHASE + "/past-results", openapi_extra=upload_schema(PastResultsForm))
async def import_past_results(request: Request, address: PhaseAddressDep) -> PastResultsOut:
    """Rank an old leaderboard's CSV among this phase's entries, in place of any earlier import."""

    def use(db: Db, phase: Phase, viewer: Viewer, file: ReceivedFile) -> PastResultsOut:
        form, content = parse_form(PastResultsForm, file.fields), file.content.read()
        if form.dry_run:
            return service.preview(db, phase, content, form)
        return service.import_results(db, viewer.user, phase, content, form)

    return await uploads.receive_results(request, address, use)


@router.delete(PHASE + "/past-results", status_code=204)
def undo_past_results(db: DbDep, viewer: OrganizerViewer, phase: PhaseDep) -> None:
    """Undo the last import, which brings back the one before it. Entries that were scored here stay."""
    service.undo(db, viewer.user, phase)


@router.post(PHASE + "/past-results/{id}/zip", status_code=202, openapi_extra=upload_schema(resumable=True))
async def score_past_result(
    request: Request, address: PhaseAddressDep, public_id: SubmissionId
) -> SubmissionOut:
    """Score an imported entry's zip. Once it has a score, it stands in that entry's place."""
    return await uploads.receive_entry_zip(request, address, public_id, None)
