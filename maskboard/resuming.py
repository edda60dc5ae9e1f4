"""The client's side of tus: send a file in parts, and go on from wherever the server is.

The server lists a user's unfinished uploads. The file's hash finds its own among them, so a new run of a
command resumes too, with nothing kept on this machine.
"""

import base64
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO, Any

import httpx2

from maskboard.scoring.compat import sha256_of

PART_BYTES = 8 * 2**20
_PIECE_BYTES = 2**18  # progress is reported after each
_TUS = {"Tus-Resumable": "1.0.0"}


class Transfer:
    """One file's upload. `send` makes a request or raises, and `offset` is how much the server has."""

    def __init__(
        self,
        send: Callable[..., httpx2.Response],
        uploads_path: str,
        file: Path,
        progress: Callable[[int, int], None] | None,
    ) -> None:
        self._send, self._uploads_path, self._file, self._progress = send, uploads_path, file, progress
        self._size, self.offset = file.stat().st_size, 0
        with file.open("rb") as content:
            self._fingerprint = sha256_of(content)

    def send_rest(self) -> str:
        """Send what the server lacks, and return the upload's id. After a failure, call it again."""
        upload = self._find() or self._begin()
        self.offset = upload["offset"]
        with self._file.open("rb") as content:
            while self.offset < self._size:
                end = min(self.offset + PART_BYTES, self._size)
                headers = {
                    "Content-Type": "application/offset+octet-stream",
                    "Content-Length": str(end - self.offset),
                    "Upload-Offset": str(self.offset),
                }
                path = f"{self._uploads_path}/{upload['id']}"
                answer = self._send("PATCH", path, headers=_TUS | headers, content=self._pieces(content, end))
                self.offset = int(answer.headers["Upload-Offset"])
        return str(upload["id"])

    def _find(self) -> Any:
        listed = self._send("GET", self._uploads_path).json()["items"]
        return next((one for one in listed if one["metadata"].get("fingerprint") == self._fingerprint), None)

    def _begin(self) -> Any:
        about = {"filename": self._file.name, "fingerprint": self._fingerprint}
        pairs = (
            f"{key} {base64.b64encode(text.encode(errors='replace')).decode()}" for key, text in about.items()
        )
        headers = {"Upload-Length": str(self._size), "Upload-Metadata": ",".join(pairs)}
        return self._send("POST", self._uploads_path, headers=_TUS | headers).json()

    def _pieces(self, content: IO[bytes], end: int) -> Iterator[bytes]:
        content.seek(self.offset)
        while content.tell() < end:
            if not (piece := content.read(min(_PIECE_BYTES, end - content.tell()))):
                raise OSError(f"{self._file} changed while it was being sent.")
            yield piece
            if self._progress:
                self._progress(content.tell(), self._size)
