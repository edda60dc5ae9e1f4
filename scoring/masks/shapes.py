"""A mask over a batch of frames, and the two ways to compare one with another: by area and by boundary."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from maskboard.scoring.masks import bits
from maskboard.scoring.masks.bits import Counts, Footprint, Geometry, Patch
from maskboard.scoring.masks.nearness import count_near

Scores = NDArray[np.float64]


class Shape:
    """A mask over a batch of frames. Its boundary is found only when needed: many pairs never touch."""

    def __init__(self, mask: Patch | None, geometry: Geometry, frames: int) -> None:
        self.mask, self.geometry = mask, geometry
        self.area = bits.count(mask.words) if mask else np.zeros(frames, np.uint32)
        # cached_property would make threads queue: before Python 3.12 it has one lock for all instances.
        self._edge: Patch | None = None
        self._edge_length: Counts | None = None
        self._reaches: dict[Footprint, Patch] = {}

    @property
    def edge(self) -> Patch:
        if self._edge is None:
            assert self.mask is not None
            self._edge = bits.boundary(self.mask, self.geometry)
        return self._edge

    @property
    def has_edge(self) -> NDArray[np.bool_]:
        """Whether each frame has a boundary. The image's own edge is none, so a full frame has none."""
        return (self.area > 0) & (self.area < self.geometry.width * self.geometry.height)

    @property
    def edge_length(self) -> Counts:
        if self._edge_length is None:
            self._edge_length = bits.count(self.edge.words)
        return self._edge_length

    def reach(self, footprint: Footprint) -> Patch:
        """The area in which another boundary counts as matching this one."""
        if footprint not in self._reaches:
            self._reaches[footprint] = bits.dilate(self.edge, footprint)
        return self._reaches[footprint]

    def arrays(self) -> Iterator[NDArray[np.bool_]]:
        """Each whole frame, as a new array."""
        height, width = self.geometry.height, self.geometry.width
        for frame in range(len(self.area)):
            pixels = np.zeros((height, width), np.bool_)
            if self.mask:
                words, top, left = self.mask.words[frame], self.mask.top, self.mask.left * bits.WORD
                box = np.unpackbits(words.astype("<u8").view(np.uint8), axis=1, bitorder="little")
                inside = box[max(-top, 0) : height - top, max(-left, 0) : width - left]
                pixels[max(top, 0) :, max(left, 0) :][: inside.shape[0], : inside.shape[1]] = inside
            yield pixels

    def in_frames(self, chosen: NDArray[np.bool_]) -> "Shape":
        if chosen.all():
            return self
        mask = self.mask and Patch(self.mask.top, self.mask.left, self.mask.words[chosen])
        part = Shape(mask, self.geometry, int(chosen.sum()))
        part._edge = self._edge and Patch(self._edge.top, self._edge.left, self._edge.words[chosen])
        return part

    def resampled(self, rows: NDArray[np.intp], columns: NDArray[np.intp]) -> "Shape":
        """The shape at another size, made of copies of these rows and columns, which ascend."""
        geometry = Geometry(len(columns), len(rows))
        mask = self.mask and bits.resample(self.mask, rows, columns)
        return Shape(mask and bits.crop(mask, geometry.radius), geometry, len(self.area))


def intersection_and_union(true: Shape, predicted: Shape) -> tuple[Counts, Counts]:
    both = bits.count_shared(true.mask, predicted.mask) if true.mask and predicted.mask else true.area * 0
    return both, true.area + predicted.area - both


def boundary_match(true: Shape, predicted: Shape, footprint: Footprint) -> Scores:
    """The harmonic mean of the shares of each boundary that lie within `footprint` of the other.

    It is 1 where neither shape has a boundary. The footprint must fit within the geometry's radius.
    """
    match = (~(true.has_edge | predicted.has_edge)).astype(np.float64)
    if true.mask and predicted.mask and bits.shared_part(true.mask, predicted.mask):
        on_target, recalled = _matched_pixels(predicted, true, footprint)
        if on_target.any():
            precision = on_target / np.maximum(predicted.edge_length, 1)
            recall = recalled / np.maximum(true.edge_length, 1)
            np.divide(2 * precision * recall, precision + recall, out=match, where=on_target > 0)
    return match


def _matched_pixels(predicted: Shape, true: Shape, footprint: Footprint) -> tuple[Counts, Counts]:
    """How many pixels of each boundary lie near the other."""
    parts = bits.shared_part(predicted.edge, true.edge)
    if parts and (counts := count_near(*parts, footprint)):
        return counts
    on_target = bits.count_shared(predicted.edge, true.reach(footprint))
    if not on_target.any():  # Without precision the mean is 0, whatever the recall.
        return on_target, on_target
    if 2 * true.edge.words.size < predicted.edge.words.size:
        # Specks can stretch a prediction's box over the frame, but only those in the truth's box can match.
        # What grows past that box's sides lands in its margin, where the truth has no boundary.
        reach = bits.dilate(bits.within(predicted.edge, true.edge), footprint)
    else:
        reach = predicted.reach(footprint)
    return on_target, bits.count_shared(true.edge, reach)
