"""Uploads that resume: a zip arrives in parts, and a later request says what it is for.

Parts are files in the store, and the offset is in the database. So any web process can take the next part.
"""

import base64
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta
from tempfile import TemporaryFile
from typing import IO

from sqlalchemy import ColumnElement, Select, delete, func, select, update

from maskboard.app.accounts.models import User
from maskboard.app.challenges.models import Challenge, Phase
from maskboard.app.kit.backend import Db
from maskboard.app.kit.database import utcnow
from maskboard.app.kit.errors import AppError, Conflict, NotFound, RateLimited, TooLarge, Unavailable
from maskboard.app.kit.files import ABANDONED_AFTER, logging_failed_delete
from maskboard.app.kit.text import printable
from maskboard.app.submissions.models import ResumableUpload, UploadPart
from maskboard.app.teams.viewers import Viewer

MAX_METADATA_LENGTH = 4096
MAX_UNUSED = 50  # for each user and phase
# Even a tiny part costs a row and a file. An upload may have this many, and one more for each 64 KiB.
SMALL_PARTS = 10_000


class UploadGone(NotFound):
    def __init__(self, public_id: str) -> None:
        super().__init__("You have no such upload in this phase. It was used or ended, or it has expired.")
        self.public_id = public_id


def is_live() -> ColumnElement[bool]:
    return ResumableUpload.expires_at > utcnow()


def uploads_of(place: Phase | Challenge, user: User) -> Select[ResumableUpload]:
    """A user's unused uploads in a phase, or in all of a challenge's, oldest first."""
    phases = [phase.id for phase in (place.phases if isinstance(place, Challenge) else [place])]
    own = select(ResumableUpload).filter_by(user_id=user.id).where(ResumableUpload.phase_id.in_(phases))
    return own.where(is_live()).order_by(ResumableUpload.id)


def get_upload(db: Db, place: Phase | Challenge, user: User, public_id: str) -> ResumableUpload:
    """Find one of the user's uploads. Another user's gets the same error as one that does not exist."""
    named = uploads_of(place, user).where(ResumableUpload.public_id == public_id)
    upload = db.scalar(named) if public_id.isalnum() else None  # Postgres cannot look for a NUL
    if upload is None:
        raise UploadGone(public_id)
    return upload


def begin(db: Db, phase: Phase, viewer: Viewer, length: int, raw_metadata: str) -> ResumableUpload:
    """Add an empty upload of `length` bytes. Commit afterwards."""
    user = viewer.require_user()
    parse_metadata(raw_metadata)
    if (db.scalar(select(func.count()).select_from(uploads_of(phase, user).subquery())) or 0) >= MAX_UNUSED:
        raise RateLimited(f"You have {MAX_UNUSED} unfinished uploads in this phase. Finish or discard one.")
    upload = ResumableUpload(
        user_id=user.id,
        phase_id=phase.id,
        by_organizer=viewer.is_organizer,
        length=length,
        raw_metadata=raw_metadata,
        expires_at=_next_expiry(db),
    )
    db.add(upload)
    return upload


def require_offset(upload: ResumableUpload, offset: int) -> None:
    if offset != upload.received:
        message = (
            f"The server has {upload.received:,} bytes of this upload, not {offset:,}. Go on from there."
        )
        raise Conflict(message, code="wrong_offset")


def announce_part(db: Db, upload: ResumableUpload) -> str:
    """The key to store the next part under."""
    if upload.part_count >= SMALL_PARTS + upload.length // 2**16:
        raise TooLarge("This upload has too many small parts. Start again, with parts of 1 MiB or more.")
    part = UploadPart(key=f"parts/{secrets.token_hex(16)}")
    db.add(part)
    db.commit()
    return part.key


