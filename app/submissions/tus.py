"""tus 1.0, with creation, termination and expiration: https://tus.io/protocols/resumable-upload.

The routes are served twice: under /api/v1 for a token, and beside the pages for a session and its CSRF token.
"""

import io
from collections.abc import Callable, Coroutine
from datetime import datetime
from email.utils import format_datetime
from tempfile import SpooledTemporaryFile
from typing import IO, Annotated, Any, BinaryIO, Self, cast

import anyio
from fastapi import APIRouter, Depends, Path, Request, Response
from fastapi.routing import APIRoute
from pydantic import BaseModel, Field
from starlette.datastructures import UploadFile
from starlette.requests import ClientDisconnect

from maskboard.app.accounts.dependencies import bearer, identify, require_user
from maskboard.app.accounts.models import User
from maskboard.app.kit import files
from maskboard.app.kit.backend import Db
from maskboard.app.kit.database import lock
from maskboard.app.kit.errors import AppError
from maskboard.app.kit.stores import CHUNK
from maskboard.app.submissions import resumable, service, storage
from maskboard.app.submissions.models import ResumableUpload
from maskboard.app.teams.dependencies import AnyViewer, KnownViewer, PhaseAddress, PhaseAddressDep, PhaseDep
from maskboard.app.teams.viewers import Viewer
from maskboard.app.web.cookies import require_csrf
from maskboard.app.web.middleware import SilentBody, allow_body
from maskboard.app.web.paging import Items, PagingDep
from maskboard.app.web.paths import API, PHASE
from maskboard.app.web.problems import error_response
from maskboard.app.web.sessions import DbDep, sessions
from maskboard.app.web.uploads import require_size, upload_slots
from maskboard.app.web.urls import origin

VERSION = "1.0.0"
BYTES = "application/offset+octet-stream"
PART_BYTES = 8 * 2**20  # the most that a killed web process loses of one upload
UPLOADS = PHASE + "/uploads"
UPLOAD = UPLOADS + "/{upload}"
UploadId = Annotated[str, Path(alias="upload")]


class ResumableUploadOut(BaseModel):
    id: str
    length: int
    offset: int = Field(description="How many bytes the server has.")
    metadata: dict[str, str] = Field(description="`Upload-Metadata`, decoded.")
    expires_at: datetime

    @classmethod
    def of(cls, upload: ResumableUpload) -> Self:
        return cls(
            id=upload.public_id,
            length=upload.length,
            offset=upload.received,
            metadata=resumable.parse_metadata(upload.raw_metadata),
            expires_at=upload.expires_at,
        )


class UnsupportedVersion(AppError):
    status, code = 412, "unsupported_version"


class UnsupportedMediaType(AppError):
    status, code = 415, "unsupported_media_type"


class TusRoute(APIRoute):
    """Every answer names the version, and so does every refusal."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def handle_with_version(request: Request) -> Response:
            try:
                response = await handle(request)
            except Exception as error:
                response = error_response(request, error)
            response.headers.update({"Tus-Resumable": VERSION, "Tus-Version": VERSION})
            return response

        return handle_with_version


router = APIRouter(tags=["Resumable uploads"], route_class=TusRoute, dependencies=[Depends(bearer)])


@router.options(UPLOADS, status_code=204)
def describe_uploads(db: DbDep, viewer: AnyViewer, _phase: PhaseDep) -> Response:
    """What this server's tus offers: `Tus-Version`, `Tus-Extension` and `Tus-Max-Size`."""
    offer = {"Tus-Extension": "creation,termination,expiration", "Tus-Max-Size": str(_largest(db, viewer))}
    return Response(status_code=204, headers=offer)


@router.get(UPLOADS)
def list_uploads(
    db: DbDep, viewer: KnownViewer, phase: PhaseDep, paging: PagingDep
) -> Items[ResumableUploadOut]:
    """Your own uploads that are not yet used, oldest first. This route is not part of tus."""
    own = paging.fetch(db, resumable.uploads_of(phase, viewer.require_user()))
    return paging.items([ResumableUploadOut.of(upload) for upload in own])


@router.post(UPLOADS, status_code=201)
def begin_upload(
    db: DbDep, request: Request, response: Response, address: PhaseAddressDep
) -> ResumableUploadOut:
    """Begin an upload of `Upload-Length` bytes, at `Location`. Once whole, it is a form's `upload`."""
    user = _sender(db, request)
    phase, viewer = address.look_up(db, user)
    length = _number(request, "Upload-Length")
    require_size(length, _largest(db, viewer))
    lock(db, viewer.team or user)
    if not viewer.is_organizer:
        service.precheck(db, phase, viewer, None, length)
        storage.make_space(db, viewer, length)
    upload = resumable.begin(db, phase, viewer, length, request.headers.get("upload-metadata", ""))
    db.commit()
    files.delete_removed(db)
    response.headers.update(_progress(upload))
    response.headers["Location"] = f"{origin(request)}{request.url.path}/{upload.public_id}"
    return ResumableUploadOut.of(upload)


