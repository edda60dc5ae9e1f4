"""Reads the object ids out of a mask, whichever way the PNG holds them."""

import threading
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from enum import Enum
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from maskboard.scoring.archives.sources import Entry, Source
from maskboard.scoring.masks import png
from maskboard.scoring.masks.bits import Geometry, Ids
from maskboard.scoring.masks.frames import Frames
from maskboard.scoring.masks.recolouring import ID_OF_COLOUR, ids_by_colour, looks_reordered
from maskboard.scoring.problems.limits import Limits
from maskboard.scoring.problems.messages import Flaw

VOID = 255
ColourTest = Callable[[Ids], NDArray[np.bool_]]  # from colours shaped (..., 3) to which are foreground

_SWAPPED_FIX = (
    "Check the order of the sides: an array's shape is (height, width), but Pillow and OpenCV resize to "
    "(width, height). If the masks lie on their side, transpose them."
)
_LARGE_FILE = 4 * 2**20
_LARGE_FRAME = 4_000_000
# Large files and large colour images are unpacked one at a time, however many threads there are.
_one_at_a_time = threading.RLock()


class Encoding(Enum):
    PALETTE = "palette"
    ODD_PALETTE = "odd palette"  # its colours suggest other ids than its indices
    CUT_PALETTE = "cut palette"  # a tool has renumbered it, and its colours gave the ids
    GREY = "grey"
    ONE_BIT = "1-bit"
    SIXTEEN_BIT = "16-bit"
    COLOUR = "colour"
    ARRAY = "array"  # it was never a file


class PixelRule(NamedTuple):
    """What a pixel stands for."""

    binary: bool = False  # whether values matter only as zero or not
    foreground_colours: ColourTest | None = None  # if given, colours count, and a palette's indices do not
    from_team: bool = False
    highest_id: int | None = None  # where it is public


def read_frames(
    source: Source, entries: Sequence[Entry | None], geometry: Geometry, limits: Limits, rule: PixelRule
) -> tuple[Frames, list[Encoding | Flaw | None]]:
    """The frames, and how each was stored or what is wrong with it. A flawed or absent one is blank."""

    def read(entry: Entry) -> tuple[bytes, Encoding | Flaw]:
        try:
            with _one_at_a_time if max(entry.size, entry.stored_size) > _LARGE_FILE else nullcontext():
                return _decode(source.read(entry, limits.max_frame_bytes), geometry, limits, rule)
        except Flaw as flaw:
            # It is made anew, because its traceback would keep the file in memory.
            return b"", Flaw(flaw.code, flaw.description, flaw.fix)

    decoded = [read(entry) if entry else (b"", None) for entry in entries]
    return Frames.from_lines([lines for lines, _ in decoded], geometry), [outcome for _, outcome in decoded]


def _decode(data: bytes, geometry: Geometry, limits: Limits, rule: PixelRule) -> tuple[bytes, Encoding]:
    image = png.parse(data)
    require_size(Geometry(image.width, image.height), geometry, limits)
    if image.is_indexed:
        lines = image.lines()
        if image.colour_type == png.GREY:
            return lines, Encoding.ONE_BIT if image.depth == 1 else Encoding.GREY
        if rule.foreground_colours:
            return _by_colour(lines, image, rule.foreground_colours), Encoding.PALETTE
        return _by_palette(lines, image, rule)
    with _one_at_a_time if image.width * image.height > _LARGE_FRAME else nullcontext():
        lines = png.as_lines(_ids_from_samples(image.samples(), rule))
    if image.colour_type in (png.GREY, png.GREY_ALPHA):
        return lines, Encoding.SIXTEEN_BIT if image.depth == 16 else Encoding.GREY
    return lines, Encoding.COLOUR


def _by_palette(lines: bytes, image: png.Png, rule: PixelRule) -> tuple[bytes, Encoding]:
    odd = looks_reordered(image.palette, lines, binary=rule.binary)
    # A truth that does not look reordered is read by index, so that its stored digest holds in every release.
    if odd or rule.from_team:
        ids = ids_by_colour(image.visible_palette, lines, rule.highest_id, binary=rule.binary)
        if ids is not None:
            indices = np.frombuffer(lines.translate(ids.tobytes().ljust(256, b"\0")), np.uint8)
            return png.as_lines(indices.reshape(image.height, -1)[:, 1:]), Encoding.CUT_PALETTE
    return lines, Encoding.ODD_PALETTE if odd else Encoding.PALETTE


