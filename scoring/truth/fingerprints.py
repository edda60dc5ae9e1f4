"""Recognize a truth's masks inside any file, under any name, palette or ids."""

import hashlib
import io
import json
import re
import shutil
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import suppress
from tempfile import TemporaryFile
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from maskboard.scoring.archives.sources import ARCHIVE_SUFFIXES
from maskboard.scoring.masks.frames import values_in
from maskboard.scoring.masks.run_lengths import RunLengthMasks, runs_to_text
from maskboard.scoring.problems.limits import TRUTH_LIMITS
from maskboard.scoring.truth.json_truth import JsonTruth
from maskboard.scoring.truth.reading import Truth

FINGERPRINT_BYTES = 8
# A mask in JSON is its run lengths: a string in COCO's alphabet, or a list of whole numbers.
_RUN_LENGTHS = re.compile(rb'"[0-o]{12,}"|\[(?:\d{1,9},){8,}\d{1,9}\]')
_JSON_CHUNK = 2**23
_DEEPEST_ARCHIVE = 3
_UNREADABLE = (
    *(OSError, EOFError, ValueError, SyntaxError, RuntimeError),
    *(zlib.error, zipfile.BadZipFile, tarfile.TarError, Image.DecompressionBombError),
)


def secret_fingerprints(truth: Truth) -> set[bytes]:
    """The fingerprints of a truth's masks, less those that its protocol gives to teams."""
    if isinstance(truth, JsonTruth):
        held = {mark for name in truth.sequences for mark in _of_data(truth.video(name).truth)}
        return held.difference(_of_data(truth.manifest.to_json()))
    protocol, secret, given, seen = truth.protocol, set[bytes](), set[bytes](), set[tuple[str, str, int]]()
    for batch in truth.batches(scored_only=False):
        for ids in truth.read_batch(batch).ids:
            objects = {(batch.sequence.name, batch.target, k): ids == k for k in values_in(ids)}
            for key, mask in objects.items():
                (secret if key in seen else given).update(_of_mask(mask))
            # A frame in which an object first shows is given whole.
            (secret if objects.keys() <= seen else given).update(_of_mask(ids))
            seen.update(objects)
    for sequence in truth.files.values():
        if isinstance(sequence.masks, RunLengthMasks):
            for _, content in sequence.masks.files_to_keep():
                marks = list(_of_json(content))
                given.update(marks[:1])
                secret.update(marks[1:])
    # Where teams are told what to follow neither in words nor by scribbles, they get its first mask.
    if protocol.takes_uploads and not (protocol.masks.matches_proposals or truth.manifest.sentences):
        return secret - given
    return secret | given


def fingerprints_in(name: str, file: IO[bytes], depth: int = 0) -> Iterator[bytes]:
    """The fingerprints of the masks in a PNG, a JSON file, or a zip or tar of such files."""
    name = name.lower()
    with suppress(*_UNREADABLE):  # What cannot be read here shows teams no mask either.
        if name.endswith(".png"):
            yield from _of_png(file.read(TRUTH_LIMITS.max_frame_bytes))
        elif name.endswith((".json", ".jsonl")):
            for chunk in iter(lambda: file.read(_JSON_CHUNK), b""):
                yield from _of_json(chunk)
        elif depth == 0:
            yield from _of_archive(file, depth)
        elif depth < _DEEPEST_ARCHIVE and name.endswith(ARCHIVE_SUFFIXES):
            with TemporaryFile() as copy:  # Seeking in a packed file would unpack it again each time.
                shutil.copyfileobj(file, copy)
                yield from _of_archive(copy, depth)


def _of_archive(file: IO[bytes], depth: int) -> Iterator[bytes]:
    file.seek(0)
    if tarfile.is_tarfile(file):
        with tarfile.open(fileobj=file) as tar:
            for entry in tar:
                if entry.isfile() and (inner := tar.extractfile(entry)):
                    yield from fingerprints_in(entry.name, inner, depth + 1)
        return
    with zipfile.ZipFile(file) as archive:
        for info in archive.infolist():
            with suppress(*_UNREADABLE), archive.open(info) as inner:
                yield from fingerprints_in(info.filename, inner, depth + 1)


def _of_png(content: bytes) -> Iterator[bytes]:
    with Image.open(io.BytesIO(content), formats=["PNG"]) as image:
        pixels = np.asarray(image)
    if pixels.ndim == 3:  # Any last channel of two or four is opacity.
        pixels = pixels[..., : 3 if pixels.shape[2] > 2 else 1].max(axis=2)
    yield from _of_mask(pixels)


def _of_mask(ids: NDArray[Any]) -> Iterator[bytes]:
    """The fingerprint of a mask's foreground. A blank or a full mask has none, since anyone can draw it."""
    if 0 < np.count_nonzero(ids) < ids.size:
        yield _fingerprint(np.packbits(ids != 0).tobytes())


def _of_data(data: object) -> Iterator[bytes]:
    return _of_json(json.dumps(data).encode())


def _of_json(text: bytes) -> Iterator[bytes]:
    # A key may be spelled in the same alphabet, but a colon follows it.
    packed = re.sub(rb'"\w+":', b"", text.translate(None, b" \t\r\n"))
    for found in _RUN_LENGTHS.findall(packed):
        if found.startswith(b"["):
            yield _fingerprint(runs_to_text(np.array(found[1:-1].split(b","), np.int64)).encode())
        else:
            yield _fingerprint(found[1:-1].replace(b"\\\\", b"\\"))


def _fingerprint(content: bytes) -> bytes:
    return hashlib.sha256(content).digest()[:FINGERPRINT_BYTES]