def append_part(db: Db, upload: ResumableUpload, key: str, size: int) -> ResumableUpload:
    """Add a stored part where `upload` ended. Of two requests that send the same place, one succeeds."""
    unmoved = (ResumableUpload.id == upload.id) & (ResumableUpload.received == upload.received) & is_live()
    longer: ResumableUpload | None = db.scalar(
        update(ResumableUpload)
        .where(unmoved)
        .values(
            received=upload.received + size, part_count=upload.part_count + 1, expires_at=_next_expiry(db)
        )
        .returning(ResumableUpload)
    )
    if longer is None:
        _delete_parts(db, [key])
        raise Conflict("Another request changed this upload. Ask for its offset again.", code="wrong_offset")
    joining = update(UploadPart).filter_by(key=key).values(upload_id=upload.id, start=upload.received)
    if db.scalar(joining.returning(UploadPart.id)) is None:
        raise Unavailable("Storing the part took too long. Send it again.")
    db.commit()
    return longer


@contextmanager
def assembled(db: Db, upload: ResumableUpload) -> Iterator[IO[bytes]]:
    """Commit what is pending, and yield the whole file. It has no name on disk, so a crash leaves nothing."""
    if upload.received < upload.length:
        message = f"Only {upload.received:,} of this upload's {upload.length:,} bytes have arrived."
        raise Conflict(message, code="incomplete_upload")
    keys = _part_keys(db, upload)
    db.commit()  # copying gigabytes should hold no transaction open
    with TemporaryFile(dir=db.settings.scratch_dir) as whole:
        with suppress(FileNotFoundError):
            for key in keys:
                whole.writelines(db.backend.store.read(key))
        if whole.tell() != upload.length:
            # Another request has just used the upload, or a part is lost. Unreachable storage is neither.
            db.backend.store.ping()
            end(db, upload)
            raise UploadGone(upload.public_id)
        whole.seek(0)
        yield whole


def end(db: Db, upload: ResumableUpload) -> None:
    keys = _part_keys(db, upload)
    db.execute(delete(ResumableUpload).filter_by(id=upload.id))
    _delete_parts(db, keys)


def collect_expired(db: Db) -> None:
    """Delete expired uploads, and the parts that a crash, unreachable storage or a removed phase left."""
    db.execute(delete(ResumableUpload).where(~is_live()))
    not_arriving = UploadPart.start.is_not(None) | (UploadPart.created_at < utcnow() - ABANDONED_AFTER)
    loose = select(UploadPart.key).where(UploadPart.upload_id.is_(None), not_arriving)
    _delete_parts(db, list(db.scalars(loose)))


def _part_keys(db: Db, upload: ResumableUpload) -> list[str]:
    return list(db.scalars(select(UploadPart.key).filter_by(upload_id=upload.id).order_by(UploadPart.start)))


def _delete_parts(db: Db, keys: list[str]) -> None:
    """Commit, and delete these parts. If the store fails, the rows stay for `collect_expired`."""
    db.commit()
    with logging_failed_delete():
        for first in range(0, len(keys), 500):
            batch = keys[first : first + 500]
            for key in batch:
                db.backend.store.delete(key)
            db.execute(delete(UploadPart).where(UploadPart.key.in_(batch)))
            db.commit()


def _next_expiry(db: Db) -> datetime:
    return utcnow() + timedelta(seconds=db.settings.upload_expiry_seconds)


def parse_metadata(header: str) -> dict[str, str]:
    """Read tus's Upload-Metadata header: pairs of a key and a base64 value, with commas between them."""
    if len(header) > MAX_METADATA_LENGTH:
        raise AppError(f"Upload-Metadata can have at most {MAX_METADATA_LENGTH:,} characters.")
    pairs = [pair.strip().partition(" ") for pair in header.split(",") if pair.strip()]
    try:
        decoded = {key: base64.b64decode(value, validate=True) for key, _, value in pairs}
    except ValueError:
        raise AppError("Each value in Upload-Metadata must be in base64.") from None
    return {printable(key): printable(value.decode(errors="replace")) for key, value in decoded.items()}
