"""The one way in for an uploaded file: check the sender, read the body, then store it."""

from collections.abc import Callable
from contextlib import AsyncExitStack
from dataclasses import dataclass
from datetime import datetime
from typing import IO, TypeVar

from fastapi import Request

from maskboard.app.accounts.dependencies import identify, require_user
from maskboard.app.accounts.models import User
from maskboard.app.kit.backend import Db
from maskboard.app.kit.database import utcnow
from maskboard.app.kit.errors import InvalidInput
from maskboard.app.web.sessions import sessions
from maskboard.app.web.uploads import read_upload, upload_slots

Answer = TypeVar("Answer")


@dataclass(frozen=True)
class ReceivedFile:
    content: IO[bytes]
    name: str
    arrived_at: datetime  # when the request's last byte came, which is what a deadline is compared with
    fields: dict[str, str]  # the form's text fields
    upload_id: str | None = None  # of the resumable upload that it was sent as


@dataclass(frozen=True)
class NamedUpload:
    """A form that names a resumable upload, in place of a file."""

    id: str
    arrived_at: datetime
    fields: dict[str, str]


async def receive_file(
    request: Request,
    max_bytes: int,
    precheck: Callable[[Db, User], object],
    store: Callable[[Db, User, ReceivedFile], Answer],
    store_named: Callable[[Db, User, NamedUpload], Answer] | None = None,
) -> Answer:
    """Receive a file and hand it to `store`. Raise from `precheck` to refuse it before the body is read.

    No database connection is held while the body arrives. That can take minutes, so `store` must
    check the user's rights again.
    """
    pool = sessions(request)

    def sender(db: Db) -> User:
        return require_user(identify(db, request))

    def admit(db: Db) -> int:
        precheck(db, user := sender(db))
        return user.id

    slots = upload_slots(request)
    async with slots.checks:
        user_id = await pool.run(admit)
    async with AsyncExitStack() as stack:
        with slots.hold(user_id):
            file, fields = await stack.enter_async_context(read_upload(request, max_bytes))
        if store_named and fields.get("upload"):
            if file is not None:
                raise InvalidInput.at("upload", "Send `file` or `upload`, not both.")
            named = NamedUpload(fields["upload"], utcnow(), fields)
            return await pool.run(lambda db: store_named(db, sender(db), named), slow=True)
        if file is None:
            raise InvalidInput.at("file", "Attach the file as multipart form data, in a part named `file`.")
        received = ReceivedFile(file.file, file.filename or "", utcnow(), fields)
        return await pool.run(lambda db: store(db, sender(db), received), slow=True)
