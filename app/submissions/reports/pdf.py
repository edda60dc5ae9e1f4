"""A PDF is checked by its first and last bytes, is never parsed, and leaves only as a download."""

import io
from itertools import chain
from typing import IO

from fastapi.responses import StreamingResponse

from maskboard.app.kit.errors import InvalidInput
from maskboard.app.kit.files import StoredFile
from maskboard.app.kit.stores import Store

PDF = "application/pdf"
_MARGIN = 1024  # Readers accept this many bytes before the header, and after the end marker.
# Even if a browser opened it in place, it would have no origin and could run no script.
_INERT = "sandbox; default-src 'none'; frame-ancestors 'none'"


def require_pdf(content: IO[bytes]) -> None:
    content.seek(0)
    if b"%PDF-" not in content.read(_MARGIN):
        raise _refusal("This is not a PDF. Export the report as one: a new file name is not enough.")
    content.seek(max(content.seek(0, io.SEEK_END) - _MARGIN, 0))
    if b"%%EOF" not in content.read():
        raise _refusal("This PDF is cut short. Wait until it has been written in full, and send it again.")


def _refusal(message: str) -> InvalidInput:
    return InvalidInput(message, code="not_a_pdf", fields={"file": message})


def download(store: Store, file: StoredFile, name: str) -> StreamingResponse:
    """`name` is made of slugs and numbers, which need no quoting."""
    chunks = store.read(file.key)
    # Do this before the response starts, so that unreachable storage gives an error and not a short file.
    first = next(chunks, b"")
    headers = {
        "Content-Disposition": f'attachment; filename="{name}.pdf"',
        "Content-Length": str(file.size),
        "Content-Security-Policy": _INERT,
    }
    return StreamingResponse(chain([first], chunks), headers=headers, media_type=PDF)
