"""Masks hold just the pixels of their id, however the frames were added."""

import numpy as np
import pytest

from maskboard.scoring.masks.bits import WORD, Geometry
from maskboard.scoring.masks.foreground import Foreground
from maskboard.scoring.masks.frames import Frames
from maskboard.scoring.masks.pixels import Pixels

HEIGHT, WIDTH = 53, 203


def part_with(rng, values):
    ids = np.zeros((2, HEIGHT, WIDTH), np.uint8)
    for value in values:
        top, left = rng.integers((HEIGHT, WIDTH))
        ids[rng.integers(2), top : top + 20, left : left + 70] = value
    return ids


def places(mask):
    if mask is None:
        return []
    pixels = np.unpackbits(mask.words.view(np.uint8), axis=2, bitorder="little")
    return (np.argwhere(pixels) + np.array([0, mask.top, WORD * mask.left])).tolist()


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(
    "values",
    [
        [[], []],
        [[1], [], [2]],
        [[1, 2, 255], [255], [1, 255]],
        [[1], [1, 2], [3, 255, 1], [7, 255, 4]],
        [[2, 1], [21, 254, 255, 128]],
    ],
    ids=str,
)
def test_parts_with_different_ids(values, seed):
    rng = np.random.default_rng(seed)
    parts = [part_with(rng, of_part) for of_part in values]
    by_id, as_one = Foreground(Geometry(WIDTH, HEIGHT)), Foreground(Geometry(WIDTH, HEIGHT))
    for part in parts:
        by_id.add(Pixels(Frames.from_ids(part)))
        as_one.add(Pixels(Frames.from_ids(part)), as_one=True)

    ids, labels = np.concatenate(parts), [*range(1, 9), 21, 128, 254, 255]
    assert list(map(places, by_id.masks(labels))) == [np.argwhere(ids == k).tolist() for k in labels]
    assert by_id.highest_id == ids[ids != 255].max()
    assert list(map(places, as_one.masks([1, 2]))) == [np.argwhere(ids).tolist(), []]
