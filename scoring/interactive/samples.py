"""What the track needs from a truth: each sequence's masks and starting scribbles."""

import numpy as np
from numpy.typing import NDArray
from zlib_ng import zlib_ng

from maskboard.scoring.contract.batches import batches_of
from maskboard.scoring.interactive.robot import starting_scribbles
from maskboard.scoring.interactive.scribbles import Scribble, parse_scribble
from maskboard.scoring.interactive.stacks import LazyMasks
from maskboard.scoring.problems.messages import shown
from maskboard.scoring.truth.reading import Truth


class CompressedMasks:
    """Every frame of a sequence's truth, with void kept, in a small part of the memory of an array."""

    def __init__(self, truth: Truth, sequence: str) -> None:
        facts = truth.sequences[sequence]
        self._shape = (len(facts.frames), facts.height, facts.width)
        self._frames = [
            zlib_ng.compress(mask.astype(np.uint8, copy=False).tobytes(), 2)
            for batch in batches_of([facts], scored_only=False)
            for mask in truth.read_batch(batch).ids
        ]
        self.nbytes = sum(map(len, self._frames))

    def open(self) -> LazyMasks:
        return LazyMasks(self._shape, self._paint)

    def _paint(self, index: int, mask: NDArray[np.uint8]) -> None:
        pixels = zlib_ng.decompress(self._frames[index], bufsize=mask.size)
        mask[:] = np.frombuffer(pixels, np.uint8).reshape(mask.shape)


def read_starting_scribbles(truth: Truth, sequence: str) -> tuple[dict[int, Scribble], bool]:
    """The scribbles by number, and whether the robot had to draw them. Raises UnusableTruth."""
    facts = truth.sequences[sequence]
    if not (files := truth.scribbles(sequence)):
        drawn = starting_scribbles(sequence, CompressedMasks(truth, sequence).open(), facts.objects)
        return dict(enumerate(drawn, 1)), True
    return {
        index: parse_scribble(
            data,
            f"Scribbles/{shown(sequence)}/{index:03d}.json",
            sequence=sequence,
            frames=len(facts.frames),
            objects=facts.objects,
        )
        for index, data in sorted(files.items())
    }, False
