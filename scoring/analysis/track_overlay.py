"""One frame of tracks, which are run lengths, as a picture."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from maskboard.scoring.analysis.overlay import Picture, paint, verdicts
from maskboard.scoring.masks.bits import Ids
from maskboard.scoring.masks.run_lengths import runs_from_text
from maskboard.scoring.truth.json_truth import JsonTruth


def draw_tracks(
    truth: JsonTruth, predictions: list[Any], sequence: str, frame: int, longest_side: int
) -> Picture:
    """Draw one frame of a protocol without PNG masks, from its video's `predictions`."""
    video = truth.video(sequence)

    def union(masks: Sequence[str | None]) -> Ids:
        covered = np.zeros(video.width * video.height, np.uint8)
        for text in filter(None, masks):
            runs = runs_from_text(text, len(covered))
            covered |= np.repeat(np.arange(len(runs)) % 2 == 1, runs)
        return covered.reshape(video.width, video.height).T

    true, predicted = map(union, truth.protocol.masks_to_draw(video, predictions, frame))
    return paint(verdicts(true, predicted), None, longest_side)
