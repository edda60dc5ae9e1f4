"""Untrusted zips. `zipfile` lists them; entries are inflated here, never past their stated size."""

import stat
import struct
import threading
import zipfile
from contextlib import suppress
from functools import cached_property
from itertools import pairwise
from operator import attrgetter
from pathlib import Path
from typing import IO, Any, NamedTuple

from maskboard.scoring.archives.deflate import DeflateError, inflate, inflate_together, zlib
from maskboard.scoring.archives.sources import Entry, FolderSource, Source, entry_at
from maskboard.scoring.archives.zip_directory import list_zip
from maskboard.scoring.problems.limits import Limits
from maskboard.scoring.problems.messages import Flaw, shown

_LOCAL_HEADER = struct.Struct("<4s22xHH")
_USUAL_HEADER_BYTES = 512
_READ_AHEAD_BYTES = 2**17
_SMALL_FILE = 2**16  # a whole batch of these is held in memory at once
_ENCRYPTED, _UTF8_NAME = 0x1, 0x800
_METHODS = {9: "Deflate64", 12: "bzip2", 14: "LZMA", 93: "Zstandard", 95: "xz", 98: "PPMd"}


def open_source(path: Path, limits: Limits) -> Source:
    """Raises Flaw for what is wrong with the content, and OSError for what is wrong with the machine."""
    return FolderSource(path, limits) if path.is_dir() else ZipSource(path, limits)


class _Listing(NamedTuple):
    """What is needed of a `ZipInfo`, which takes several times the memory, and more again to be pickled."""

    filename: str
    header_offset: int
    compress_type: int
    compress_size: int
    file_size: int
    CRC: int
    flag_bits: int
    external_attr: int


class ZipSource(Source):
    def __init__(self, path: Path, limits: Limits) -> None:
        size = path.stat().st_size
        if size > limits.max_upload_bytes:
            raise Flaw("too_large", f"has {size:,} bytes, past the limit of {limits.max_upload_bytes:,}")
        listed, needed = list_zip(path, limits)[::-1], attrgetter(*_Listing._fields)
        self._infos = [_Listing(*needed(listed.pop())) for _ in range(len(listed))]  # Each is freed in turn.
        _require_sound(self._infos, size, limits)
        self.entries = []
        for key, info in enumerate(self._infos):
            name = _name(info)
            self.had_backslashes |= "\\" in name
            if name and not name.endswith(("/", "\\")):
                self.entries.append(entry_at(name, info.file_size, info.compress_size, key))
        self._path = path
        self._open()

    def _open(self) -> None:
        self._lock, self._of_thread = threading.Lock(), threading.local()
        self._file = self._path.open("rb", buffering=0)

    def __getstate__(self) -> dict[str, object]:
        """A copy in another process opens the file for itself."""
        own = ("_lock", "_of_thread", "_file", "_archive")
        state = {name: value for name, value in vars(self).items() if name not in own}
        return state | {"_infos": list(map(tuple, self._infos))}  # Plain tuples pickle far faster.

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _infos=list(map(_Listing._make, state["_infos"])))
        self._open()

    def checksum(self, entry: Entry) -> int:
        return self._infos[entry.key].CRC

    def read_together(self, entries: list[Entry], max_bytes: int) -> dict[int, bytes]:
        infos = {
            entry.key: info
            for entry in entries
            if (info := self._infos[entry.key]).compress_type == zipfile.ZIP_DEFLATED
            and entry.size <= min(max_bytes, _SMALL_FILE)
        }
        try:
            data = inflate_together((self._packed(info), info.CRC, info.file_size) for info in infos.values())
        except (Flaw, DeflateError):
            return {}
        files, start = {}, 0
        for key, info in infos.items():  # One entry could pose as several gzip members.
            if _is_whole(file := data[start : start + info.file_size], info):
                files[key] = file
            start += info.file_size
        return files

    def open(self, entry: Entry) -> IO[bytes]:
        _require_readable(info := self._infos[entry.key])
        archive, by_offset = self._archive
        return archive.open(by_offset[info.header_offset])  # A name could stand for several entries.

    @cached_property
    def _archive(self) -> tuple[zipfile.ZipFile, dict[int, zipfile.ZipInfo]]:
        archive = zipfile.ZipFile(self._file)
        return archive, {info.header_offset: info for info in archive.infolist()}

    def _read(self, entry: Entry) -> bytes:
        info = self._infos[entry.key]
        packed = self._packed(info)
        try:
            if info.compress_type == zipfile.ZIP_STORED:
                data = bytes(packed)
            else:
                data = inflate(packed, info.file_size + 1, raw=True)
        except DeflateError:
            raise _damaged_entry() from None
        if not _is_whole(data, info):
            raise _damaged_entry()
        return data

    def _packed(self, info: _Listing) -> memoryview:
        _require_readable(info)
        # One read usually covers the header, whose length is not known yet, and the data.
        block = self._bytes_at(info.header_offset, _USUAL_HEADER_BYTES + info.compress_size)
        signature, name_length, extra_length = _LOCAL_HEADER.unpack_from(block)
        if signature != b"PK\3\4":
            raise _damaged_entry()
        start = _LOCAL_HEADER.size + name_length + extra_length
        if start > _USUAL_HEADER_BYTES:
            block, start = self._bytes_at(info.header_offset + start, info.compress_size), 0
        return memoryview(block)[start : start + info.compress_size]

    def _bytes_at(self, offset: int, length: int) -> bytes:
        """Each thread reads ahead, since every system call hands the interpreter lock to another."""
        start, window = getattr(self._of_thread, "window", (0, b""))
        if not start <= offset <= start + len(window) - length:
            with self._lock:
                self._file.seek(offset)
                start, window = offset, self._file.read(max(length, _READ_AHEAD_BYTES))
            if length <= _READ_AHEAD_BYTES:
                self._of_thread.window = start, window
        return window[offset - start : offset - start + length]

    def close(self) -> None:
        self._file.close()


