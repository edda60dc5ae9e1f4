"""A JSON file that may come bare, in a folder or in a zip."""

import codecs
from pathlib import Path

from maskboard.scoring.archives.signatures import HEAD_BYTES
from maskboard.scoring.archives.sources import FolderSource, Source, entry_at
from maskboard.scoring.archives.zips import open_source, require_upload_size
from maskboard.scoring.problems.limits import Limits


class _BareFile(FolderSource):
    def __init__(self, path: Path, limits: Limits) -> None:
        require_upload_size(size := path.stat().st_size, limits)
        # A server stores an upload without its name.
        self.entries = [entry_at(path.with_suffix(".json").name, size, size, 0)]
        self._paths = [str(path)]


def open_json_source(path: Path, limits: Limits) -> Source:
    """Open a zip, a folder, or a bare JSON file as a folder that holds only that. Raises Flaw."""
    if path.is_file():
        with path.open("rb") as file:
            head = file.read(HEAD_BYTES).removeprefix(codecs.BOM_UTF8).lstrip()
        if head.startswith((b"[", b"{")) or path.suffix.lower() == ".json":
            return _BareFile(path, limits)
    return open_source(path, limits)
