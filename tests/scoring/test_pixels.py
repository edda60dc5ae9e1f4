"""The box of a few frames holds every pixel that is looked for, and little more."""

import numpy as np
import pytest

from maskboard.scoring.masks.frames import Frames, values_in
from maskboard.scoring.masks.pixels import Pixels


@pytest.mark.parametrize("height", [1, 31, 32, 101, 104])
@pytest.mark.parametrize("column", [0, 63, 64, 199])
def test_one_pixel_in_any_row_of_any_frame(height, column):
    for row in range(height):
        ids = np.zeros((3, height, 200), np.uint8)
        ids[row % 3, row, column] = 5
        pixels = Pixels(Frames.from_ids(ids))

        found = [(int(box.sum()), peak) for box, peak in pixels.by_frame()]
        assert found == [(5, 5) if frame == row % 3 else (0, 0) for frame in range(3)]
        rows, columns = pixels.rows, pixels.columns
        assert (rows.stop - rows.start, columns.stop - columns.start) == (32, 64)


def test_blank_frames_have_an_empty_box():
    pixels = Pixels(Frames.from_ids(np.zeros((2, 70, 90), np.uint8)))
    assert [(box.size, peak) for box, peak in pixels.by_frame()] == [(0, 0), (0, 0)]


@pytest.mark.parametrize("values", [[], [1], [2], [1, 3, 20], [2, 21], [1, 255]], ids=str)
def test_the_values_in_a_box_are_its_own(values):
    ids = np.full((9, 12), 7, np.uint8)
    box = ids[2:8, 3:9]
    box[:] = 0
    box[-1, 6 - len(values) :] = values
    assert values_in(box) == set(values)
