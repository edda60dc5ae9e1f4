"""Finds the box that holds the objects of a few frames, so that later passes can leave the rest alone."""

from collections.abc import Iterable, Iterator
from math import gcd

import numpy as np

from maskboard.scoring.masks.bits import WORD, Ids
from maskboard.scoring.masks.frames import Frames

_BAND = 32  # rows
_ROWS_TOGETHER = 8  # NumPy pays for each stretch that it reduces, so several rows are taken as one.


class Pixels:
    """A few frames, with the rows that are in use and the highest value in each column. Nothing is copied."""

    def __init__(self, frames: Frames) -> None:
        self.ids, self._rows = frames.ids, _used_rows(frames.lines)
        peaks = _column_peaks(frames.lines[:, self._rows])
        self._frame_peaks: list[int] = np.maximum.reduce(peaks, axis=1).tolist()
        self.peak = max(self._frame_peaks)
        self._column_peaks = (np.maximum.reduce(peaks) if len(peaks) > 1 else peaks).tobytes()[1:]
        self._foreground = self._columns_from(1)

    def box(self, lowest: int = 1) -> tuple[slice, slice]:
        """Rows and columns that hold every value from `lowest` up. The columns are whole words."""
        return self._rows, self._foreground if lowest == 1 else self._columns_from(lowest)

    def by_frame(self) -> Iterator[tuple[Ids, int]]:
        """For each frame, a box around its non-zero pixels, and its highest value."""
        return zip(self.ids[:, self._rows, self._foreground], self._frame_peaks, strict=True)

    def _columns_from(self, lowest: int) -> slice:
        reached = self._column_peaks.translate(bytes(lowest).ljust(256, b"\1"))
        left, right = max(reached.find(1), 0), reached.rfind(1) + 1
        # NumPy packs a row's whole words quickly, and what is left over slowly.
        return slice(left - left % WORD, right + -right % WORD)


def _used_rows(lines: Ids) -> slice:
    """The blank bands above and below are compared with zeros, and the rest are not read."""
    _, height, stride = lines.shape
    blank, frames = bytes(_BAND * stride), [frame.data.cast("B") for frame in lines]

    def first_used(tops: Iterable[int]) -> int | None:
        for top in tops:
            for frame in frames:
                if not blank.startswith(frame[top * stride : (top + _BAND) * stride]):
                    return top
        return None

    tops = range(0, height, _BAND)
    if (first := first_used(tops)) is None:
        return slice(0, 0)
    return slice(first, (first_used(reversed(tops)) or first) + _BAND)


def _column_peaks(lines: Ids) -> Ids:
    """The highest values, shaped (frames, columns)."""
    count, height, stride = lines.shape
    together = gcd(height, _ROWS_TOGETHER)
    peaks = np.maximum.reduce(lines.reshape(count, height // together, together * stride), axis=1, initial=0)
    by_frame: Ids = np.maximum.reduce(peaks.reshape(count, together, stride), axis=1)
    return by_frame
