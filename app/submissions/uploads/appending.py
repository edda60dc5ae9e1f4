"""Store a request's body as parts while it arrives, so that a cut loses almost none of it."""

import io
from tempfile import SpooledTemporaryFile
from typing import IO, BinaryIO, cast

import anyio
from fastapi import Request
from starlette.datastructures import UploadFile
from starlette.requests import ClientDisconnect

from maskboard.app.kit.stores import CHUNK
from maskboard.app.submissions.uploads import service
from maskboard.app.submissions.uploads.models import ResumableUpload
from maskboard.app.web.middleware import SilentBody, allow_body
from maskboard.app.web.sessions import sessions
from maskboard.app.web.upload_slots import upload_slots

PART_BYTES = 8 * 2**20  # the most that a killed web process loses of one upload


async def append_body(request: Request, upload: ResumableUpload) -> ResumableUpload:
    """The upload, with the body added. If the body stops early, what came is kept."""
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

    key = await pool.run(lambda db: service.announce_part(db, upload))
    await anyio.to_thread.run_sync(move_to_store, key, limiter=upload_slots(request).writers)
    return await pool.run(lambda db: service.append_part(db, upload, key, size))
