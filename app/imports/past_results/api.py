"""The API for past results, and the two uploads that the pages share with it."""

from collections.abc import Callable
from dataclasses import replace

from fastapi import APIRouter, Depends, Request

from maskboard.app.accounts.dependencies import bearer
from maskboard.app.accounts.models import User
from maskboard.app.accounts.uploads import Answer, ReceivedFile, receive_file
from maskboard.app.audit.service import audit
from maskboard.app.challenges.models import Phase
from maskboard.app.imports.past_results import service
from maskboard.app.imports.past_results.schemas import PastResultsForm, PastResultsOut
from maskboard.app.imports.past_results.service import past_submissions
from maskboard.app.kit import files
from maskboard.app.kit.backend import Db
from maskboard.app.kit.database import lock
from maskboard.app.kit.errors import NotFound
from maskboard.app.submissions import views
from maskboard.app.submissions.models import Submission
from maskboard.app.submissions.receiving import as_upload, receive_zip
from maskboard.app.submissions.schemas import Description, SubmissionOut
from maskboard.app.submissions.service import commit_upload, repeated, require_truth
from maskboard.app.teams.dependencies import OrganizerViewer, PhaseAddress, PhaseAddressDep, PhaseDep
from maskboard.app.teams.viewers import Viewer
from maskboard.app.web.pages import parse_form
from maskboard.app.web.paths import PHASE, SubmissionId
from maskboard.app.web.sessions import DbDep, sessions
from maskboard.app.web.uploads import upload_schema
from maskboard.scoring.tables.sheets import MAX_FILE_BYTES


async def receive_results(
    request: Request, address: PhaseAddress, use: Callable[[Db, Phase, Viewer, ReceivedFile], Answer]
) -> Answer:
    def permitted(db: Db, user: User) -> tuple[Phase, Viewer]:
        phase, viewer = address.look_up(db, user)
        viewer.require_organizer()
        return phase, viewer

    return await receive_file(
        request, MAX_FILE_BYTES, permitted, lambda db, user, file: use(db, *permitted(db, user), file)
    )


async def receive_entry_zip(
    request: Request, address: PhaseAddress, public_id: str, key: str | None
) -> SubmissionOut:
    """Take a zip as a submission with an imported entry's name and date, to take its place."""

    def permitted(db: Db, user: User) -> tuple[Submission, Viewer]:
        phase, viewer = address.look_up(db, user)
        viewer.require_organizer()
        if not (entry := db.scalar(past_submissions(phase).where(Submission.public_id == public_id))):
            raise NotFound("This phase has no past result with that id.")
        require_truth(phase)
        return entry, viewer

    def store(db: Db, user: User, file: ReceivedFile) -> SubmissionOut:
        upload, phase = as_upload(file, key), permitted(db, user)[0].phase
        with files.storing(db, "submissions", upload.content) as stored:
            lock(db, phase)
            entry, viewer = permitted(db, user)
            if earlier := repeated(db, phase, entry.team, stored, upload.idempotency_key):
                db.commit()
                return views.present(db, earlier, viewer)
            submission = Submission(
                phase=phase, team=entry.team, user=user, created_at=entry.created_at, is_dated=entry.is_dated
            )
            db.add(submission)
            audit(db, user, phase.challenge, "past_results.zip_added", phase.reference, entry=public_id)
            about = Description.model_validate(entry, from_attributes=True)
            commit_upload(db, submission, stored, replace(upload, about=about))
        return views.present(db, submission, viewer)

    return await receive_zip(
        request, address, sessions(request).backend.settings.max_upload_bytes, permitted, store
    )


router = APIRouter(tags=["Past results"], dependencies=[Depends(bearer)])


@router.post(PHASE + "/past-results", openapi_extra=upload_schema(PastResultsForm))
async def import_past_results(request: Request, address: PhaseAddressDep) -> PastResultsOut:
    """Rank an old leaderboard's CSV among this phase's entries, in place of any earlier import."""

    def use(db: Db, phase: Phase, viewer: Viewer, file: ReceivedFile) -> PastResultsOut:
        form, content = parse_form(PastResultsForm, file.fields), file.content.read()
        if form.dry_run:
            return service.preview(db, phase, content, form)
        return service.import_results(db, viewer.user, phase, content, form)

    return await receive_results(request, address, use)


@router.delete(PHASE + "/past-results", status_code=204)
def undo_past_results(db: DbDep, viewer: OrganizerViewer, phase: PhaseDep) -> None:
    """Undo the last import, which brings back the one before it. Entries that were scored here stay."""
    service.undo(db, viewer.user, phase)


@router.post(PHASE + "/past-results/{id}/zip", status_code=202, openapi_extra=upload_schema(resumable=True))
async def score_past_result(
    request: Request, address: PhaseAddressDep, public_id: SubmissionId
) -> SubmissionOut:
    """Score an imported entry's zip. Once it has a score, it stands in that entry's place."""
    return await receive_entry_zip(request, address, public_id, None)
