"""The robot that plays the user. The same masks always get the same scribble."""

from collections.abc import Collection, Iterable

import numpy as np
from numpy.typing import NDArray

from maskboard.scoring.interactive.scribbles import (
    STARTING_SCRIBBLES,
    Scribble,
    Stroke,
    make_scribble,
    make_stroke,
)
from maskboard.scoring.interactive.stacks import MaskStack
from maskboard.scoring.interactive.strokes import centre_lines

Ids = NDArray[np.uint8]


def choose_frame(
    scores: NDArray[np.float64], used: Collection[int] = (), candidates: Iterable[int] | None = None
) -> int:
    """The worst candidate, and an unused one if there is any. Without a valid candidate, any frame is one."""
    everything = set(range(len(scores)))
    allowed = everything.intersection(candidates or ()) or everything
    return min(allowed.difference(used) or allowed, key=lambda frame: (scores[frame], frame))


def corrections(truth: Ids, predicted: Ids, objects: int) -> list[Stroke]:
    """Draw strokes over one frame's mislabelled pixels, for the background and for each object."""
    wrong = truth != predicted
    return [
        make_stroke(line, label, truth.shape)
        for label in range(objects + 1)
        for line in centre_lines(wrong & (truth == label))
    ]


def starting_scribbles(
    sequence: str, truth: MaskStack, objects: int, count: int = STARTING_SCRIBBLES
) -> list[Scribble]:
    """Draw scribbles for a truth with none. Each marks every object, in its own part of the video."""
    areas = np.array([[np.count_nonzero(mask == id_) for id_ in range(1, objects + 1)] for mask in truth])
    # Frames rank by how many objects are visible, and then by the visibility of the most hidden one.
    shares = areas / np.maximum(areas.max(axis=0), 1)
    showing, clearness = np.count_nonzero(areas, axis=1), np.where(areas > 0, shares, 1).min(axis=1)
    parts = np.array_split(np.flatnonzero(showing == showing.max()), count)
    frames = [int(part[clearness[part].argmax()]) for part in parts if part.size]
    return [
        make_scribble(sequence, len(truth), {frame: _mark_objects(truth[frame], objects)})
        for frame in (frames * count)[:count]
    ]


def _mark_objects(truth: Ids, objects: int) -> list[Stroke]:
    strokes = []
    for id_ in range(1, objects + 1):
        region = truth == id_
        if region.any():
            # An object too small for a line still has to be pointed out.
            lines = centre_lines(region) or [np.argwhere(region)[[0, 0]]]
            strokes += [make_stroke(line, id_, truth.shape) for line in lines]
    return strokes
