"""Ids at a byte a pixel."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from maskboard.scoring.compat import Self
from maskboard.scoring.masks.bits import Geometry, Ids

# Smaller frames are joined, so that NumPy is called less often. Joining larger ones costs more than it saves.
_LARGE_FRAME_BYTES = 800_000


@dataclass(frozen=True)
class Frames:
    """Whole frames with a zero before each row. Most PNG masks inflate to just that."""

    parts: Sequence[Ids]  # each is (frames, height, 1 + width), contiguous, and perhaps read-only

    @classmethod
    def from_ids(cls, ids: Ids) -> Self:
        count, height, width = ids.shape
        lines = np.zeros((count, height, 1 + width), np.uint8)
        lines[:, :, 1:] = ids
        return cls([lines])

    @classmethod
    def from_lines(cls, frames: Sequence[bytes], geometry: Geometry) -> Self:
        """An empty string stands for a blank frame."""
        size = geometry.height * (1 + geometry.width)
        parts = [frame or bytes(size) for frame in frames]
        if size < _LARGE_FRAME_BYTES:
            parts = [b"".join(parts)]
        return cls(
            [
                np.frombuffer(part, np.uint8).reshape(-1, geometry.height, size // geometry.height)
                for part in parts
            ]
        )

    @property
    def lines(self) -> Ids:
        return self.parts[0] if len(self.parts) == 1 else np.concatenate(self.parts)

    @property
    def ids(self) -> Ids:
        return self.lines[:, :, 1:]

    @property
    def corners(self) -> Ids:
        return np.concatenate([part[:, [0, 0, -1, -1], [1, -1, 1, -1]] for part in self.parts])


def highest_below(ids: Ids, peak: int) -> int:
    """The largest value other than `peak`, which is the largest of all."""
    wrapped = int((ids + np.uint8(256 - peak)).max())  # the peak overflows to 0
    return max(wrapped - (256 - peak), 0)


def values_in(ids: Ids) -> frozenset[int]:
    """The non-zero values. Masks are made of long runs, so only the start of each is looked at."""
    flat = ids.reshape(-1)
    run_values = flat[1:][flat[1:] != flat[:-1]]
    return frozenset({int(flat[0]), *np.flatnonzero(np.bincount(run_values)).tolist()} - {0})
