"""From ids at a byte a pixel to binary masks.

Passes over bytes are the costly part of scoring. So they are made on a few frames at a time, while those are
still in the processor's cache, and only over the box that can hold what they look for. What is kept is one
bit a pixel for each binary digit of the ids.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from math import ceil
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from maskboard.scoring.masks.bits import WORD, Geometry, Ids, Patch, Words, crop
from maskboard.scoring.masks.frames import FEW_IDS, highest_below, values_in
from maskboard.scoring.masks.ids import VOID
from maskboard.scoring.masks.pixels import Pixels


class _Piece(NamedTuple):
    """Bits of a few frames, eight to a byte, and where they belong."""

    frame: int
    top: int
    left: int  # in words
    packed: Ids

    def within(self, whole: "_Piece") -> Ids:
        """The bytes of a larger piece that this one covers."""
        frames, rows, columns = self.packed.shape
        frame, top, left = self.frame - whole.frame, self.top - whole.top, (self.left - whole.left) * 8
        return whole.packed[frame : frame + frames, top : top + rows, left : left + columns]


class Foreground:
    """The ids of a batch, which is added a few frames at a time."""

    def __init__(self, geometry: Geometry) -> None:
        self._radius, self._frames = geometry.radius, 0
        self._pieces = defaultdict[int, list[_Piece]](list)  # by a binary digit's value, and for VOID
        self.highest_id = 0  # VOID is no id
        self.possible_ids = set[int]()  # Every value that occurs is among them.

    def add(self, pixels: Pixels, *, as_one: bool = False) -> None:
        """Add the next few frames. With `as_one`, every non-zero value counts as id 1."""
        highest = min(pixels.peak, 1) if as_one else pixels.peak
        pieces = {}
        if highest == VOID:
            highest = max(highest_below(ids, VOID) if top == VOID else top for ids, top in pixels.by_frame())
            pieces[VOID] = self._piece(pixels, VOID)
        if highest > 2:
            pieces |= {1 << place: self._piece(pixels, 1 << place) for place in range(highest.bit_length())}
        elif highest:
            # Packing takes any non-zero byte for a 1, so the first id needs no pass of its own.
            pieces[1] = self._piece(pixels, None)
            if highest == 2:
                pieces[2] = self._piece(pixels, 2)
                pieces[1].packed[:] &= ~pieces[2].packed
        for digit, piece in pieces.items():
            if VOID in pieces and digit != VOID:
                piece.packed[:] &= ~pieces[VOID].packed
            self._pieces[digit].append(piece)

        self.possible_ids.update(range(1, highest + 1) if highest <= FEW_IDS else values_in(pixels.ids))
        self.possible_ids.update({VOID} & pieces.keys())
        self.highest_id = max(self.highest_id, highest)
        self._frames += len(pixels.ids)

    def masks(self, labels: Sequence[int]) -> Iterator[Patch | None]:
        """The mask of each of these ids, one at a time."""
        depth = self.highest_id.bit_length() if self.highest_id > 2 else 0  # Ids 1 and 2 are digits already.
        digits = self._joined([1 << place for place in range(depth)])
        choices = [(~digit.words, digit.words) for digit in digits]
        for label in labels:
            if label not in self.possible_ids:
                yield None
            elif label == VOID or not depth:
                yield crop(self._joined([label])[0], self._radius)
            else:
                words: Words = choices[0][label & 1] & choices[1][label >> 1 & 1]
                for place in range(2, depth):
                    words &= choices[place][label >> place & 1]
                yield crop(digits[0].like(words), self._radius)

    def _piece(self, pixels: Pixels, digit: int | None) -> _Piece:
        """The pixels that have a binary digit, that are VOID, or with None that are not zero."""
        chosen: Ids | NDArray[np.bool_] = pixels.boxed
        if digit:
            chosen = chosen == VOID if digit == VOID else chosen & np.uint8(digit)
        packed = np.packbits(chosen, axis=2, bitorder="little")
        return _Piece(self._frames, pixels.rows.start, pixels.columns.start // WORD, packed)

    def _joined(self, digits: Sequence[int]) -> list[Patch]:
        """A patch of the whole batch for each digit. They share one box."""
        if not (pieces := [piece for digit in digits for piece in self._pieces[digit]]):
            return []
        top, bottom = min(p.top for p in pieces), max(p.top + p.packed.shape[1] for p in pieces)
        left = min(p.left for p in pieces)
        right = max(p.left + ceil(p.packed.shape[2] / 8) for p in pieces)
        patches = []
        for digit in digits:
            words = np.zeros((self._frames, bottom - top, right - left), "<u8")
            whole = _Piece(0, top, left, words.view(np.uint8))
            for piece in self._pieces[digit]:
                piece.within(whole)[:] = piece.packed
            patches.append(Patch(top, left, words))
        return patches
