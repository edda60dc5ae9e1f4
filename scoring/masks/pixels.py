"""Finds the box that holds the objects of a few frames, so that later passes can leave the rest alone."""

from collections.abc import Iterable, Iterator

from maskboard.scoring.masks.bits import WORD, Ids, span
from maskboard.scoring.masks.frames import Frames

_BAND = 32  # rows


class Pixels:
    """A few frames, with the box that holds all their non-zero pixels. Nothing is copied."""

    def __init__(self, frames: Frames) -> None:
        self.ids, self.rows = frames.ids, _used_rows(frames.lines)
        peaks = frames.lines[:, self.rows].max(axis=1, initial=0)  # (frames, columns)
        self._frame_peaks: list[int] = peaks.max(axis=1).tolist()
        self.peak = max(self._frame_peaks)
        left, right = span(peaks.max(axis=0)[1:])
        self.columns = slice(left - left % WORD, right + -right % WORD)  # whole words
        self.boxed = self.ids[:, self.rows, self.columns]

    def by_frame(self) -> Iterator[tuple[Ids, int]]:
        """Yield each frame's part of the box, and its highest value."""
        return zip(self.boxed, self._frame_peaks, strict=True)


def _used_rows(lines: Ids) -> slice:
    """The rows between the blank bands at the top and the bottom. Only those bands are read."""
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
