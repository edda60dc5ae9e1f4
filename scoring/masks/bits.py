"""Binary masks at 64 pixels to a word, several frames at a time.

Bit b of word w is the pixel in column 64*w + b. The work is bounded by a mask's extent, whatever its
detail, so even pure noise costs only a few passes over the frame.
"""

from dataclasses import dataclass
from functools import cache
from math import ceil, isqrt, sqrt

import numpy as np
from numpy.typing import NDArray

from maskboard.scoring.compat import bitwise_count

Ids = NDArray[np.uint8]
Words = NDArray[np.uint64]
Counts = NDArray[np.uint32]
# A round neighbourhood of a pixel, as columns, shortest first. Each is its height, its top row and its x.
Footprint = tuple[tuple[int, int, int], ...]

WORD = 64
_MOST_ROWS_KEPT = 0.75  # Above this share, picking rows out takes longer than it saves.
_MOST_WORDS_USED = 0.1  # the same, for words to count


@dataclass(frozen=True)
class Geometry:
    width: int
    height: int

    @property
    def radius(self) -> int:
        """How far apart two boundary pixels may be and still match."""
        return ceil(0.008 * sqrt(self.width**2 + self.height**2))


@dataclass(frozen=True)
class Patch:
    """The part of some frames that holds a mask, with room for its boundary to grow by the radius.

    It may reach past the image's edge, so `top` (a row) and `left` (a word) can be negative.
    """

    top: int
    left: int
    words: Words  # (frames, rows, words), contiguous

    def like(self, words: Words) -> "Patch":
        return Patch(self.top, self.left, words.reshape(self.words.shape))


