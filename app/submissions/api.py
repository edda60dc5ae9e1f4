import hashlib
import time
from dataclasses import replace
from typing import Annotated

from fastapi import APIRouter, Depends, Header, Query, Request, Response
from fastapi.responses import StreamingResponse

from maskboard.app.accounts.dependencies import bearer, identify, require_user
from maskboard.app.kit.backend import Db
from maskboard.app.submissions import editing, service, views
from maskboard.app.submissions.dependencies import AskedPart, OwnSubmission, SubmissionFilterDep
from maskboard.app.submissions.downloads import download
from maskboard.app.submissions.receiving import receive
from maskboard.app.submissions.schemas import Description, Edit, QuotaOut, SubmissionOut
from maskboard.app.submissions.watching import seconds_between_polls
from maskboard.app.teams.dependencies import KnownViewer, PhaseAddressDep, PhaseDep
from maskboard.app.web.paging import Items, PagingDep
from maskboard.app.web.paths import API, PHASE, SUBMISSION, SubmissionId
from maskboard.app.web.sessions import DbDep, sessions
from maskboard.app.web.uploads import upload_schema
from maskboard.app.web.urls import origin

router = APIRouter(tags=["Submissions"])
MAX_WAIT_SECONDS = 60


@router.post(
    PHASE + "/submissions",
    status_code=202,
    responses={200: {"model": SubmissionOut, "description": "This upload was received before."}},
    openapi_extra=upload_schema(Description, resumable=True),
    dependencies=[Depends(bearer)],
)
async def submit(
    request: Request,
    response: Response,
    address: PhaseAddressDep,
    idempotency_key: Annotated[str | None, Header(max_length=255, pattern=r"^[ -~]*$")] = None,
) -> SubmissionOut:
    """Upload a zip of masks. Sending the same bytes or the same `Idempotency-Key` again uses no attempt.

    Answer each of the phase's `questions` in a field named `answer.KEY`. An answer that is missing or does
    not fit never refuses the upload: see `missing_answers`, and the `notes` with the code `answer_not_taken`.
    """
    submission, is_new = await receive(request, address, idempotency_key or None)
    response.status_code = 202 if is_new else 200
    response.headers["Location"] = f"{origin(request)}{API}/submissions/{submission.id}"
    return submission


@router.get(PHASE + "/submissions")
def list_submissions(
    db: DbDep, viewer: KnownViewer, phase: PhaseDep, paging: PagingDep, wanted: SubmissionFilterDep
) -> Items[SubmissionOut]:
    """Your team's submissions, newest first, without their per-object scores. Organizers get everyone's."""
    listed = paging.fetch(db, wanted.narrow(db, viewer, views.history(phase, viewer)))
    return paging.items(views.present_all(db, listed, viewer))


@router.get(PHASE + "/quota")
def get_quota(db: DbDep, viewer: KnownViewer, phase: PhaseDep) -> QuotaOut:
    """Your team's attempts in this phase."""
    return views.present_quota(db, phase, viewer)


@router.get(
    SUBMISSION,
    response_model=SubmissionOut,
    responses={304: {"description": "It still matches `If-None-Match`."}},
    dependencies=[Depends(bearer)],
)
async def get_submission(
    request: Request,
    public_id: SubmissionId,
    wait: Annotated[float, Query(ge=0, allow_inf_nan=False)] = 0,
    if_none_match: Annotated[str | None, Header()] = None,
    part: AskedPart = None,
) -> Response:
    """A submission's state and scores.

    With `wait`, the answer is held for up to that many seconds (at most 60): until the submission is
    final or, if you sent `If-None-Match`, until it changes.
    """

    def look(db: Db) -> SubmissionOut:
        found, viewer = views.get_submission(db, require_user(identify(db, request)), public_id)
        return views.present(db, found, replace(viewer, part=part))

    deadline = time.monotonic() + min(wait, MAX_WAIT_SECONDS)
    known = {tag.strip().removeprefix("W/") for tag in (if_none_match or "").split(",")} - {""}
    while True:
        submission = await sessions(request).poll(look)
        body = submission.model_dump_json()
        etag = f'"{hashlib.sha256(body.encode()).hexdigest()[:24]}"'
        left = deadline - time.monotonic()
        if submission.status.is_final or left <= 0 or (known and etag not in known):
            break
        progress = submission.progress if known else None
        await request.app.state.watcher.changed(public_id, submission.status, progress, left)
    headers = {"ETag": etag}
    if not submission.status.is_final:
        headers["Retry-After"] = str(seconds_between_polls(submission.queue_position))
    if etag in known:
        return Response(status_code=304, headers=headers)
    return Response(body, headers=headers, media_type="application/json")


@router.post(SUBMISSION + "/cancel")
def cancel_submission(db: DbDep, own: OwnSubmission) -> SubmissionOut:
    """Withdraw a queued submission. 409 once it has started.

    Its attempt is given back, unless it had a score before a rescore. `counts` says which.
    """
    submission, viewer = own
    service.cancel(db, viewer.require_user(), submission)
    return views.present(db, submission, viewer)


@router.patch(SUBMISSION)
def edit_submission(db: DbDep, own: OwnSubmission, wanted: Edit) -> SubmissionOut:
    """Describe a submission, answer its questions, keep it off the board, or make it the team's entry."""
    submission, viewer = own
    editing.edit(db, viewer, submission, wanted)
    return views.present(db, submission, viewer)


@router.get(
    SUBMISSION + "/file",
    response_class=StreamingResponse,
    responses={200: {"content": {"application/zip": {}}}},
)
def download_submission(db: DbDep, own: OwnSubmission) -> StreamingResponse:
    """The zip, as it was uploaded."""
    return download(db, own[0])
