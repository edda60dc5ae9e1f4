"""Matching block by block gives what growing the boundaries gives."""

import numpy as np
import pytest

from maskboard.scoring.masks import bits
from maskboard.scoring.masks.nearness import count_near
from maskboard.scoring.protocols.mose_v2 import fractional_disk

ROOM = 24  # for a boundary to grow into


def by_growing(first, second, footprint):
    padded = [np.pad(words, ((0, 0), (ROOM, ROOM), (1, 1))) for words in (first, second)]
    a, b = (bits.Patch(0, 0, words) for words in padded)
    return bits.count_shared(a, bits.dilate(b, footprint)), bits.count_shared(b, bits.dilate(a, footprint))


@pytest.mark.parametrize(
    "footprint",
    [*map(bits.disk, range(11, 24)), *map(fractional_disk, (11.75, 12.2, 17.62, 18.5, 22.9))],
    ids=lambda footprint: f"{len(footprint)} columns",
)
def test_scattered_pixels_up_to_every_edge(footprint):
    rng = np.random.default_rng(len(footprint))
    pixels = rng.random((2, 40, 83, 192)) < 0.0006
    pixels[0, ::2, [0, -1], [0, -1]] = pixels[1, 1::2, [0, -1], [-1, 0]] = True
    first, second = map(bits.pack, pixels)

    counts = count_near(first, second, footprint)

    np.testing.assert_array_equal(counts, by_growing(first, second, footprint))
    assert 0 < counts[0].sum() < pixels[0].sum()


@pytest.mark.parametrize("start", [(24, 24), (31, 31), (27, 63)])
def test_one_pixel_at_every_distance_from_another(start):
    moves = np.mgrid[-20:21, -20:21].reshape(2, -1)
    fixed, moved = np.zeros((2, moves.shape[1], 56, 128), bool)
    fixed[:, start[0], start[1]] = True
    moved[np.arange(len(moved)), start[0] + moves[0], start[1] + moves[1]] = True

    counts = count_near(bits.pack(fixed), bits.pack(moved), bits.disk(18))

    np.testing.assert_array_equal(counts, [np.hypot(*moves) <= 18] * 2)


def test_dense_boundaries_are_left_to_be_grown():
    everywhere, here_and_there = np.ones((1, 400, 640), bool), np.zeros((1, 400, 640), bool)
    here_and_there[:, ::48, ::48] = True
    assert count_near(bits.pack(everywhere), bits.pack(here_and_there), bits.disk(18)) is None
