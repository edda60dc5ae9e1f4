import numpy as np
import pytest
from scipy import ndimage

from maskboard.scoring.interactive.strokes import MAX_POINTS, MAX_STROKES, centre_lines, dilate

Y, X = np.indices((200, 301))
DISTANCE = np.hypot(Y - 100, X - 150)


@pytest.mark.parametrize("radius", [1, 1.5, 2.9, 7.3, 16])
@pytest.mark.parametrize("outside", [False, True])
def test_dilation_is_by_an_exact_disk(radius, outside):
    region = np.random.default_rng(0).random((70, 91)) < 0.002
    distances = ndimage.distance_transform_edt(~np.pad(region, 1, constant_values=outside))[1:-1, 1:-1]
    assert np.array_equal(dilate(region, radius, outside=outside), distances <= radius)


@pytest.mark.parametrize(
    ("region", "shortest"),
    [
        pytest.param((abs(Y - 50) < 10) & (abs(X - 150) < 100), 150, id="bar"),
        pytest.param(DISTANCE < 40, 20, id="disk"),
        pytest.param(abs(DISTANCE - 60) < 5, 300, id="ring"),
        pytest.param(Y == 0, 290, id="hairline on the edge"),
        pytest.param(Y >= 0, 80, id="whole frame"),
        pytest.param(abs(DISTANCE - 0.5) < 1, 0, id="speck"),
    ],
)
def test_a_shape_gets_one_unbroken_line_inside_it(region, shortest):
    lines = centre_lines(region)
    assert len(lines) == bool(shortest)
    for line in lines:
        assert len(line) >= shortest
        assert region[tuple(line.T)].all()
        assert (np.abs(np.diff(line, axis=0)).max(axis=1) == 1).all()


def test_a_thin_fringe_beside_a_thick_part_is_left_alone():
    [line] = centre_lines((DISTANCE < 40) | (Y == 190))
    assert (DISTANCE[tuple(line.T)] < 40).all()


@pytest.mark.parametrize("seed", range(20))
def test_lines_stay_inside_random_shapes(seed):
    rng = np.random.default_rng(seed)
    field = ndimage.gaussian_filter(rng.normal(size=(120, 161)), rng.uniform(1, 15))
    region = field > np.quantile(field, rng.uniform(0.1, 0.9))
    assert region[tuple(np.concatenate(centre_lines(region)).T)].mean() >= 0.99


@pytest.mark.parametrize("region", [(X + Y) % 2 == 0, Y % 2 == 0], ids=["checks", "stripes"])
def test_noise_gets_a_bounded_answer(region):
    lines = centre_lines(region)
    assert 1 <= len(lines) <= MAX_STROKES
    assert max(map(len, lines)) <= MAX_POINTS
