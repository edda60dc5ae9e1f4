"""J and F of a sequence's masks, a batch of frames at a time."""

from collections.abc import Iterator

import numpy as np

from maskboard.scoring.contract.batches import frames_per_batch
from maskboard.scoring.interactive.stacks import MaskStack
from maskboard.scoring.masks.bits import Geometry, Ids
from maskboard.scoring.masks.foreground import Foreground
from maskboard.scoring.masks.frames import Frames
from maskboard.scoring.masks.pixels import Pixels
from maskboard.scoring.masks.shapes import Scores, Shape
from maskboard.scoring.protocols import SESSION_PROTOCOL


def frame_scores(truth_ids: MaskStack, predicted_ids: MaskStack, objects: int) -> tuple[Scores, Scores]:
    """J and F of ids 1 to `objects`, shaped (objects, frames), for two stacks shaped (frames, h, w)."""
    if len(truth_ids.shape) != 3 or truth_ids.shape != predicted_ids.shape:
        raise ValueError(f"Expected two stacks of one shape: {truth_ids.shape}, {predicted_ids.shape}")
    frames, height, width = truth_ids.shape
    geometry = Geometry(width, height)

    def shapes(stack: Ids) -> Iterator[Shape]:
        foreground = Foreground(geometry)
        foreground.add(Pixels(Frames.from_ids(stack)))
        for mask in foreground.masks(range(1, objects + 1)):
            yield Shape(mask, geometry, len(stack))

    j, f = np.empty((objects, frames)), np.empty((objects, frames))
    step = frames_per_batch(geometry)
    for start in range(0, frames, step):
        span = slice(start, start + step)
        for row, pair in enumerate(zip(shapes(truth_ids[span]), shapes(predicted_ids[span]), strict=True)):
            j[row, span], f[row, span] = SESSION_PROTOCOL.measure(*pair)
    return j, f
