"""PNG files as sample values, exactly as stored.

Only filtered rows go to Pillow. Text and profile chunks are stepped over, never inflated, and the
size is known before a pixel is decoded.
"""

import struct
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from maskboard.scoring.archives.deflate import DeflateError, inflate, zlib
from maskboard.scoring.archives.signatures import kind_of
from maskboard.scoring.masks.bits import Ids
from maskboard.scoring.masks.frames import Frames
from maskboard.scoring.problems.messages import Flaw

GREY, RGB, PALETTE, GREY_ALPHA, RGB_ALPHA = 0, 2, 3, 4, 6

_START = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"
_CHUNK = struct.Struct(">I4s")
_CHANNELS = {GREY: 1, RGB: 3, PALETTE: 1, GREY_ALPHA: 2, RGB_ALPHA: 4}
_DEPTHS = {
    GREY: (1, 2, 4, 8, 16),
    RGB: (8, 16),
    PALETTE: (1, 2, 4, 8),
    GREY_ALPHA: (8, 16),
    RGB_ALPHA: (8, 16),
}
_MODE_BY_BYTES = {2: "LA", 3: "RGB", 4: "RGBA"}
# x, y, step in x, step in y
_ADAM7 = ((0, 0, 8, 8), (4, 0, 8, 8), (0, 4, 4, 8), (2, 0, 4, 4), (0, 2, 2, 4), (1, 0, 2, 2), (0, 1, 1, 2))


def _damaged(how: str) -> Flaw:
    return Flaw("damaged_png", f"the PNG is damaged ({how})")


class Png(NamedTuple):
    width: int
    height: int
    depth: int
    colour_type: int
    interlaced: bool
    palette: bytes
    pixels: bytes  # still compressed
    opacities: bytes = b""  # of the first colours of the palette

    @property
    def visible_palette(self) -> bytes:
        """The palette with its transparent colours as black, since tools put any colour there."""
        if 0 not in self.opacities:
            return self.palette
        colours = bytearray(self.palette)
        for index, opacity in enumerate(self.opacities[: len(colours) // 3]):
            if not opacity:
                colours[3 * index : 3 * index + 3] = bytes(3)
        return bytes(colours)

    @property
    def is_indexed(self) -> bool:
        """Whether a pixel is one number that fits a byte."""
        return _CHANNELS[self.colour_type] == 1 and self.depth <= 8

    def lines(self) -> bytes:
        """An indexed image, laid out as in `Frames`."""
        rows = self._inflate()
        if not self.interlaced and self.depth in (1, 8):
            filters = rows[:: len(rows) // self.height]
            if filters == bytes(self.height):  # as is usual with a palette
                if self.depth == 8:
                    return rows
                packed = np.frombuffer(rows, np.uint8).reshape(self.height, -1)[:, 1:]
                return as_lines(np.unpackbits(packed, axis=1, count=self.width))
        # As palette indices, 2- and 4-bit grey values are not rescaled.
        return as_lines(self._unfilter(_stored(rows), "P", "" if self.depth == 8 else f";{self.depth}"))

    def samples(self) -> NDArray[np.uint8] | NDArray[np.uint16]:
        """An image that is not indexed, shaped (h, w, channels)."""
        stream, channels = _stored(self._inflate()), _CHANNELS[self.colour_type]
        if self.depth == 8:
            return self._unfilter(stream, _MODE_BY_BYTES[channels])
        if channels <= 2:
            return self._unfilter(stream, _MODE_BY_BYTES[2 * channels]).view(">u2").astype(np.uint16)
        # Pillow keeps one byte of each 16-bit colour sample, so ask for each in turn.
        samples = self._unfilter(stream, _MODE_BY_BYTES[channels], ";16B").astype(np.uint16)
        samples <<= 8
        samples |= self._unfilter(stream, _MODE_BY_BYTES[channels], ";16L")
        return samples

    def _inflate(self) -> bytes:
        """Every row, and no more. Pillow would take a stream that ends early, and leave the rest blank."""
        bits, expected = self.depth * _CHANNELS[self.colour_type], 0
        for x, y, step_x, step_y in _ADAM7 if self.interlaced else ((0, 0, 1, 1),):
            if columns := len(range(x, self.width, step_x)):
                expected += len(range(y, self.height, step_y)) * (1 + (columns * bits + 7) // 8)
        try:
            rows = inflate(self.pixels, expected + 1)
        except DeflateError:
            raise _damaged("its pixels cannot be decoded") from None
        if len(rows) < expected:
            raise _damaged("some of its rows are missing")
        return rows[:expected]

    def _unfilter(self, stream: bytes, mode: str, packing: str = "") -> Ids:
        from PIL import Image  # Most masks are not filtered, and scoring starts sooner without it.

        size = (self.width, self.height)
        try:
            return np.asarray(Image.frombytes(mode, size, stream, "zip", mode + packing, self.interlaced))
        except ValueError:
            raise _damaged("its pixels cannot be decoded") from None


def as_lines(ids: Ids) -> bytes:
    """One image, laid out as in `Frames`."""
    return Frames.from_ids(ids[None]).lines.tobytes()


def _stored(rows: bytes) -> bytes:
    """Wrap rows in an uncompressed zlib stream, because Pillow unfilters only what it inflates itself."""
    return zlib.compress(rows, 0)


def fix_for_format(name: str) -> str:
    """Advice for a mask in another format, where the usual advice would mislead."""
    if "LFS" in name:
        return "Fetch the files themselves with `git lfs pull`, then pack them again."
    if any(lossy in name.lower() for lossy in ("jpg", "jpeg")):
        return (
            "JPEG changes the ids, so converting these files will not help. Save PNGs from the original ids."
        )
    return ""


def parse(data: bytes) -> Png:
    if not data:
        raise _damaged("the file is empty")
    if not data.startswith(_START[:4]):
        kind_of_file = kind_of(data)
        raise Flaw("not_png", f"the file is {kind_of_file}, not a PNG", fix_for_format(kind_of_file))
    if not data.startswith(_START) or len(data) < len(_START) + 13:
        raise _damaged("its header is broken")
    width, height, depth, colour_type, *methods, interlace = struct.unpack_from(">IIBBBBB", data, len(_START))
    if not width or not height or depth not in _DEPTHS.get(colour_type, ()) or any(methods) or interlace > 1:
        raise _damaged("its header is broken")

    view, position, palette, opacities = memoryview(data), 8, b"", b""
    pixels: list[memoryview] = []
    # Some encoders write a chunk for each row. Millions of empty ones are only there to waste time.
    for _ in range(1000 + 2 * min(height, 10_000) + len(data) // 1024):
        if position + 12 > len(data):
            raise _damaged("it is cut short")
        length, kind = _CHUNK.unpack_from(data, position)
        end = position + 8 + length
        if end + 4 > len(data):
            raise _damaged("it is cut short")
        if kind == b"IEND":
            return Png(
                width, height, depth, colour_type, bool(interlace), palette, b"".join(pixels), opacities
            )
        if kind in (b"IHDR", b"IDAT") and zlib.crc32(view[position + 4 : end]) != int.from_bytes(
            view[end : end + 4], "big"
        ):
            raise _damaged("a checksum is wrong")
        if kind == b"IDAT":
            pixels.append(view[position + 8 : end])
        elif kind == b"PLTE":
            palette = data[position + 8 : min(end, position + 8 + 768)]
        elif kind == b"tRNS":
            opacities = data[position + 8 : min(end, position + 8 + 256)]
        position = end + 4
    raise _damaged("it has far more chunks than an image needs")
