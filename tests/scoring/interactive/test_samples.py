import pytest

from maskboard.scoring.interactive.samples import CompressedMasks, read_starting_scribbles
from maskboard.scoring.truth.opening import open_truth
from tests.support.needs import real_data


@pytest.mark.slow
def test_a_truths_own_scribbles_are_used():
    with open_truth(real_data() / "truth/interactive.zip", "interactive") as truth:
        scribbles, drawn = read_starting_scribbles(truth, "blackswan")
        assert CompressedMasks(truth, "blackswan").open()[:].shape == (50, 480, 854)
    assert (list(scribbles), drawn) == ([1, 2, 3], False)
    assert scribbles[1]["scribbles"][0][0]["path"][0] == [0.50234, 0.24167]
