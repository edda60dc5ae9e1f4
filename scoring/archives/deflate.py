"""Bounded inflation by zlib-ng, which is over ten times as fast as zlib on masks."""

from contextlib import suppress
from typing import cast

from zlib_ng import zlib_ng as zlib

__all__ = ["DeflateError", "inflate", "zlib"]

DeflateError = cast(type[Exception], zlib.error)  # The library's type stub wrongly declares an instance.

_MAX_RATIO = 1032  # No deflate stream grows by more.
_MAX_UNBOUNDED_BYTES = 32 * 2**20


def inflate(data: bytes | memoryview, max_bytes: int, *, raw: bool = False) -> bytes:
    """Inflate at most `max_bytes` of a zlib stream, or with `raw` a bare one. Raises DeflateError."""
    window = -zlib.MAX_WBITS if raw else zlib.MAX_WBITS
    # This call is quicker, since it sizes its output once. It has no bound, so it gets only short streams.
    if len(data) * _MAX_RATIO <= min(32 * max_bytes, _MAX_UNBOUNDED_BYTES):
        with suppress(DeflateError):  # The stream may break only after the part that is wanted.
            return zlib.decompress(data, window, max_bytes)[:max_bytes]
    return zlib.decompressobj(window).decompress(data, max_bytes)
