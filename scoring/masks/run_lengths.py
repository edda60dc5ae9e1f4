"""COCO's compressed run-length strings.

A mask is read column by column, as alternating runs of background and object, background first. From the
fourth on, a run is stored as its difference from the run two before. Each number is written five bits to a
character, lowest bits first, in two's complement.
"""

import json
import threading
import zlib
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence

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
_DIGIT_STEPS = SIGN << 5 * np.arange(MAX_DIGITS - 1)  # From each of these, a number needs one more digit.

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

    def content_key(self, target: str) -> Hashable:
        return self._origin(target), *((frame, *strings) for frame, strings in self._load(target).items())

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
    # Transposing is slow. So each edge is marked in the box that holds the object, and the marks are summed
    # down the rows, eight columns at a time. A pixel is the object's after an odd number of edges.
    height, width = mask.shape
    columns, rows = np.divmod(edges, height)
    left, right = columns[0], columns[-1] + 1
    wraps = (columns[::2] != columns[1::2]).any()  # whether a run goes on in the next column
    top, bottom = (0, height) if wraps else (rows.min(), rows.max() + 1)
    box = np.zeros((bottom - top, -((left - right) // 8) * 8), np.uint8)
    if wraps:
        box[0, : right - left] = edges.searchsorted(np.arange(left, right) * height) & 1
    marks = (rows - top) * box.shape[1] + columns - left
    np.add.at(box.reshape(-1), marks, np.uint8(1))  # Runs of no length put several edges on one pixel.
    words = box.view(np.uint64)
    np.bitwise_xor.accumulate(words, out=words)
    box &= 1
    mask[top:bottom, left:right] |= box[:, : min(right, width) - left]


def runs_from_text(counts: object, pixels: int) -> Numbers:
    """Decode an untrusted COCO string into run lengths. Raises ValueError."""
    if not isinstance(counts, str) or not counts:
        raise ValueError('"counts" must be a string in COCO\'s compressed run-length form')
    runs, _ = numbers_in(counts.encode(errors="surrogatepass"), len(counts), pixels)
    runs[1::2] = runs[1::2].cumsum()
    runs[2::2] = runs[2::2].cumsum()
    if runs.min() < 0 or runs.max() > pixels or runs.sum() != pixels:
        raise ValueError(f"the runs do not add up to the frame's {pixels} pixels")
    return runs


def numbers_in(text: bytes, longest: int, pixels: int) -> tuple[Numbers, Numbers]:
    """The numbers in strings that lie end to end, and where each one's last digit is. Raises ValueError."""
    if longest > pixels + 2 * MAX_DIGITS:  # a character a pixel is the worst that a real mask takes
        raise ValueError('"counts" is longer than any mask of this size needs')
    malformed = '"counts" is not a valid run-length string'
    # Three zeros come first, so that every digit has three before it. Lower characters wrap round.
    digits = np.frombuffer(b"000" + text, dtype=np.uint8) - np.uint8(OFFSET)
    if digits.max() >= 2 * MORE or digits[-1] & MORE:
        raise ValueError(malformed)
    goes_on, bits = digits >= MORE, digits & BITS
    is_last = ~goes_on[3:]

    # Nearly all numbers have at most three digits, which fit 16 bits. Those are read at every place at once.
    short, is_longer = ((digits[3:] ^ SIGN).view(np.int8) - SIGN).astype(np.int16), is_last
    for before in (slice(2, -1), slice(1, -2)):
        is_longer = is_longer & goes_on[before]
        short *= is_longer.view(np.uint8) * BITS + 1
        short += is_longer.view(np.uint8) * bits[before]
    lasts = is_last.nonzero()[0]
    numbers = short.take(lasts).astype(np.int64)

    places = (is_longer & goes_on[:-3]).nonzero()[0]
    longer = lasts.searchsorted(places)
    for _ in range(3, MAX_DIGITS + 1):
        if not len(longer):
            return numbers, lasts
        numbers[longer] = numbers[longer] << 5 | bits[places]
        still = goes_on[places - 1]
        longer, places = longer[still], places[still] - 1
    raise ValueError(malformed)


def runs_to_text(runs: Numbers) -> str:
    numbers = runs.copy()
    numbers[3:] -= runs[1:-2]
    widths = _DIGIT_STEPS.searchsorted(np.maximum(numbers, ~numbers), side="right") + 1
    ends = widths.cumsum()
    places = np.arange(widths.sum()) - (ends - widths).repeat(widths)
    characters = (numbers.repeat(widths) >> 5 * places & BITS) + (MORE + OFFSET)
    characters[ends - 1] -= MORE
    text: bytes = characters.astype(np.uint8).tobytes()
    return text.decode()
