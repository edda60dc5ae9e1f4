"""The backup file. Every later release must open every format that was ever written.

Format 1 is a zip:

    backup.json          the `BackupManifest`, written last
    tables/NAME.jsonl    one JSON object a row; times are ISO 8601 in UTC, and bytes are base64
    files/KEY            each stored file, unchanged
"""

import hashlib
import io
import os
import time
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime
from itertools import chain
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import IO

from pydantic import BaseModel

from maskboard.app.kit.errors import Conflict, InvalidInput
from maskboard.app.kit.stores import CHUNK, sync_folder

FORMAT = 1
MANIFEST = "backup.json"


class Header(BaseModel):
    """The fields that every version of the backup format has."""

    maskboard_backup: int = FORMAT


class BackupManifest(Header):
    release: str
    created_at: datetime
    revision: str  # of the schema
    rows: dict[str, int]  # by table
    sha256: dict[str, str]  # by member
    left_out: list[str]  # keys of files that were already missing or damaged on the server
    removed: list[str] = []  # keys of files that the server gave up while the backup ran


class DamagedBackup(InvalidInput):
    def __init__(self, why: str) -> None:
        super().__init__(f"This is not a whole Maskboard backup: {why}. Nothing was restored.")


class Writer:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive = archive

    def add(self, name: str, chunks: Iterable[bytes], *, compress: bool = False) -> str:
        """Add a member, and return its SHA-256."""
        rest = iter(chunks)
        first = next(rest, b"")  # A missing file raises here, before it leaves an empty member.
        member = zipfile.ZipInfo(name, time.gmtime()[:6])
        member.compress_type = zipfile.ZIP_DEFLATED if compress else zipfile.ZIP_STORED
        digest = hashlib.sha256()
        with self._archive.open(member, "w", force_zip64=True) as content:
            for chunk in chain([first], rest):
                digest.update(chunk)
                content.write(chunk)
        return digest.hexdigest()

    def finish(self, manifest: BackupManifest) -> None:
        self.add(MANIFEST, [manifest.model_dump_json(indent=1).encode()], compress=True)


@contextmanager
def writing(dest: Path) -> Iterator[Writer]:
    """Write a backup whole or not at all. It holds the truth, so only its owner can read it."""
    if dest.exists():
        raise Conflict(f"{dest} already exists, and a backup never replaces a file.")
    dest.parent.mkdir(parents=True, exist_ok=True)
    with NamedTemporaryFile(dir=dest.parent, prefix=f".{dest.name}.", suffix=".part", delete=False) as draft:
        try:
            with zipfile.ZipFile(draft, "w") as archive:
                yield Writer(archive)
            draft.flush()
            os.fsync(draft.fileno())
            Path(draft.name).rename(dest)
        finally:
            Path(draft.name).unlink(missing_ok=True)
    sync_folder(dest.parent)


class Reader:
    def __init__(self, archive: zipfile.ZipFile, manifest: BackupManifest) -> None:
        self._archive, self.manifest = archive, manifest

    def open(self, name: str) -> IO[bytes]:
        if name not in self.manifest.sha256:
            raise DamagedBackup(f"{name} is not in it")
        # Without a buffer, zipfile looks for the end of a line 512 bytes at a time.
        return io.BufferedReader(self._archive.open(name), CHUNK)  # type: ignore[type-var]


@contextmanager
def reading(source: Path) -> Iterator[Reader]:
    """Open a backup, once every member's hash is checked."""
    with source.open("rb") as file:
        with _reporting_damage("it is cut short, or is another kind of file"):
            archive = zipfile.ZipFile(file)
        with _reporting_damage(f"{MANIFEST} is missing or damaged"):
            text = archive.read(MANIFEST)
            if Header.model_validate_json(text).maskboard_backup > FORMAT:
                raise made_by_newer_release()
            manifest = BackupManifest.model_validate_json(text)
        for name, sha256 in manifest.sha256.items():
            with _reporting_damage(f"{name} is missing or damaged"), archive.open(name) as content:
                if hashlib.file_digest(content, "sha256").hexdigest() != sha256:  # type: ignore[call-overload]
                    raise DamagedBackup(f"{name} was changed")
        yield Reader(archive, manifest)


def made_by_newer_release() -> Conflict:
    return Conflict("A newer Maskboard made this backup. Upgrade Maskboard to restore it.")


@contextmanager
def _reporting_damage(why: str) -> Iterator[None]:
    try:
        yield
    # zipfile answers a damaged header with any of these.
    except (
        zipfile.BadZipFile,
        zlib.error,
        EOFError,
        KeyError,
        OSError,
        OverflowError,
        RuntimeError,
        ValueError,
    ):
        raise DamagedBackup(why) from None
