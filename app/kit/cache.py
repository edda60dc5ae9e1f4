"""A bounded folder of things that can be fetched or made again."""

import hashlib
import os
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from maskboard.app.kit.backend import Backend
from maskboard.app.kit.files import StoredFile, require_present


def local_copy(backend: Backend, file: StoredFile) -> Path:
    """A stored file on this machine's disk."""
    require_present(file)
    return backend.store.local_path(file.key) or cached(
        backend, f"{file.sha256}.zip", lambda path: download(backend, file, path)
    )


def download(backend: Backend, file: StoredFile, path: Path) -> None:
    digest = hashlib.sha256()
    with path.open("wb") as copy:
        for chunk in backend.store.read(file.key):
            digest.update(chunk)
            copy.write(chunk)
    if digest.hexdigest() != file.sha256:
        raise DamagedFile(file)


def verify(backend: Backend, file: StoredFile, path: Path) -> None:
    """Check what `local_copy` gave. A damaged copy is dropped, so that the next call fetches it again."""
    with path.open("rb") as copy:
        if hashlib.file_digest(copy, "sha256").hexdigest() == file.sha256:
            return
    if backend.store.local_path(file.key) is None:
        path.unlink(missing_ok=True)
    raise DamagedFile(file)


class DamagedFile(Exception):
    def __init__(self, file: StoredFile) -> None:
        super().__init__(f"The stored file {file.key} no longer has the hash that it was uploaded with.")


def cached(backend: Backend, name: str, make: Callable[[Path], object]) -> Path:
    path = backend.settings.cache_dir / name
    try:
        os.utime(path)  # marks it as recently used
    except FileNotFoundError:
        for folder in (backend.settings.scratch_dir, path.parent):
            folder.mkdir(exist_ok=True)
        with TemporaryDirectory(dir=backend.settings.scratch_dir) as scratch:
            make(Path(scratch, name))
            Path(scratch, name).replace(path)
        trim(backend)
    return path


def mark_in_use(backend: Backend, paths: Iterable[Path]) -> None:
    """Stop `trim` from deleting these files for the length of one lease."""
    for path in paths:
        if path.parent == backend.settings.cache_dir:
            with suppress(OSError):
                os.utime(path)


def trim(backend: Backend) -> None:
    """Drop the least recently used files until the rest fit, sparing any that a run may have open."""
    settings = backend.settings
    in_use_since = time.time() - settings.lease_seconds
    entries, total = [], 0
    for path in settings.cache_dir.glob("*"):
        with suppress(FileNotFoundError):  # another process is trimming too
            entries.append((path.stat(), path))
    for stat, path in sorted(entries, key=lambda entry: -entry[0].st_mtime):
        if total + stat.st_size > settings.cache_bytes and stat.st_mtime < in_use_since:
            path.unlink(missing_ok=True)
        else:
            total += stat.st_size