def pack(pixels: Ids | NDArray[np.bool_]) -> Words:
    """One bit for each non-zero pixel, of frames whose rows are whole words."""
    frames, rows, columns = pixels.shape
    packed = np.packbits(pixels.reshape(-1), bitorder="little")
    return packed.view("<u8").reshape(frames, rows, columns // WORD)


def span(values: Ids | Words | NDArray[np.bool_]) -> tuple[int, int]:
    """The start and stop of the non-zero values."""
    used = values.astype(np.bool_, copy=False).tobytes()
    return max(used.find(1), 0), used.rfind(1) + 1


def crop(mask: Patch, radius: int) -> Patch | None:
    """The mask with just the room that its boundary needs. None where it is empty in every frame."""
    anywhere = np.bitwise_or.reduce(mask.words, axis=0)
    used = int.from_bytes(np.bitwise_or.reduce(anywhere, axis=0).tobytes(), "little")
    if not used:
        return None
    first, stop = span(anywhere)
    y0, y1 = first // anywhere.shape[1], ceil(stop / anywhere.shape[1])
    x0, x1 = (used & -used).bit_length() - 1, used.bit_length() - 1
    w0, w1 = x0 // WORD, x1 // WORD + 1

    top, left = y0 - 1 - radius, (x0 - 1 - radius) // WORD  # a boundary starts one pixel before its mask
    words = np.zeros((len(mask.words), y1 + radius - top, (x1 + radius) // WORD + 1 - left), np.uint64)
    words[:, y0 - top : y1 - top, w0 - left : w1 - left] = mask.words[:, y0:y1, w0:w1]
    return Patch(mask.top + top, mask.left + left, words)


def boundary(mask: Patch, geometry: Geometry) -> Patch:
    """Pixels that differ from their right, lower or lower-right neighbour inside the image."""
    _, rows, stride = mask.words.shape
    flat = mask.words.reshape(-1)  # Empty margins stop a shift from crossing into the next row or frame.
    across, edge = flat >> 1, np.empty_like(flat)
    across[:-1] |= np.left_shift(flat, WORD - 1, out=edge)[1:]
    across ^= flat
    across_words, edge_words = across.reshape(mask.words.shape), edge.reshape(mask.words.shape)
    last_word, last_bit = divmod(geometry.width - 1 - WORD * mask.left, WORD)
    if last_word < stride:
        across_words[:, :, last_word] &= np.uint64((1 << last_bit) - 1)

    # Where a pixel equals the one below, it differs from the lower right exactly when that one does.
    np.bitwise_xor(flat[:-stride], flat[stride:], out=edge[:-stride])
    edge[:-stride] |= across[stride:]
    edge[-stride:] = 0
    edge |= across

    if (last_row := geometry.height - 1 - mask.top) < rows:
        edge_words[:, last_row] = across_words[:, last_row]
    edge_words[:, : max(-mask.top, 0)] = 0
    edge_words[:, :, : max(-mask.left, 0)] = 0
    return mask.like(edge)


@cache
def disk(radius: int) -> Footprint:
    half_heights = {x: isqrt(radius**2 - x**2) for x in range(-radius, radius + 1)}
    return tuple(sorted((2 * half + 1, -half, x) for x, half in half_heights.items()))


def dilate(patch: Patch, footprint: Footprint) -> Patch:
    """Every pixel whose footprint covers a pixel of the patch. Rows that are out of reach cost little."""
    rows = patch.words.reshape(-1, patch.words.shape[2])
    kept = _rows_in_reach(rows, footprint[-1][0] // 2 + 1)
    if len(kept) > _MOST_ROWS_KEPT * len(rows):
        return _dilate_all(patch, footprint)
    grown = np.zeros(rows.shape, "<u8")
    if len(kept):
        grown[kept] = _dilate_all(Patch(0, 0, rows.take(kept, axis=0)[None]), footprint).words[0]
    return patch.like(grown)


def _rows_in_reach(rows: Words, reach: int) -> NDArray[np.intp]:
    near, height = np.zeros(len(rows) + 2 * reach, np.bool_), 1
    near[reach + np.flatnonzero(rows != 0) // rows.shape[1]] = True
    while step := min(2 * reach + 1 - height, height):
        near, height = near[:-step] | near[step:], height + step
    return np.flatnonzero(near)


def _dilate_all(patch: Patch, footprint: Footprint) -> Patch:
    """Dilate every row of the patch.

    Moving by rows or whole bytes is only a matter of where one reads. So the footprint's columns are sorted
    by the bits that then remain to move, and the running result is shifted just seven times.
    """
    grown = np.zeros(patch.words.size, "<u8")
    grown_bytes, carry = grown.view(np.uint8), np.empty_like(grown)
    for shift, columns in enumerate(reversed(_grown_by_columns(patch, footprint))):
        if shift:
            np.right_shift(grown, WORD - 1, out=carry)
            grown <<= 1
            grown[1:] |= carry[:-1]
        for column in columns:
            grown_bytes |= column
    return patch.like(grown)


def _grown_by_columns(patch: Patch, footprint: Footprint) -> list[list[Ids]]:
    """The patch grown by each column of a footprint, as bytes. List k must still move k bits right."""
    row, size = patch.words.shape[2] * WORD // 8, patch.words.nbytes
    reach = footprint[-1][0] // 2 + 1
    margin = np.zeros(reach * row + reach // 8 + 1, np.uint8)
    grown, height = np.concatenate([margin, patch.words.reshape(-1).view(np.uint8), margin]), 1
    columns: list[list[Ids]] = [[] for _ in range(8)]
    for wanted_height, top, x in footprint:
        while step := min(wanted_height - height, height):
            grown = grown[: -step * row] | grown[step * row :]
            height += step
        whole_bytes, shift = divmod(-x, 8)
        start = len(margin) + top * row - whole_bytes
        group = columns[shift]
        if len(group) == 2:  # Merging them keeps a large radius from holding dozens of copies.
            group[:] = [group[0] | group[1]]
        group.append(grown[start : start + size])
    return columns


def resample(patch: Patch, rows: NDArray[np.intp], columns: NDArray[np.intp]) -> Patch | None:
    """The patch in an image whose rows and columns are copies of these, which ascend."""
    frames, height, stride = patch.words.shape
    y0, y1 = np.searchsorted(rows, [patch.top, patch.top + height]).tolist()
    x0, x1 = np.searchsorted(columns, [WORD * patch.left, WORD * (patch.left + stride)]).tolist()
    if y0 == y1 or x0 == x1:
        return None
    kept_rows = patch.words.take(rows[y0:y1] - patch.top, axis=1)
    pixels = np.unpackbits(kept_rows.view(np.uint8), axis=2, bitorder="little")
    left = x0 // WORD
    resampled = np.zeros((frames, y1 - y0, (ceil(x1 / WORD) - left) * WORD), np.uint8)
    resampled[:, :, x0 - WORD * left : x1 - WORD * left] = pixels[:, :, columns[x0:x1] - WORD * patch.left]
    return Patch(y0, left, pack(resampled))


def count(words: Words) -> Counts:
    """The number of set pixels in each frame."""
    flat = words.reshape(-1)
    used = flat != 0
    if np.count_nonzero(used) < _MOST_WORDS_USED * len(flat):
        places = np.flatnonzero(used)
        return np.bincount(places // words[0].size, bitwise_count(flat[places]), len(words)).astype(np.uint32)
    totals: Counts = bitwise_count(words).reshape(len(words), -1).sum(axis=1, dtype=np.uint32)
    return totals


def shared_part(a: Patch, b: Patch) -> tuple[Words, Words] | None:
    """The words of both patches where they lie over one another."""
    top, left = max(a.top, b.top), max(a.left, b.left)
    bottom = min(a.top + a.words.shape[1], b.top + b.words.shape[1])
    right = min(a.left + a.words.shape[2], b.left + b.words.shape[2])
    if top >= bottom or left >= right:
        return None
    return (
        a.words[:, top - a.top : bottom - a.top, left - a.left : right - a.left],
        b.words[:, top - b.top : bottom - b.top, left - b.left : right - b.left],
    )


def within(patch: Patch, box: Patch) -> Patch:
    """The patch's pixels that lie in another patch's box, in a box like that one."""
    part = box.like(np.zeros_like(box.words))
    if parts := shared_part(part, patch):
        parts[0][:] = parts[1]
    return part


def count_shared(a: Patch, b: Patch) -> Counts:
    parts = shared_part(a, b)
    return count(parts[0] & parts[1]) if parts else np.zeros(len(a.words), np.uint32)


def erase(patch: Patch, unwanted: Patch) -> None:
    if parts := shared_part(patch, unwanted):
        np.bitwise_and(parts[0], ~parts[1], out=parts[0])


def checksums(patch: Patch) -> Words:
    """A number for each frame that follows from its pixels alone, however it was cropped or batched."""
    frames, rows, stride = patch.words.shape
    row = (np.arange(patch.top, patch.top + rows) << 20).astype(np.uint64)
    word = np.arange(patch.left + 1, patch.left + 1 + stride).astype(np.uint64)
    spread = np.uint64(0x9E3779B97F4A7C15)
    weights = np.add.outer(row * spread, word * spread).reshape(-1)
    weights ^= weights >> 29
    weights *= np.uint64(0xBF58476D1CE4E5B9)
    weights |= 1
    folded = patch.words >> 32  # Without folding, a word's high bits would barely affect the product.
    folded ^= patch.words
    sums: Words = np.einsum("fw,w->f", folded.reshape(frames, -1), weights)
    return sums
