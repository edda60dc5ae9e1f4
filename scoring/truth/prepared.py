"""The truth as the arithmetic needs it: decoded, split by object, packed and cropped.

A prepared file caches that. It is one compressed block for each batch, then a compressed JSON index, then
a footer that says where the index starts. Checksums cover the blocks and the index.
"""

import json
import struct
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from maskboard.scoring.archives.deflate import DeflateError, zlib
from maskboard.scoring.archives.packing import replacing
from maskboard.scoring.contract.batches import Batch, in_threads
from maskboard.scoring.masks.bits import Patch
from maskboard.scoring.masks.foreground import Foreground
from maskboard.scoring.masks.ids import VOID
from maskboard.scoring.masks.pixels import Pixels
from maskboard.scoring.truth.reading import Truth

PREPARED_VERSION = 3  # raise it with any change to the file, to patches or to how frames are batched

Boxes = list[tuple[int, ...] | None]  # for each object and then the void: top, left and the words' shape

_MAGIC = b"maskboard-prepared"
_FOOTER = struct.Struct(f"<{len(_MAGIC)}sIQ")


class StalePrepared(Exception):
    """The prepared file is missing, damaged, or made from another truth or release. Prepare it again."""


@dataclass(frozen=True)
class ObjectsShown:
    """What a batch of the truth holds, without its pixels."""

    present: tuple[bool, ...]  # for each object
    highest_id: int


@dataclass(frozen=True)
class TruthBatch:
    objects: list[Patch | None]
    void: Patch | None
    highest_id: int = 0  # as annotated, so perhaps above the object count; not kept in a prepared file

    @property
    def shown(self) -> ObjectsShown:
        return ObjectsShown(tuple(mask is not None for mask in self.objects), self.highest_id)


def compute_batch(truth: Truth, batch: Batch) -> TruthBatch:
    foreground, binary = Foreground(batch.sequence.geometry), truth.protocol.true_pixels.binary
    for part in batch.parts():
        foreground.add(Pixels(truth.read_batch(part)), as_one=binary)
    if binary:
        return TruthBatch(list(foreground.masks([1])), None)
    ids, has_void = truth.sequences[batch.sequence.name].ids, truth.protocol.masks.has_void
    masks = foreground.masks([*ids, VOID])
    objects = list(islice(masks, len(ids)))
    return TruthBatch(objects, next(masks) if has_void else None, foreground.highest_id)


def to_words(true: TruthBatch) -> tuple[Boxes, bytes]:
    patches = [*true.objects, true.void]
    boxes: Boxes = [(p.top, p.left, *p.words.shape) if p else None for p in patches]
    return boxes, b"".join(p.words.astype("<u8").tobytes() for p in patches if p)


def from_words(boxes: Boxes, compressed: bytes) -> TruthBatch:
    sizes = [box[2] * box[3] * box[4] if box else 0 for box in boxes]
    words = np.frombuffer(zlib.decompress(compressed, bufsize=8 * sum(sizes)), "<u8")
    *objects, void = (
        Patch(box[0], box[1], part.reshape(box[2:])) if box else None
        for box, part in zip(boxes, np.split(words, np.cumsum(sizes[:-1])), strict=True)
    )
    return TruthBatch(objects, void)


def prepare_truth(truth: Truth, dest: Path) -> None:
    def encode(batch: Batch) -> tuple[Boxes, bytes]:
        boxes, words = to_words(compute_batch(truth, batch))
        return boxes, zlib.compress(words, 4)

    blocks = {}
    with replacing(dest) as file, in_threads(encode, truth.batches()) as encoded:
        for batch, (boxes, block) in encoded:
            blocks[_key(batch)] = (file.tell(), len(block), zlib.crc32(block), boxes)
            file.write(block)
        footer = _FOOTER.pack(_MAGIC, PREPARED_VERSION, file.tell())
        file.write(zlib.compress(json.dumps({"truth": truth.identity(), "blocks": blocks}).encode()) + footer)


class Prepared:
    def __init__(self, path: Path, truth: Truth) -> None:
        index = _read_index(path)
        if index["truth"] != truth.identity():
            raise StalePrepared(f"{path} was prepared from another truth")
        self._path, self._blocks = path, index["blocks"]

    def read_batch(self, batch: Batch) -> TruthBatch:
        if _key(batch) not in self._blocks:
            raise StalePrepared(f"{self._path} is batched in another way")
        offset, length, checksum, boxes = self._blocks[_key(batch)]
        try:
            with self._path.open("rb") as file:
                file.seek(offset)
                block = file.read(length)
        except FileNotFoundError as error:
            raise StalePrepared(f"{self._path} was removed") from error
        if zlib.crc32(block) != checksum:
            raise StalePrepared(f"{self._path} is damaged")
        return from_words(boxes, block)


def _key(batch: Batch) -> str:
    return f"{batch.folder}/{batch.frames[0]}-{batch.frames[-1]}"


def _read_index(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            end = file.seek(max(path.stat().st_size - _FOOTER.size, 0))
            magic, version, start = _FOOTER.unpack(file.read(_FOOTER.size))
            if (magic, version) != (_MAGIC, PREPARED_VERSION) or start > end:
                raise StalePrepared(f"{path} is damaged, or from another release")
            file.seek(start)
            index: dict[str, Any] = json.loads(zlib.decompress(file.read(end - start)))
    except (FileNotFoundError, struct.error, DeflateError, ValueError) as error:
        raise StalePrepared(f"{path} is missing or damaged") from error
    return index
