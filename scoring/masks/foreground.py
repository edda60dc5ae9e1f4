"""From ids at a byte a pixel to binary masks.

Passes over bytes are the costly part of scoring, and most of a frame is background. So one pass finds where
the ids lie, and every later pass reads only the box that can hold what it looks for.
"""

from collections.abc import Callable, Iterator, Sequence
from math import ceil

import numpy as np
from numpy.typing import NDArray

from maskboard.scoring.masks.bits import WORD, Geometry, Ids, Patch, Words, crop, erase, span
from maskboard.scoring.masks.frames import Frames, highest_below, values_in

_PixelTest = Callable[[Ids], Ids | NDArray[np.bool_]]

_BAND = 16  # rows. NumPy pays for each stretch that it reduces, so rows are searched a band at a time.


class _Part:
    """Frames that lie together in memory, with the highest id in each band of rows and in each column."""

    def __init__(self, lines: Ids) -> None:
        frames, height, stride = lines.shape
        self.ids = lines[:, :, 1:]
        by_band = np.maximum.reduceat(lines.reshape(frames, -1), np.arange(0, height, _BAND) * stride, axis=1)
        self.frame_peaks: list[int] = by_band.max(axis=1).tolist()
        self.peak = max(self.frame_peaks)
        self._band_peaks = by_band.max(axis=0)
        first, stop = span(self._band_peaks)
        used = lines[:, first * _BAND : stop * _BAND]
        self._column_peaks = (used[0] if frames == 1 else used.max(axis=0)).max(axis=0, initial=0)[1:]
        self._boxes: dict[int, tuple[slice, slice]] = {}

    def box(self, lowest: int = 1) -> tuple[slice, slice]:
        """The rows and columns that hold every id from `lowest` up. The columns start at a multiple of 8."""
        if lowest not in self._boxes:
            (first, stop), (left, right) = (
                span(self._band_peaks >= lowest),
                span(self._column_peaks >= lowest),
            )
            rows = slice(first * _BAND, min(stop * _BAND, self.ids.shape[1]))
            self._boxes[lowest] = rows, slice(left - left % 8, right)
        return self._boxes[lowest]


class Foreground:
    """The non-zero pixels of some frames. The frames are neither copied nor changed."""

    def __init__(self, frames: Frames) -> None:
        self._parts = [_Part(lines) for lines in frames.parts]
        _, height, width = self._parts[0].ids.shape
        self._radius = Geometry(width, height).radius
        self.peak = max(part.peak for part in self._parts)

    def by_frame(self) -> Iterator[tuple[Ids, int]]:
        """For each frame, a box around its non-zero pixels, and its highest id."""
        for part in self._parts:
            rows, columns = part.box()
            yield from zip(part.ids[:, rows, columns], part.frame_peaks, strict=True)

    def values(self) -> frozenset[int]:
        return frozenset().union(*(values_in(ids) for ids, peak in self.by_frame() if peak))

    def highest_other_than(self, value: int) -> int:
        return max(highest_below(ids, peak) if peak == value else peak for ids, peak in self.by_frame())

    def everything(self) -> Patch | None:
        """The mask of all ids together."""
        return crop(self._packed(lambda ids: ids, 1), self._radius) if self.peak else None

    def mask(self, label: int) -> Patch | None:
        if label > self.peak:
            return None
        return crop(self._packed(lambda ids: ids == label, label), self._radius)

    def masks(self, labels: Sequence[int]) -> Iterator[Patch | None]:
        """The mask of each of these ids, one at a time."""
        present, depth = [label for label in labels if label <= self.peak], self.peak.bit_length()
        if self.peak == 1:
            return (self.everything() if label == 1 else None for label in labels)
        if self.peak == 2 and len(present) == 2:
            return self._of_two_ids(labels)
        if len(present) <= depth + 1:
            return map(self.mask, labels)
        return self._by_binary_digits(labels, depth)

    def _of_two_ids(self, labels: Sequence[int]) -> Iterator[Patch | None]:
        """Packing takes any non-zero byte for a 1, so the first id needs no comparison."""
        first, second = self._packed(lambda ids: ids, 1), self.mask(2)
        if second:
            erase(first, second)
        masks = {1: crop(first, self._radius), 2: second}
        return map(masks.get, labels)

    def _by_binary_digits(self, labels: Sequence[int], depth: int) -> Iterator[Patch | None]:
        """One pass for each binary digit, not for each id."""
        digits = [
            self._packed(np.uint8(1 << place).__and__, 1 << place, room_for=1) for place in range(depth)
        ]
        choices = [(~digit.words, digit.words) for digit in digits]
        for label in labels:
            if label > self.peak:
                yield None
                continue
            words: Words = choices[0][label & 1] & choices[1][label >> 1 & 1]
            for place in range(2, depth):
                words &= choices[place][label >> place & 1]
            yield crop(digits[0].like(words), self._radius)

    def _packed(self, test: _PixelTest, lowest: int, room_for: int | None = None) -> Patch:
        """The pixels that pass a test, which no id below `lowest` does.

        The patch is the box of the ids from `room_for` up, or else of those that were tested.
        """
        room_for = room_for or lowest
        boxes = [part.box(room_for) for part in self._parts if part.peak >= room_for]
        top, bottom = min(rows.start for rows, _ in boxes), max(rows.stop for rows, _ in boxes)
        left = min(columns.start for _, columns in boxes) // WORD
        right = ceil(max(columns.stop for _, columns in boxes) / WORD)
        words = np.zeros((sum(len(part.ids) for part in self._parts), bottom - top, right - left), "<u8")
        remaining = words.view(np.uint8)
        for part in self._parts:
            own, remaining = remaining[: len(part.ids)], remaining[len(part.ids) :]
            if part.peak >= lowest:
                rows, columns = part.box(lowest)
                packed = np.packbits(test(part.ids[:, rows, columns]), axis=2, bitorder="little")
                start = (columns.start - left * WORD) // 8
                own[:, rows.start - top : rows.stop - top, start : start + packed.shape[2]] = packed
        return Patch(top, left, words)
