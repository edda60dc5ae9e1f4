"""A JSON object of lists that is too large to hold in memory. Its members wait in a temporary file."""

import io
import json
import re
import shutil
import tempfile
import threading
import weakref
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from typing import IO, Any

from maskboard.scoring.archives.sources import Entry, Source
from maskboard.scoring.benchmark.download import Download
from maskboard.scoring.benchmark.metadata import MAX_BYTES, Node, read_json
from maskboard.scoring.problems.messages import Flaw

LARGE_BYTES = 2**21
_UP_TO_VALUE = re.compile(r'(?:\ufeff(?=\s*{))?\s*([{,])\s*("(?:[^"\\]|\\.)*")\s*:\s*', re.ASCII)


class MembersOnDisk:
    """A JSON object whose members are read one at a time, as from a `Node`, from any thread."""

    def __init__(self, source: Source, entry: Entry) -> None:
        self.file, self._source, self._entry = entry.path, source, entry
        self._lock = threading.Lock()
        self._places: dict[str, tuple[int, int]] = {}
        end = 0
        with io.TextIOWrapper(source.open(entry), "utf-8", newline="") as text:
            for key, before, value in _members(text):
                if key in self._places:
                    raise ValueError("A key occurs twice.")
                start = end + len(before.encode())
                end = start + len(value.encode())
                self._places[key] = start, end - start

    @cached_property
    def _unpacked(self) -> IO[bytes]:
        """A seekable copy of the file. It has no name, so even a killed process leaves no masks behind."""
        copy = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, copy.close)
        with self._source.open(self._entry) as original:
            shutil.copyfileobj(original, copy)
        return copy

    def __getstate__(self) -> dict[str, object]:
        """Another process cannot open a file with no name, so it unpacks its own."""
        return {name: value for name, value in vars(self).items() if name not in ("_lock", "_unpacked")}

    def __setstate__(self, state: dict[str, object]) -> None:
        vars(self).update(state, _lock=threading.Lock())

    def __contains__(self, key: str) -> bool:
        return key in self._places

    def __getitem__(self, key: str) -> Node:
        start, length = self._places[key]
        with self._lock:
            self._unpacked.seek(start)
            text = self._unpacked.read(length)
        return Node(json.loads(text), self.file, key)


Members = Node | MembersOnDisk


def read_members(download: Download, entry: Entry) -> Members:
    """A file with any fault is read whole after all, because `read_json` names the fault and its place."""
    if LARGE_BYTES < entry.size <= MAX_BYTES:
        faults = (ValueError, RecursionError, Flaw, EOFError, zipfile.BadZipFile, zlib.error)
        with suppress(*faults):
            return MembersOnDisk(download.source, entry)
    return read_json(download, entry)


def _members(text: IO[str]) -> Iterator[tuple[str, str, str]]:
    """Each key, the text between the last value and its own, and its value's text. Raises ValueError."""
    decoder = json.JSONDecoder(object_pairs_hook=_refuse_repeats)
    buffer, at, separator = "", 0, "{"
    while True:
        head, value, end = _UP_TO_VALUE.match(buffer, at), None, 0
        if head and head[1] == separator:
            with suppress(json.JSONDecodeError):  # The rest of it may not have been read yet.
                value, end = decoder.raw_decode(buffer, head.end())
        if head and isinstance(value, list):
            yield json.loads(head[2]), head[0], buffer[head.end() : end]
            at, separator = end, ","
        elif more := text.read(max(LARGE_BYTES, len(buffer) - at)):
            buffer, at = buffer[at:] + more, 0
        elif separator == "," and buffer[at:].strip() == "}":
            return
        else:
            raise ValueError("It is not an object of lists.")


def _refuse_repeats(pairs: list[tuple[str, Any]]) -> None:
    if len(dict(pairs)) < len(pairs):
        raise ValueError("A key occurs twice.")
