"""A team's zip and its report, byte for byte."""

from itertools import chain
from urllib.parse import quote

from fastapi.responses import StreamingResponse

from maskboard.app.kit.backend import Db
from maskboard.app.kit.errors import NotFound
from maskboard.app.kit.files import StoredFile, require_present
from maskboard.app.submissions.models import Submission

PDF = "application/pdf"
# Even if a browser opened a PDF in place, it would have no origin and could run no script.
_INERT = "sandbox; default-src 'none'; frame-ancestors 'none'"


def suffix_of(filename: str) -> str:
    """How a download's name ends. There are only these two, so that an organizer never gets a program."""
    return ".json" if filename.lower().endswith(".json") else ".zip"


def download(db: Db, submission: Submission) -> StreamingResponse:
    if submission.file is None:
        raise NotFound("An interactive session has no file.")
    require_present(submission.file)
    suffix = suffix_of(submission.filename)
    stem = (
        submission.filename.replace("\\", "/").rpartition("/")[2].removesuffix(suffix) or submission.public_id
    )
    names = f"filename=\"{submission.public_id}{suffix}\"; filename*=UTF-8''{quote(stem, safe='')}{suffix}"
    return _stream(
        db, submission.file, f"application/{suffix[1:]}", {"Content-Disposition": f"attachment; {names}"}
    )


def download_pdf(db: Db, file: StoredFile, name: str) -> StreamingResponse:
    """Send a PDF, only ever as a download. `name` is made of slugs and numbers, which need no quoting."""
    headers = {"Content-Disposition": f'attachment; filename="{name}.pdf"', "Content-Security-Policy": _INERT}
    return _stream(db, file, PDF, headers)


def _stream(db: Db, file: StoredFile, media_type: str, headers: dict[str, str]) -> StreamingResponse:
    chunks = db.backend.store.read(file.key)
    # Do this before the response starts, so that unreachable storage gives an error and not a short file.
    first = next(chunks, b"")
    return StreamingResponse(
        chain([first], chunks), 200, headers | {"Content-Length": str(file.size)}, media_type
    )
