"""One turn of a session: score a method's masks, and scribble on its worst frame."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from maskboard.scoring.interactive.measuring import frame_scores
from maskboard.scoring.interactive.rle import open_masks
from maskboard.scoring.interactive.robot import choose_frame, corrections
from maskboard.scoring.interactive.scribbles import Scribble, make_scribble
from maskboard.scoring.interactive.stacks import MaskStack
from maskboard.scoring.interactive.summary import Row


@dataclass(frozen=True, eq=False)
class Interaction:
    j: NDArray[np.float64]  # (objects, frames)
    f: NDArray[np.float64]
    frame: int  # the one that the robot chose; it has no strokes if it has no error
    scribble: Scribble

    def rows(self, scribble_idx: int, interaction: int, timing: float) -> list[Row]:
        """Each object's means, as `summarize` takes them."""
        means = zip(self.j.mean(axis=1).tolist(), self.f.mean(axis=1).tolist(), strict=True)
        return [
            Row(self.scribble["sequence"], scribble_idx, interaction, object_id, j, f, timing)
            for object_id, (j, f) in enumerate(means, 1)
        ]


def interact(
    sequence: str,
    truth: MaskStack,
    objects: int,
    pred_masks: object,
    *,
    used_frames: Collection[int] = (),
    candidates: Iterable[int] | None = None,
) -> Interaction:
    """Score a request's untrusted `pred_masks`, and draw the next scribble. Raises InvalidSubmission.

    `truth` holds the ids of every frame, and all are scored. Void, like any id above `objects`, is scored
    as background and never scribbled on. `used_frames` are the robot's earlier choices for this sample.
    """
    predicted = open_masks(pred_masks, truth.shape, objects)
    j, f = frame_scores(truth, predicted, objects)
    frame = choose_frame((j + f).mean(axis=0), used_frames, candidates)
    strokes = corrections(truth[frame], predicted[frame], objects)
    return Interaction(j, f, frame, make_scribble(sequence, len(truth), {frame: strokes}))