def _require_sound(infos: list[_Listing], size: int, limits: Limits) -> None:
    unpacked = sum(info.file_size for info in infos)
    if unpacked > limits.max_unpacked_bytes:
        description = f"unpacks to {unpacked:,} bytes, past the limit of {limits.max_unpacked_bytes:,}"
        raise Flaw("unpacked_too_large", description)
    spans = sorted((i.header_offset, i.header_offset + _LOCAL_HEADER.size + i.compress_size) for i in infos)
    for (_, end), (start, _) in pairwise([(0, 0), *spans, (size, size)]):
        if end > start:
            raise Flaw("damaged_zip", "is a damaged zip: its entries overlap or lie outside the file")


def _require_readable(info: _Listing) -> None:
    if info.flag_bits & _ENCRYPTED:
        raise Flaw("encrypted", "the zip entry is encrypted")
    if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        method = _METHODS.get(info.compress_type, f"method {info.compress_type}")
        raise Flaw("unsupported_compression", f"the zip entry is compressed with {method}")
    if stat.S_ISLNK(info.external_attr >> 16):
        raise Flaw("symlink", f"{shown(info.filename)} is a symbolic link")
    if info.compress_size > info.file_size + info.file_size // 4 + 1024:  # more than deflate ever adds
        raise _damaged_entry()


def _is_whole(data: bytes, info: _Listing) -> bool:
    return len(data) == info.file_size and zlib.crc32(data) == info.CRC


def _damaged_entry() -> Flaw:
    return Flaw(
        "damaged_zip", "the zip entry is damaged (it does not unpack to its stated size and checksum)"
    )


def _name(info: _Listing) -> str:
    if not info.filename.isascii() and not info.flag_bits & _UTF8_NAME:
        with suppress(UnicodeError):  # macOS and Info-ZIP write UTF-8 without saying so
            return info.filename.encode("cp437").decode()
    return info.filename
