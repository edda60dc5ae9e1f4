"""A bundle's files, from a zip or a folder. No path in it leads outside."""

import posixpath
import shutil
import zipfile
import zlib
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import IO

from maskboard.app.imports.bundles.report import quoted
from maskboard.app.kit.errors import InvalidInput
from maskboard.app.kit.text import byte_size
from maskboard.scoring.archives.sources import Entry, FolderSource, Source, by_folder, entry_at
from maskboard.scoring.archives.zips import open_source
from maskboard.scoring.problems.limits import TRUTH_LIMITS
from maskboard.scoring.problems.messages import Flaw

SETTINGS_NAMES = ("competition.yaml", "competition.yml")
_LIMITS = replace(TRUTH_LIMITS, max_entries=1_000_000)
# Masks are compressed already, so a zip that shrinks this much data this far holds something else.
_SUSPECT_BYTES, _SUSPECT_RATIO = 2**27, 200


class UnusableBundle(InvalidInput):
    code = "unusable_bundle"

    def __init__(self, detail: str) -> None:
        super().__init__(detail, fields={"file": detail})


class Bundle:
    """A bundle's files, by paths relative to competition.yaml, which may lie in wrapper folders."""

    def __init__(self, source: Source, path: Path, max_copied_bytes: int) -> None:
        self._source, self._real_path = source, path.resolve()
        self._max_copied_bytes, self._copied_bytes = max_copied_bytes, 0
        entries = [entry for files in by_folder(source)[0].values() for entry in files]
        self.settings = _settings_file(entries)
        self.wrapper = self.settings.folder
        prefix = f"{self.wrapper}/" if self.wrapper else ""
        self._files = {e.path.removeprefix(prefix): e for e in entries if e.path.startswith(prefix)}

    def file(self, path: str) -> Entry | None:
        entry = self._files.get(normal_path(path))
        return entry if entry and self._is_inside(entry) else None

    def files_under(self, folder: str, without: Collection[str] = ()) -> dict[str, Entry]:
        """A folder's files, by their paths within it. `without` names what to pass over."""
        prefix = f"{normal_path(folder)}/".lstrip("/")
        passed_over = tuple(f"{normal_path(path)}/" for path in without)
        return {
            path.removeprefix(prefix): entry
            for path, entry in self._files.items()
            if path.startswith(prefix) and not f"{path}/".startswith(passed_over) and self._is_inside(entry)
        }

    def read(self, entry: Entry, max_bytes: int) -> bytes:
        if entry.size > max_bytes:
            raise UnusableBundle(f"{quoted(entry.path)} is larger than {byte_size(max_bytes)}.")
        with self._opened(entry) as file:
            return file.read(entry.size)

    def copy(self, files: dict[Path, Entry]) -> None:
        size, stored = sum(e.size for e in files.values()), sum(e.stored_size for e in files.values())
        self._copied_bytes += size
        if self._copied_bytes > self._max_copied_bytes:
            raise UnusableBundle(
                f"The reference data is larger than {byte_size(self._max_copied_bytes)} in all. "
                "Take some out of the bundle, and upload it to its phase afterwards."
            )
        if size > max(_SUSPECT_BYTES, _SUSPECT_RATIO * stored):
            raise UnusableBundle(
                f"The reference data unpacks from {byte_size(stored)} to {byte_size(size)}, which is far "
                "more than masks do. Unpack the bundle yourself, and convert the folder."
            )
        for dest, entry in files.items():
            try:
                dest.parent.mkdir(parents=True, exist_ok=True)
                with self._opened(entry) as original, dest.open("xb") as copy:
                    shutil.copyfileobj(original, copy)
            except (FileExistsError, NotADirectoryError):
                raise UnusableBundle(
                    f"{quoted(entry.path)} has the name of another file or folder."
                ) from None

    def _is_inside(self, entry: Entry) -> bool:
        # On Windows, a name with a colon can stand for another drive.
        if (
            ".." in entry.path.split("/")
            or ":" in entry.path
            or len(entry.name.encode(errors="replace")) > 255
        ):
            return False
        if isinstance(self._source, FolderSource):
            return self._source.location(entry).resolve().is_relative_to(self._real_path)
        return True

    @contextmanager
    def _opened(self, entry: Entry) -> Iterator[IO[bytes]]:
        try:
            if not self._is_inside(entry):
                raise UnusableBundle(f"{quoted(entry.path)} leads outside the bundle.")
            with self._source.open(entry) as file:
                yield file
        except Flaw as flaw:
            raise UnusableBundle(f"{quoted(entry.path)} cannot be read: {flaw.description}.") from None
        except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError):
            raise UnusableBundle(
                f"{quoted(entry.path)} is damaged in the zip. Zip the bundle again."
            ) from None


@contextmanager
def open_bundle(path: Path, max_copied_bytes: int) -> Iterator[Bundle]:
    try:
        source = open_source(path, _LIMITS)
    except Flaw as flaw:
        raise UnusableBundle(f"The bundle {flaw.description}.") from None
    with closing(source):
        yield Bundle(source, path, max_copied_bytes)


def normal_path(path: str) -> str:
    """Spell a path as a zip entry does. An absolute path gets a spelling that no entry has."""
    path = posixpath.normpath(path.strip().replace("\\", "/"))
    return "../" if path.startswith("/") else entry_at(f"./{path}", 0, 0, 0).path


def _settings_file(entries: list[Entry]) -> Entry:
    found = sorted((e.path.count("/"), e) for e in entries if e.name.lower() in SETTINGS_NAMES)
    if not found:
        zips = [entry.path for entry in entries if entry.name.lower().endswith(".zip")]
        hint = f" If {quoted(zips[0])} is the bundle, give that." if len(zips) == 1 else ""
        raise UnusableBundle(f"The bundle holds no competition.yaml.{hint}")
    outermost = [entry for depth, entry in found if depth == found[0][0]]
    if len({entry.folder for entry in outermost}) > 1:
        first, last = quoted(outermost[0].path), quoted(outermost[-1].path)
        raise UnusableBundle(f"This holds several bundles, such as {first} and {last}. Give one of them.")
    return outermost[0]
