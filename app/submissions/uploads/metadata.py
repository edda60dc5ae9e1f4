"""tus's Upload-Metadata header: pairs of a key and a base64 value, with commas between them."""

import base64

from maskboard.app.kit.errors import AppError
from maskboard.app.kit.text import printable

MAX_LENGTH = 4096


def parse_metadata(header: str) -> dict[str, str]:
    if len(header) > MAX_LENGTH:
        raise AppError(f"Upload-Metadata can have at most {MAX_LENGTH:,} characters.")
    pairs = [pair.strip().partition(" ") for pair in header.split(",") if pair.strip()]
    try:
        decoded = {key: base64.b64decode(value, validate=True) for key, _, value in pairs}
    except ValueError:
        raise AppError("Each value in Upload-Metadata must be in base64.") from None
    return {printable(key): printable(value.decode(errors="replace")) for key, value in decoded.items()}
