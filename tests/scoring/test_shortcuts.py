"""Work that is skipped for speed must not change a figure."""

import numpy as np
import pytest
from scipy.ndimage import binary_dilation

from maskboard.scoring.masks import bits
from maskboard.scoring.masks.bits import Geometry, Patch
from maskboard.scoring.masks.run_lengths import RunLengthMasks
from maskboard.scoring.masks.shapes import Shape, boundary_match

GEOMETRY = Geometry(640, 200)


def shape_of(pixels):
    return Shape(bits.crop(Patch(0, 0, bits.pack(pixels)), GEOMETRY.radius), GEOMETRY, len(pixels))


def edge_of(mask):
    padded = np.pad(mask, ((0, 1), (0, 1)), mode="edge")
    return (mask != padded[1:, :-1]) | (mask != padded[:-1, 1:]) | (mask != padded[1:, 1:])


@pytest.mark.parametrize("share", [0.0001, 0.02])
@pytest.mark.parametrize("left", [0, 64 + GEOMETRY.radius + 1, 128 - 30 - GEOMETRY.radius, 610])
def test_specks_all_over_the_frame_give_the_plain_f(left, share):
    true = np.zeros((3, GEOMETRY.height, GEOMETRY.width), bool)
    true[0, :20, left : left + 30] = true[1:, 90:110, left : left + 30] = True
    predicted = np.roll(true, 9, axis=1) | (np.random.default_rng(left).random(true.shape) < share)
    y, x = np.ogrid[-GEOMETRY.radius : GEOMETRY.radius + 1, -GEOMETRY.radius : GEOMETRY.radius + 1]
    disk, expected = x**2 + y**2 <= GEOMETRY.radius**2, []
    for a, b in zip(map(edge_of, true), map(edge_of, predicted), strict=True):
        precision, recall = binary_dilation(a, disk)[b].mean(), binary_dilation(b, disk)[a].mean()
        expected.append(2 * precision * recall / (precision + recall))

    measured = boundary_match(shape_of(true), shape_of(predicted), bits.disk(GEOMETRY.radius))
    assert measured == pytest.approx(expected, abs=1e-12)


def test_targets_count_as_the_same_only_with_the_same_masks_on_the_same_frames():
    strings = {"a": {"0": ["13"]}, "same": {"0": ["13"]}, "other": {"0": ["22"]}, "later": {"1": ["13"]}}
    masks = RunLengthMasks(Geometry(2, 2), list(strings), strings.get)
    alike = [name for name in strings if masks.content_key(name) == masks.content_key("a")]
    assert alike == ["a", "same"]
