"""Finds the box that holds the objects of a few frames, so that later passes can leave the rest alone."""

from collections.abc import Iterator

import numpy as np

from maskboard.scoring.masks.bits import WORD, Ids
from maskboard.scoring.masks.frames import Frames

_BAND = 16  # rows. NumPy pays for each stretch that it reduces, so rows are searched a band at a time.


class Pixels:
    """A few frames, with the highest value in each band of rows and in each column. Nothing is copied."""

    def __init__(self, frames: Frames) -> None:
        self.ids, lines = frames.ids, frames.lines
        count, height, stride = lines.shape
        band_starts = np.arange(0, height * stride, _BAND * stride)
        by_band = np.maximum.reduceat(lines.reshape(count, -1), band_starts, axis=1)
        self._frame_peaks: list[int] = by_band.max(axis=1).tolist()
        self.peak = max(self._frame_peaks)
        self._band_peaks = by_band.max(axis=0).tobytes()
        rows = self._rows_from(1)
        self._column_peaks = lines[:, rows].max(axis=(0, 1), initial=0).tobytes()[1:]
        self._foreground = rows, self._columns_from(1)

    def box(self, lowest: int = 1) -> tuple[slice, slice]:
        """The rows and columns that hold every value from `lowest` up. The columns are whole words."""
        return self._foreground if lowest == 1 else (self._rows_from(lowest), self._columns_from(lowest))

    def by_frame(self) -> Iterator[tuple[Ids, int]]:
        """For each frame, a box around its non-zero pixels, and its highest value."""
        rows, columns = self.box()
        return zip(self.ids[:, rows, columns], self._frame_peaks, strict=True)

    def _rows_from(self, lowest: int) -> slice:
        first, stop = _span_from(lowest, self._band_peaks)
        return slice(first * _BAND, stop * _BAND)

    def _columns_from(self, lowest: int) -> slice:
        left, right = _span_from(lowest, self._column_peaks)
        # NumPy packs a row's whole words quickly, and what is left over slowly.
        return slice(left - left % WORD, right + -right % WORD)


def _span_from(lowest: int, peaks: bytes) -> tuple[int, int]:
    """The start and stop of the peaks that reach `lowest`. On so few values, NumPy would be slower."""
    reached = peaks.translate(bytes(lowest).ljust(256, b"\1"))
    return max(reached.find(1), 0), reached.rfind(1) + 1