def require_size(image: Geometry, geometry: Geometry, limits: Limits) -> None:
    size = f"{image.width}x{image.height}"
    if image != geometry:
        swapped = (image.height, image.width) == (geometry.width, geometry.height)
        hint = " (width and height are swapped)" if swapped else ""
        text = f"found {size} pixels, expected {geometry.width}x{geometry.height}{hint}"
        raise Flaw("wrong_size", text, _SWAPPED_FIX if swapped else "")
    if image.width * image.height > limits.max_frame_pixels:
        raise Flaw("frame_too_large", f"{size} is past the limit of {limits.max_frame_pixels:,} pixels")


def _by_colour(lines: bytes, image: png.Png, is_foreground: ColourTest) -> bytes:
    colours = np.frombuffer(image.palette.ljust(768, b"\0"), np.uint8).reshape(256, 3)
    indices = np.frombuffer(lines, np.uint8).reshape(image.height, -1)
    foreground = is_foreground(colours)
    if not foreground[0] and foreground[1 : int(indices.max()) + 1].all():
        return bytes((indices != 0).tobytes())  # the usual case, and much quicker than a look-up
    return png.as_lines(foreground.view(np.uint8)[indices[:, 1:]])


def _ids_from_samples(samples: NDArray[np.uint8] | NDArray[np.uint16], rule: PixelRule) -> Ids:
    if samples.shape[2] in (2, 4):
        samples, alpha = samples[:, :, :-1], samples[:, :, -1]
        if alpha.min() != alpha.max() and (not samples.any() or samples[alpha == 0].any()):
            raise Flaw("transparency", "the mask is drawn with transparency, not with pixel values")
    values = _as_bytes(samples, rule.binary)
    first = values[:, :, 0]
    if values.shape[2] == 1:
        return first
    if rule.foreground_colours:
        return rule.foreground_colours(values).view(np.uint8)
    if np.array_equal(first, values[:, :, 1]) and np.array_equal(first, values[:, :, 2]):
        # Mid-grey is also the palette's colour for id 7. With only black and white, it is a colour.
        only_palette_greys = (first == 128).any() and np.isin(first, (0, 128, 255)).all()
        if not only_palette_greys:
            return first
    return _ids_from_colours(values, rule.binary)


def _as_bytes(samples: NDArray[np.uint8] | NDArray[np.uint16], binary: bool) -> Ids:
    if samples.itemsize == 1 or (peak := int(samples.max())) <= 255:
        return samples.astype(np.uint8, copy=False)
    low = samples.astype(np.uint8)
    if np.array_equal(samples >> 8, low) and (samples.shape[2] == 3 or np.isin(low, (0, 255)).all()):
        return low  # bytes stretched to 16 bits, so that white stays white
    if binary:
        return np.where(samples > 255, (samples >> 8), samples).astype(np.uint8)
    fix = "Save the ids as 8-bit values: 0 for background, and the objects from 1."
    raise Flaw("id_too_high", f"found the 16-bit value {peak}, which is no id", fix)


def _ids_from_colours(rgb: Ids, binary: bool) -> Ids:
    colours = _packed(rgb).reshape(-1)
    # Each run of one colour is looked up once.
    starts = np.flatnonzero(np.concatenate(([True], colours[1:] != colours[:-1])))
    run_colours = colours[starts]
    known, labels = _colour_table()
    places = np.searchsorted(known, run_colours)
    ids = labels[places]
    if len(strange := run_colours[known[places] != run_colours]):
        if not binary or not np.isin(run_colours, (0, strange[0])).all():
            example = tuple(int(strange[0]).to_bytes(3, "big"))
            raise Flaw("blended_colours", f"the RGB colour {example} is not in the DAVIS palette")
        ids = (run_colours != 0).astype(np.uint8)
    return np.repeat(ids, np.diff(starts, append=len(colours))).reshape(rgb.shape[:2])


def _packed(rgb: Ids) -> NDArray[np.uint32]:
    colours = rgb[..., 0].astype(np.uint32)
    for channel in (1, 2):
        colours <<= 8
        colours |= rgb[..., channel]
    return colours


@cache
def _colour_table() -> tuple[NDArray[np.uint32], Ids]:
    """Known colours in ascending order, ending with white, and their ids."""
    table = {int.from_bytes(colour, "big"): label for colour, label in ID_OF_COLOUR.items()}
    table[0xFFFFFF] = 255
    colours = sorted(table)
    return np.array(colours, np.uint32), np.array([table[colour] for colour in colours], np.uint8)
