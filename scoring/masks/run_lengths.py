"""COCO's compressed run-length strings.

A mask is read column by column, as alternating runs of background and object, background first. From the
fourth on, a run is stored as its difference from the run two before. Each number is written five bits to a
character, lowest bits first, in two's complement.
"""

import json
import threading
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from maskboard.scoring.masks.bits import Geometry, Ids
from maskboard.scoring.masks.frames import Frames
from maskboard.scoring.masks.ids import Encoding, PixelRule
from maskboard.scoring.masks.stores import MaskStore, Outcomes
from maskboard.scoring.problems.messages import Flaw

Numbers = NDArray[np.int64]
StringsByFrame = Mapping[str, Sequence[str]]  # by a frame's number. Its mask is the union of the strings.

OFFSET = 48  # "0" is the first of the 64 characters
MORE, SIGN, BITS = 0x20, 0x10, 0x1F
MAX_DIGITS = 7  # 35 bits: more than any frame has pixels, and too few to overflow a sum

# A target is loaded whole, but read a few frames at a time. What a thread keeps here ends with the thread.
_last_loaded = threading.local()


class RunLengthMasks(MaskStore):
    """Masks kept as COCO run lengths. `load` gives a target's strings, and `origin` their source."""

    def __init__(
        self,
        geometry: Geometry,
        targets: Sequence[str],
        load: Callable[[str], StringsByFrame],
        origin: Callable[[str], str] = lambda _: "the stored truth",
    ) -> None:
        self._geometry, self._targets, self._load, self._origin = geometry, targets, load, origin

    def read(
        self, target: str, frames: Sequence[int], geometry: Geometry, rule: PixelRule
    ) -> tuple[Frames, Outcomes]:
        masks = Frames.blank(len(frames), geometry)
        strings = self._strings_of(target)
        outcomes: Outcomes = [Encoding.ARRAY] * len(frames)
        for place, frame in enumerate(frames):
            for counts in strings.get(str(frame), ()):
                try:
                    add_runs(masks.ids[place], runs_from_text(counts, geometry.width * geometry.height))
                except ValueError as fault:
                    outcomes[place] = Flaw("bad_run_lengths", f"in {self._origin(target)}, {fault}")
        return masks, outcomes

    def _strings_of(self, target: str) -> StringsByFrame:
        if getattr(_last_loaded, "key", None) != (self, target):
            _last_loaded.strings, _last_loaded.key = self._load(target), (self, target)
        strings: StringsByFrame = _last_loaded.strings
        return strings

    def end_sizes(self) -> list[Geometry]:
        return [self._geometry]

    def checksums(self) -> list[int]:
        return [zlib.crc32(content) for _, content in self.files_to_keep()]

    def files_to_keep(self) -> Iterator[tuple[str, bytes]]:
        for target in self._targets:
            yield f"{target}.json", json.dumps(self._load(target)).encode()


def add_runs(mask: Ids, runs: Numbers) -> None:
    """Set the object's pixels to 1, and leave the others."""
    edges = np.cumsum(runs[: len(runs) // 2 * 2])
    if not len(edges):
        return
    # Transposing is slow, so only the box that holds the object is unpacked.
    height = mask.shape[0]
    left, right = edges[0] // height, -(-edges[-1] // height)
    lengths = np.diff(edges, prepend=left * height, append=right * height)
    columns = np.repeat((np.arange(len(lengths)) & 1).astype(np.uint8), lengths).reshape(-1, height)
    if len(rows := np.flatnonzero(columns.any(axis=0))):
        used = slice(rows[0], rows[-1] + 1)
        mask[used, left:right] |= columns[:, used].T


def runs_from_text(counts: object, pixels: int) -> Numbers:
    """Decode an untrusted COCO string into run lengths. Raises ValueError."""
    if not isinstance(counts, str) or not counts:
        raise ValueError('"counts" must be a string in COCO\'s compressed run-length form')
    if len(counts) > pixels + 2 * MAX_DIGITS:  # a character a pixel is the worst that a real mask takes
        raise ValueError('"counts" is longer than any mask of this size needs')
    malformed = '"counts" is not a valid run-length string'
    if not counts.isascii():
        raise ValueError(malformed)
    digits = np.frombuffer(counts.encode(), dtype=np.uint8) - np.uint8(OFFSET)  # lower characters wrap round
    if digits.max() >= 2 * MORE or digits[-1] & MORE:
        raise ValueError(malformed)
    lasts = np.flatnonzero(digits < MORE)
    widths = np.diff(lasts, prepend=-1)
    if widths.max() > MAX_DIGITS:
        raise ValueError(malformed)

    firsts = lasts - widths + 1
    places = np.arange(len(digits)) - np.repeat(firsts, widths)
    runs = np.add.reduceat((digits & BITS).astype(np.int64) << 5 * places, firsts)
    runs -= (digits[lasts] >= SIGN).astype(np.int64) << 5 * widths
    runs[1::2] = runs[1::2].cumsum()
    runs[2::2] = runs[2::2].cumsum()
    if runs.min() < 0 or runs.max() > pixels or runs.sum() != pixels:
        raise ValueError(f"the runs do not add up to the frame's {pixels} pixels")
    return runs


def runs_to_text(runs: Numbers) -> str:
    numbers = runs.copy()
    numbers[3:] -= runs[1:-2]
    rest = numbers[:, None] >> 5 * np.arange(MAX_DIGITS)
    more = (rest < -SIGN) | (rest >= SIGN)  # what is left does not fit one signed digit
    written = np.column_stack([np.ones(len(runs), dtype=bool), more[:, :-1]])
    text: bytes = ((rest & BITS) + MORE * more + OFFSET)[written].astype(np.uint8).tobytes()
    return text.decode()