@router.head(UPLOAD, response_class=Response)
async def get_upload_offset(request: Request, address: PhaseAddressDep, public_id: UploadId) -> Response:
    """Where to go on from, in `Upload-Offset`."""
    upload = await _own_upload(request, address, public_id)
    metadata = {"Upload-Metadata": upload.raw_metadata} if upload.raw_metadata else {}
    return Response(headers={**_progress(upload), "Upload-Length": str(upload.length), **metadata})


@router.patch(UPLOAD, status_code=204)
async def append_to_upload(request: Request, address: PhaseAddressDep, public_id: UploadId) -> Response:
    """Add the body, as `application/offset+octet-stream`, at `Upload-Offset`. A cut keeps what arrived."""
    upload = await _own_upload(request, address, public_id)
    if request.headers.get("content-type") != BYTES:
        raise UnsupportedMediaType(f"Send the bytes with `Content-Type: {BYTES}`.")
    resumable.require_offset(upload, _number(request, "Upload-Offset"))
    with upload_slots(request).hold(upload.user_id):
        upload = await _append_body(request, upload)
    return Response(status_code=204, headers=_progress(upload))


@router.delete(UPLOAD, status_code=204)
async def end_upload(request: Request, address: PhaseAddressDep, public_id: UploadId) -> Response:
    """Discard an upload, and free its room."""
    upload = await _own_upload(request, address, public_id)
    await sessions(request).run(lambda db: resumable.end(db, upload), slow=True)
    return Response(status_code=204)


@router.post(UPLOAD, include_in_schema=False)
async def override_method(request: Request, address: PhaseAddressDep, public_id: UploadId) -> Response:
    """Run the method that a header names, for clients that cannot send PATCH or DELETE."""
    routes = {"HEAD": get_upload_offset, "PATCH": append_to_upload, "DELETE": end_upload}
    if route := routes.get(request.headers.get("x-http-method-override", "")):
        return await route(request, address, public_id)
    await _own_upload(request, address, public_id)
    raise AppError("Use HEAD, PATCH or DELETE here, or name one in X-HTTP-Method-Override.")


def _sender(db: Db, request: Request) -> User:
    user = require_user(identify(db, request))
    if not request.url.path.startswith(API):
        require_csrf(request, request.headers.get("x-csrf-token"))
    if request.headers.get("tus-resumable") != VERSION:
        raise UnsupportedVersion(f"Send the header `Tus-Resumable: {VERSION}`.")
    return user


async def _own_upload(request: Request, address: PhaseAddress, public_id: str) -> ResumableUpload:
    def find(db: Db) -> ResumableUpload:
        user = _sender(db, request)
        return resumable.get_upload(db, address.look_up(db, user)[0], user, public_id)

    return await sessions(request).run(find)


def _largest(db: Db, viewer: Viewer) -> int:
    return max(db.settings.max_upload_bytes, db.settings.max_truth_bytes if viewer.is_organizer else 0)


def _number(request: Request, header: str) -> int:
    text = request.headers.get(header, "")
    if not (text.isascii() and text.isdigit() and len(text) <= 20):
        raise AppError(f"Send the header {header}, as a whole number of bytes.")
    return int(text)


def _progress(upload: ResumableUpload) -> dict[str, str]:
    expires = format_datetime(upload.expires_at, usegmt=True)
    return {"Upload-Offset": str(upload.received), "Upload-Expires": expires}


async def _append_body(request: Request, upload: ResumableUpload) -> ResumableUpload:
    """Store the body as parts while it arrives, and return the longer upload. A cut keeps what came."""
    allow_body(request, upload.length - upload.received)
    scratch = str(sessions(request).backend.settings.scratch_dir)
    with SpooledTemporaryFile(CHUNK, dir=scratch) as spool:
        part = UploadFile(cast(BinaryIO, spool))  # it writes to the disk in a thread
        try:
            async for chunk in request.stream():
                await part.write(chunk)
                if spool.tell() >= PART_BYTES:
                    upload = await _store_part(request, upload, spool)
        except (ClientDisconnect, SilentBody):
            await _store_part(request, upload, spool)
            raise
        return await _store_part(request, upload, spool)


async def _store_part(request: Request, upload: ResumableUpload, spool: IO[bytes]) -> ResumableUpload:
    """Leaves `spool` empty. No database connection is held while the store is written."""
    pool, size = sessions(request), spool.seek(0, io.SEEK_END)
    if not size:
        return upload

    def move_to_store(key: str) -> None:
        spool.seek(0)
        pool.backend.store.put(key, spool)
        spool.seek(0)
        spool.truncate()

    key = await pool.run(lambda db: resumable.announce_part(db, upload))
    await anyio.to_thread.run_sync(move_to_store, key, limiter=upload_slots(request).writers)
    return await pool.run(lambda db: resumable.append_part(db, upload, key, size))
