"""A PNG's pixels have a header and a checksum of their own, inside those of its chunks."""

import numpy as np
import pytest

from maskboard.scoring.masks import png
from maskboard.scoring.masks.palette import encode_png
from maskboard.scoring.problems.messages import Flaw


@pytest.mark.parametrize("place", [0, -1], ids=["header", "checksum"])
def test_a_wrong_one_is_damage(place):
    image = png.parse(encode_png(np.eye(40, dtype=np.uint8)))
    pixels = bytearray(image.pixels)
    pixels[place] ^= 1
    with pytest.raises(Flaw) as raised:
        image._replace(pixels=bytes(pixels)).lines()
    assert raised.value.code == "damaged_png"
