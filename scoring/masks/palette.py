"""The DAVIS palette, which gives each id a colour."""

import io

import numpy as np
from numpy.typing import NDArray


def _channel(label: int, channel: int) -> int:
    # The id's bits are dealt out to red, green and blue in turn, from each channel's top bit down.
    return sum((label >> (3 * turn + channel) & 1) << (7 - turn) for turn in range(3))


DAVIS_PALETTE = bytes(_channel(label, channel) for label in range(256) for channel in range(3))
"""256 colours as bytes of red, green and blue, ready for `Image.putpalette`."""


def encode_png(ids: NDArray[np.uint8]) -> bytes:
    """A mask of shape (h, w) as a palette PNG, the way DAVIS stores it."""
    from PIL import Image  # Scoring starts sooner without it.

    image = Image.fromarray(np.asarray(ids, np.uint8))
    image.putpalette(DAVIS_PALETTE)
    file = io.BytesIO()
    image.save(file, "PNG")
    return file.getvalue()
