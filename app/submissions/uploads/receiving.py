"""Take a zip that is either in the request, as `file`, or was sent before it, as `upload`."""

from collections.abc import Callable
from typing import TypeVar

from fastapi import Request

from maskboard.app.accounts.models import User
from maskboard.app.accounts.uploads import NamedUpload, ReceivedFile, receive_file
from maskboard.app.kit.backend import Db
from maskboard.app.submissions.uploads import service
from maskboard.app.submissions.uploads.metadata import parse_metadata
from maskboard.app.teams.dependencies import PhaseAddress
from maskboard.app.web.sessions import sessions
from maskboard.app.web.uploads import require_size

Answer = TypeVar("Answer")


async def receive_zip(
    request: Request,
    address: PhaseAddress,
    max_bytes: int,
    precheck: Callable[[Db, User], object],
    store: Callable[[Db, User, ReceivedFile], Answer],
    recall: Callable[[Db, str], Answer | None] | None = None,
) -> Answer:
    """Like `receive_file`. An upload that `store` refuses stays, so a mistyped field can be corrected.

    A used upload is gone, but its sender may have lost the answer. `recall` finds that by the upload's id.
    """

    def store_named(db: Db, user: User, named: NamedUpload) -> Answer:
        phase, _ = address.look_up(db, user)
        upload = service.get_upload(db, phase, user, named.id)
        require_size(upload.length, max_bytes)
        name = parse_metadata(upload.raw_metadata).get("filename", "")
        with service.assembled(db, upload) as content:
            db.expunge_all()  # that can take minutes, so `store` must read the phase afresh
            file = ReceivedFile(content, name, named.arrived_at, named.fields, upload.public_id)
            answer = store(db, db.get_one(User, user.id), file)
        service.end(db, upload)
        return answer

    try:
        return await receive_file(request, max_bytes, precheck, store, store_named)
    except service.UploadGone as gone:
        upload_id = gone.public_id
        if recall and (earlier := await sessions(request).run(lambda db: recall(db, upload_id))):
            return earlier
        raise
