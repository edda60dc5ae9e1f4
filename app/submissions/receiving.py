"""Take a zip from the API or a form. It is in the request, as `file`, or was sent before it, as `upload`."""

from collections.abc import Callable
from dataclasses import replace
from typing import Annotated, TypeVar

from fastapi import Query, Request

from maskboard.app.accounts.dependencies import identify
from maskboard.app.accounts.models import User
from maskboard.app.accounts.uploads import NamedUpload, ReceivedFile, receive_file
from maskboard.app.challenges.models import Phase
from maskboard.app.kit.backend import Db
from maskboard.app.submissions import answers, editing, resumable, service, views
from maskboard.app.submissions.models import ResumableUpload
from maskboard.app.submissions.schemas import Description, FindingOut, SubmissionOut
from maskboard.app.teams.dependencies import PhaseAddress
from maskboard.app.teams.viewers import Viewer
from maskboard.app.web.pages import parse_form
from maskboard.app.web.paths import API
from maskboard.app.web.questions import confirm
from maskboard.app.web.sessions import sessions
from maskboard.app.web.uploads import least_file_size, require_size

Answer = TypeVar("Answer")
FormKey = Annotated[str, Query(max_length=255)]  # `forms.upload` puts it in the address


async def receive(request: Request, address: PhaseAddress, key: str | None) -> tuple[SubmissionOut, bool]:
    """The submission, and whether it is new."""

    def precheck(db: Db, user: User) -> None:
        service.precheck(db, *address.look_up(db, user), key, least_file_size(request))

    def store(db: Db, user: User, file: ReceivedFile) -> tuple[SubmissionOut, bool]:
        upload = as_upload(file, key)
        phase, viewer = address.look_up(db, user)
        confirm(request, _team_change(viewer, file.fields.get("form_team")))
        submission, is_new = service.accept(db, phase, viewer, upload)
        # The viewer's team may be out of date: a first upload creates it, and a merge replaces it.
        viewer = replace(viewer, team=submission.team)
        if not is_new and request.url.path.startswith(API):  # The form has `editing.keep_text`.
            editing.add_answers(db, viewer, submission, upload.typed_answers)
        shown = views.present(db, submission, viewer)
        shown.notes += _answers_left_out(phase, upload)
        return shown, is_new

    def recall(db: Db, upload_id: str) -> tuple[SubmissionOut, bool] | None:
        phase, viewer = address.look_up(db, identify(db, request))
        if earlier := service.sent_with_key(db, phase, viewer.team, key or upload_id):
            return views.present(db, earlier, viewer), False
        return None

    max_bytes = sessions(request).backend.settings.max_upload_bytes
    return await receive_zip(request, address, max_bytes, precheck, store, recall)


def _team_change(viewer: Viewer, expected_id: str | None) -> list[str]:
    """What to ask a sender who is no longer in the team that their form was opened for."""
    if not expected_id or (viewer.team and str(viewer.team.id) == expected_id):
        return []
    if viewer.team:
        return [f"Your team has changed since you opened this page. This would count for {viewer.team.name}."]
    return [
        "You are no longer in the team that you were in when you opened this page. "
        "This would enter you as a team of one, which you could not leave again."
    ]


def as_upload(file: ReceivedFile, key: str | None = None) -> service.Upload:
    about = parse_form(Description, file.fields)
    typed = answers.in_fields(file.fields)
    return service.Upload(
        file.content, file.name, file.arrived_at, about, key or file.upload_id, file.upload_id, typed
    )


def _answers_left_out(phase: Phase, upload: service.Upload) -> list[FindingOut]:
    _, faults = answers.sort_out(phase, upload.typed_answers)
    return [
        FindingOut(code=answers.NOT_TAKEN, message=f"The upload was taken without {field}. {fault}")
        for field, fault in faults.items()
    ]


async def receive_zip(
    request: Request,
    address: PhaseAddress,
    max_bytes: int,
    precheck: Callable[[Db, User], object],
    store: Callable[[Db, User, ReceivedFile], Answer],
    recall: Callable[[Db, str], Answer | None] | None = None,
) -> Answer:
    """Receive a file, or join a resumable upload. One that `store` refuses stays, for another try.

    A used upload is gone, but its sender may have lost the answer. `recall` finds that by the upload's id.
    """

    def find(db: Db, user: User, upload_id: str) -> ResumableUpload:
        return resumable.get_upload(db, address.look_up(db, user)[0], user, upload_id)

    try:
        return await receive_file(request, max_bytes, precheck, store, joining(find, max_bytes, store))
    except resumable.UploadGone as gone:
        upload_id = gone.public_id
        if recall and (earlier := await sessions(request).run(lambda db: recall(db, upload_id))):
            return earlier
        raise


def joining(
    find: Callable[[Db, User, str], ResumableUpload],
    max_bytes: int,
    store: Callable[[Db, User, ReceivedFile], Answer],
) -> Callable[[Db, User, NamedUpload], Answer]:
    """Make `store` take a resumable upload, which `find` looks up by its id."""

    def store_named(db: Db, user: User, named: NamedUpload) -> Answer:
        upload = find(db, user, named.id)
        require_size(upload.length, max_bytes)
        name = resumable.parse_metadata(upload.raw_metadata).get("filename", "")
        with resumable.assembled(db, upload) as content:
            db.expunge_all()  # that can take minutes, so `store` must read the phase afresh
            file = ReceivedFile(content, name, named.arrived_at, named.fields, upload.public_id)
            answer = store(db, db.get_one(User, user.id), file)
        resumable.end(db, upload)
        return answer

    return store_named
