"""Send a stored file as a download that can resume."""

import re
from collections.abc import Mapping
from itertools import chain
from urllib.parse import quote

from fastapi import Response
from fastapi.responses import StreamingResponse

from maskboard.app.kit.backend import Db
from maskboard.app.kit.files import StoredFile, require_present

_ONE_RANGE = re.compile(r"bytes=([0-9]{1,20})-([0-9]{0,20})|bytes=-([0-9]{1,20})")


def download_in_ranges(db: Db, file: StoredFile, name: str, asked: Mapping[str, str]) -> Response:
    """Send the file, or the one range that the request's headers ask for."""
    require_present(file)
    headers = {
        "Accept-Ranges": "bytes",
        "ETag": f'"{file.sha256}"',
        "Content-Disposition": f"attachment; filename*=UTF-8''{quote(name, safe='')}",
    }
    unchanged = asked.get("if-range") in (None, headers["ETag"])
    span = _span(asked.get("range", ""), file.size) if unchanged else None
    if span is not None:
        if not span:
            return Response(status_code=416, headers={"Content-Range": f"bytes */{file.size}"})
        headers["Content-Range"] = f"bytes {span[0]}-{span[-1]}/{file.size}"
    headers["Content-Length"] = str(len(span) if span else file.size)
    chunks = db.backend.store.read(file.key, span)
    first = next(chunks, b"")  # Unreachable storage then gives an error, and not a short file.
    return StreamingResponse(
        chain([first], chunks), 206 if span else 200, headers, "application/octet-stream"
    )


def _span(header: str, size: int) -> range | None:
    """The bytes that a Range header asks for. HTTP lets a server ignore any other form of it."""
    if not (found := _ONE_RANGE.fullmatch(header)):
        return None
    first, last, from_the_end = found.groups()
    if from_the_end:
        return range(max(size - int(from_the_end), 0), size)
    return range(int(first), min(int(last) + 1, size) if last else size)
