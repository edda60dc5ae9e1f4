"""Writes files whole or not at all, and zips whose bytes depend only on their content."""

import shutil
import uuid
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from maskboard.scoring.archives.sources import ARCHIVE_SUFFIXES, OTHER_IMAGE_SUFFIXES, FolderSource, by_folder
from maskboard.scoring.problems.findings import InvalidSubmission
from maskboard.scoring.problems.limits import Limits
from maskboard.scoring.problems.messages import Flaw

_PACKED_SUFFIXES = (
    "results.json",
    ".png",
    *(f".{suffix}" for suffix in OTHER_IMAGE_SUFFIXES),
    *ARCHIVE_SUFFIXES,
)


@contextmanager
def replacing(dest: Path) -> Iterator[BinaryIO]:
    dest.parent.mkdir(parents=True, exist_ok=True)
    draft = dest.with_name(f".{uuid.uuid4().hex}.part")
    try:
        with draft.open("xb") as file:
            yield file
        draft.replace(dest)
    finally:
        draft.unlink(missing_ok=True)


def member(name: str, method: int = zipfile.ZIP_STORED) -> zipfile.ZipInfo:
    """A zip entry with no trace of when or where it was made."""
    info = zipfile.ZipInfo(name)
    info.compress_type, info.create_system, info.external_attr = method, 3, 0o100644 << 16
    return info


def pack(folder: Path, dest: Path) -> None:
    """Zip a results folder. Only what could be meant as masks goes in: no logs, code or checkpoints."""
    try:
        source = FolderSource(folder, Limits(max_entries=5_000_000))
    except Flaw as flaw:
        raise InvalidSubmission([flaw.about("The submission")]) from None
    folders, _ = by_folder(source)
    entries = [e for files in folders.values() for e in files if e.name.lower().endswith(_PACKED_SUFFIXES)]
    earlier = dest.resolve()
    with replacing(dest) as file, zipfile.ZipFile(file, "w") as archive:
        for entry in entries:
            if entry.name == earlier.name and source.location(entry).resolve() == earlier:
                continue
            info = member(entry.path.encode(errors="backslashreplace").decode(), zipfile.ZIP_DEFLATED)
            info.file_size = entry.size
            with source.location(entry).open("rb") as original, archive.open(info, "w") as packed:
                shutil.copyfileobj(original, packed)
