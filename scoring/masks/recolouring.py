"""Gives back the ids of a mask whose palette an image tool has cut down or reordered."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from maskboard.scoring.masks.bits import Ids
from maskboard.scoring.masks.palette import DAVIS_PALETTE

_BLACK, _WHITE = bytes(3), b"\xff" * 3
_SHORT_PALETTE = 64  # colours. A longer one that is not all in use was chosen, and not left by a tool.
_UNSEEN_GREY = 32  # Nobody picks greys this dark to show objects, so they were ids before they were colours.
_FULL_BGR_FROM = 4  # colours. Fewer could be in that order by chance.


def _triples(palette: bytes) -> list[bytes]:
    return [palette[start : start + 3] for start in range(0, len(palette) - 2, 3)]


_DAVIS = _triples(DAVIS_PALETTE)
_DAVIS_IN_BGR = [colour[::-1] for colour in _DAVIS]
# A widely copied form of the palette has 191 for 192.
ID_OF_COLOUR = {
    form: k for k, colour in enumerate(_DAVIS) for form in (colour, colour.replace(b"\xc0", b"\xbf"))
}


class _Meaning(NamedTuple):
    ids: list[int]  # of each index, up to the padding
    in_bgr: bool = False


def looks_reordered(palette: bytes, lines: bytes, *, binary: bool) -> bool:
    """Whether a pixel's colour suggests another id than its index does."""
    moved = _moved_indices(palette, binary)
    return bool(moved) and bool(np.isin(np.frombuffer(lines, np.uint8), moved).any())


def ids_by_colour(palette: bytes, lines: bytes, highest_id: int | None, *, binary: bool) -> Ids | None:
    """The id of each index, or None where the indices are to be taken as they are."""
    meaning = _meaning(palette, binary)
    if meaning is None:
        return None
    ids, past_highest = (
        meaning.ids,
        highest_id is not None and max(set(meaning.ids) - {255}, default=0) > highest_id,
    )
    if meaning.in_bgr and (past_highest or len(ids) >= _FULL_BGR_FROM):
        return None
    used = {index for index in range(1, len(ids)) if index in lines}
    if np.frombuffer(lines, np.uint8).max() >= len(ids):
        return None
    has_unused = any(ids[index] and index not in used for index in range(1, len(ids)))
    if has_unused and (past_highest or len(ids) > _SHORT_PALETTE):
        return None
    return np.array(ids, np.uint8)


@lru_cache(64)
def _meaning(palette: bytes, binary: bool) -> _Meaning | None:
    """The ids that a palette's colours stand for, or None where they tell no more than the indices."""
    if not (colours := _triples(palette)):
        return None
    levels = [colour[0] for colour in colours if colour == colour[:1] * 3]
    dark = [level for level in levels if level != 255]
    if len(levels) == len(colours) and 0 < max(dark, default=0) <= _UNSEEN_GREY:
        meaning = _Meaning(levels)
    else:
        # Tools pad a palette with black, white or a ramp of greys.
        while len(colours) > 1 and colours[-1] in (_WHITE, bytes([len(colours) - 1] * 3)):
            colours.pop()
        while len(colours) > 1 and colours[-1] == _BLACK and _BLACK in colours[:-1]:
            colours.pop()
        if not all(colour in ID_OF_COLOUR for colour in colours):
            return None
        meaning = _Meaning([ID_OF_COLOUR[c] for c in colours], colours == _DAVIS_IN_BGR[: len(colours)])
    if binary:
        return meaning if meaning.ids[0] and 0 in meaning.ids else None
    return meaning if any(k not in (0, index) for index, k in enumerate(meaning.ids)) else None


@lru_cache(64)
def _moved_indices(palette: bytes, binary: bool) -> list[int]:
    colours = _triples(palette)
    if colours[:1] != [_BLACK]:
        return [index for index, colour in enumerate(colours) if colour == _BLACK]
    visible = {index: colour for index, colour in enumerate(colours) if colour != _BLACK}
    if binary or not set(visible.values()) <= set(_DAVIS):
        return []
    return [index for index, colour in visible.items() if colour != _DAVIS[index]]
