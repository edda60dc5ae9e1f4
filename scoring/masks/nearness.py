"""Counts the pixels of each of two boundaries that lie near the other, without growing either of them.

A boundary is a thin line, so it touches few blocks of 8 by 8 pixels. The blocks that the other one touches
settle most of these as wholly near or wholly far. Only the rest are worked out pixel by pixel.
"""

from collections.abc import Callable
from functools import cache
from itertools import product
from math import ceil
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from maskboard.scoring.compat import bitwise_count
from maskboard.scoring.masks.bits import Counts, Footprint, Words

Flags = NDArray[np.bool_]  # one for each block, row after row
Places = NDArray[np.intp]  # of blocks, in that order
Moves = frozenset[tuple[int, int]]  # down and across
Columns = tuple[tuple[int, tuple[int, ...]], ...]  # each is its x, and the rows that the one before lacks

_BLOCK = 8  # pixels each way, so that a block's row is a byte and the whole block is a word
_MARGIN = 3  # blocks on each side that are read with a block, so that a row of them still fits a word
_LEAST_RADIUS = 11  # Below it, too few blocks are settled as wholly near.
_MOST_UNSURE = 1 / 16  # of all blocks. Above it, growing the boundaries is quicker.


def count_near(first: Words, second: Words, footprint: Footprint) -> tuple[Counts, Counts] | None:
    """Count, in each frame, the pixels of each side that have one of the other within their footprint.

    Both are shaped (frames, rows, words). The answer is None where `bits.dilate` is the better way.
    """
    if not _LEAST_RADIUS <= footprint[-1][0] // 2 < _MARGIN * _BLOCK:
        return None
    frames, (pixel_columns, near_columns, possible_columns) = len(first), _plan(footprint)
    stack = _Stack(first, second)
    blocks = np.flatnonzero(stack.touched_within(possible_columns))
    facing = stack.on_other_side(blocks)
    unsure = np.flatnonzero(~stack.spread(near_columns)[facing])
    if len(unsure) > _MOST_UNSURE * len(stack.touched):
        return None

    matched = stack.rows_around(blocks, np.uint8, 0).view("<u8")[:, 0]
    around, middle = stack.rows_around(facing[unsure], "<u8", _MARGIN).T.copy(), _MARGIN * _BLOCK
    covered = _grow(
        pixel_columns,
        lambda y: around[middle + y : middle + y + _BLOCK],
        lambda rows, x: rows >> (middle + x),
    )
    matched[unsure] &= covered.T.astype(np.uint8, order="C").view("<u8")[:, 0]
    totals = np.bincount(blocks // stack.frame_blocks, bitwise_count(matched), 2 * frames).astype(np.uint32)
    return totals[:frames], totals[frames:]


class _Stack:
    """Every frame of both sides, one below another, with enough empty space to keep each out of reach."""

    def __init__(self, first: Words, second: Words) -> None:
        frames, rows, words = first.shape
        height = (_MARGIN + ceil(rows / _BLOCK)) * _BLOCK
        # One more frame lets a window reach past the last.
        self._words = np.zeros((2 * frames + 1, height, words + 1), "<u8")
        self._words[:frames, -rows:, :words], self._words[frames:-1, -rows:, :words] = first, second
        self._row_bytes = self._words.strides[1]
        self.frame_blocks = height // _BLOCK * self._row_bytes
        self._side_blocks = frames * self.frame_blocks

        self.touched = _touched_blocks(self._words)

    def touched_within(self, columns: Columns) -> Flags:
        """The touched blocks from which one of these moves leads to a touched block of the other side."""
        by_side = self.touched[: 2 * self._side_blocks].reshape(2, -1)
        return by_side & self.spread(columns).reshape(2, -1)[::-1]

    def on_other_side(self, blocks: Places) -> Places:
        facing: Places = blocks + self._side_blocks
        facing[np.searchsorted(blocks, self._side_blocks) :] -= 2 * self._side_blocks
        return facing

    def spread(self, columns: Columns) -> Flags:
        """The blocks from which one of these moves leads to a touched block."""
        size, margin = 2 * self._side_blocks, _MARGIN * (self._row_bytes + 1)
        padded = np.concatenate([np.zeros(margin, np.bool_), self.touched])
        return _grow(
            columns,
            lambda y: padded[(_MARGIN + y) * self._row_bytes :][: size + 2 * _MARGIN],
            lambda flags, x: flags[_MARGIN + x :][:size],
        )

    def rows_around(self, blocks: Places, row_type: DTypeLike, margin: int) -> NDArray[Any]:
        """Each block's rows of pixels, with `margin` blocks above, below and to the left."""
        height, row_bytes = (2 * margin + 1) * _BLOCK, self._row_bytes
        starts = blocks + (blocks // row_bytes * (_BLOCK - 1) - margin * _BLOCK) * row_bytes - margin
        shape = (self._words.nbytes - height * row_bytes, height)
        from_every_byte: NDArray[Any] = np.ndarray(shape, row_type, self._words.data, strides=(1, row_bytes))
        return from_every_byte[starts]


def _touched_blocks(words: Words) -> Flags:
    """Flag the blocks that hold a pixel. Each row becomes a bit first, which leaves less to merge."""
    row = words.shape[2]
    used = np.packbits(words.reshape(-1).view(np.uint8))
    for rows in 4, 2, 1:
        used[: -rows * row] |= used[rows * row :]
    return np.unpackbits(used.reshape(-1, _BLOCK * row)[:, :row].copy()).view(np.bool_)


def _grow(
    columns: Columns,
    moved_down: Callable[[int], NDArray[Any]],
    moved_across: Callable[[NDArray[Any], int], NDArray[Any]],
) -> NDArray[Any]:
    """The union of all the moves."""
    column = np.zeros_like(moved_down(0))
    union = np.zeros_like(moved_across(column, 0))
    for x, new_rows in columns:
        for y in new_rows:
            column |= moved_down(y)
        union |= moved_across(column, x)
    return union


@cache
def _plan(footprint: Footprint) -> tuple[Columns, Columns, Columns]:
    """The footprint by pixels, then the moves to blocks that it always covers, and to those that it may."""
    pixels = frozenset((y, x) for height, top, x in footprint for y in range(top, top + height))
    between_blocks = {
        steps: set(product(*(range((step - 1) * _BLOCK + 1, (step + 1) * _BLOCK) for step in steps)))
        for steps in product(range(-_MARGIN, _MARGIN + 1), range(-_MARGIN, _MARGIN + 1))
    }
    near = frozenset(steps for steps, moves in between_blocks.items() if moves <= pixels)
    possible = frozenset(steps for steps, moves in between_blocks.items() if moves & pixels)
    return _columns(pixels), _columns(near), _columns(possible)


def _columns(moves: Moves) -> Columns:
    """The shape is round, so each column holds every shorter one."""
    rows_at = {x: {y for y, own_x in moves if own_x == x} for x in {x for _, x in moves}}
    columns, before = [], set[int]()
    for x, rows in sorted(rows_at.items(), key=lambda column: len(column[1])):
        columns.append((x, tuple(rows - before)))
        before = rows
    return tuple(columns)
