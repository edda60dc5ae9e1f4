"""A team's own zip, byte for byte."""

from itertools import chain
from urllib.parse import quote

from fastapi.responses import StreamingResponse

from maskboard.app.kit.backend import Db
from maskboard.app.kit.errors import NotFound
from maskboard.app.kit.files import require_present
from maskboard.app.submissions.models import Submission


def download(db: Db, submission: Submission) -> StreamingResponse:
    if submission.file is None:
        raise NotFound("An interactive session has no file.")
    require_present(submission.file)
    chunks = db.backend.store.read(submission.file.key)
    # Do this before the response starts, so that unreachable storage gives an error and not a short file.
    first = next(chunks, b"")
    # The name always ends in .zip, so that an organizer never downloads something executable.
    stem = (
        submission.filename.replace("\\", "/").rpartition("/")[2].removesuffix(".zip") or submission.public_id
    )
    names = f"filename=\"{submission.public_id}.zip\"; filename*=UTF-8''{quote(stem, safe='')}.zip"
    headers = {"Content-Disposition": f"attachment; {names}", "Content-Length": str(submission.file.size)}
    return StreamingResponse(chain([first], chunks), headers=headers, media_type="application/zip")
