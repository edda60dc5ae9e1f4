"""Read an uploaded file, and limit how many one user sends at once."""

from collections import Counter
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from typing import Any

import anyio
from fastapi import Request
from pydantic import BaseModel
from starlette.datastructures import UploadFile

from maskboard.app.kit.errors import RateLimited, TooLarge
from maskboard.app.web.cookies import require_csrf
from maskboard.app.web.middleware import allow_body
from maskboard.app.web.paths import API
from maskboard.scoring.problems.messages import plural

_FIELDS_BYTES = 2**16


@asynccontextmanager
async def read_upload(
    request: Request, max_bytes: int
) -> AsyncIterator[tuple[UploadFile | None, dict[str, str]]]:
    """Yield the `file` part and the text fields. Call it only once the sender is known to be allowed.

    The file has no name on disk, so a crash leaves nothing.
    """
    require_size(least_file_size(request), max_bytes)
    allow_body(request, max_bytes + _FIELDS_BYTES)
    async with request.form(max_files=1, max_fields=100) as form:
        if not request.url.path.startswith(API):
            require_csrf(request, form.get("csrf_token"))
        file = form.get("file")
        if isinstance(file, UploadFile) and (file.size or file.filename):
            require_size(file.size or 0, max_bytes)
        else:
            file = None
        fields = {name: value for name, value in form.items() if isinstance(value, str)}
        request.state.upload_fields = fields  # for the question page, if the upload needs confirming
        yield file, fields


def least_file_size(request: Request) -> int:
    """What the headers tell of the file's size, before the body is read."""
    return max(int(request.headers.get("content-length", 0)) - _FIELDS_BYTES, 0)


def require_size(size: int, max_bytes: int) -> None:
    if size > max_bytes:
        raise TooLarge(f"The file is larger than this server's limit of {max_bytes:,} bytes.")


def upload_schema(fields: type[BaseModel] | None = None, *, resumable: bool = False) -> dict[str, Any]:
    """Describe an upload for `openapi_extra`. FastAPI would read a declared body before authentication."""
    model = fields.model_json_schema() if fields else {"properties": {}}
    # The model's own definitions would have no place in the spec, so each is written where it is used.
    properties = {
        name: model["$defs"][field["$ref"].rpartition("/")[2]] if "$ref" in field else field
        for name, field in model["properties"].items()
    }
    file = {"type": "string", "format": "binary", "contentMediaType": "application/octet-stream"}
    if resumable:
        properties["upload"] = {
            "type": "string",
            "description": "A whole tus upload's id, in place of `file`.",
        }
    required = {} if resumable else {"required": ["file"]}
    schema = {"type": "object", **required, "properties": {"file": file, **properties}}
    return {"requestBody": {"required": True, "content": {"multipart/form-data": {"schema": schema}}}}


class UploadSlots:
    """The uploads that are open in this web process. Only the event loop uses it, so it needs no lock."""

    def __init__(self, per_user: int) -> None:
        self._per_user = per_user
        self._open: Counter[int] = Counter()
        # Threads that write parts to the store. They are apart from the others, so pages never wait for one.
        self.writers = anyio.CapacityLimiter(4)
        # Uploads that start together are checked a few at a time, or they would take every connection.
        self.checks = anyio.Semaphore(2)

    @contextmanager
    def hold(self, user_id: int) -> Iterator[None]:
        if self._open[user_id] >= self._per_user:
            message = f"You are already sending {plural(self._per_user, 'upload')}. Wait until one has ended."
            raise RateLimited(message, code="too_many_uploads", retry_after=5)
        self._open[user_id] += 1
        try:
            yield
        finally:
            self._open -= Counter([user_id])


def upload_slots(request: Request) -> UploadSlots:
    slots: UploadSlots = request.app.state.upload_slots
    return slots
