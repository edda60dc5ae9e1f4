"""The clients of a chaos run. Each tries one web process after another until it has an answer."""

import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import cycle
from typing import Any

import httpx2

from benchmarks.chaos_counts import Sent
from tests.support.samples import PHASE
from tests.support.services import HOST

GIVE_UP_SECONDS = 300
_TUS = {"Tus-Resumable": "1.0.0"}


@dataclass(frozen=True)
class Upload:
    token: str
    content: bytes
    sent: Sent
    first_port: int  # an index
    cut_at: int | None  # it goes by tus, and its connection is cut after this many bytes; None: in one form


@dataclass(frozen=True)
class Receipt:
    submission_id: str | None  # None: refused for quota
    met_outage: bool
    resumed: bool  # it went on from the middle


class _NotReady(Exception):
    """The server said to try again."""


class _OverQuota(Exception):
    """The team has no attempt left."""


class _Cut(Exception):
    """Raised inside a request's body, which makes the client drop the connection."""


class Sender:
    def __init__(self, http: httpx2.Client, ports: list[int], upload: Upload) -> None:
        self._http, self._upload = http, upload
        self._ports = cycle(ports[upload.first_port :] + ports[: upload.first_port])
        self._id: str | None = None  # of the tus upload
        self._was_cut = self._resumed = self._is_whole = False

    def send(self) -> Receipt:
        give_up, met_outage = time.monotonic() + GIVE_UP_SECONDS, False
        while time.monotonic() < give_up:
            try:
                return Receipt(self._submit(), met_outage, self._resumed)
            except _OverQuota:
                return Receipt(None, met_outage, self._resumed)
            except (httpx2.TransportError, _NotReady):
                met_outage = True
                time.sleep(0.3)
        raise TimeoutError(f"No server took an upload for {GIVE_UP_SECONDS} s.")

    def _submit(self) -> str:
        part: dict[str, Any] = {"file": ("results.zip", self._upload.content)}
        if self._upload.cut_at is not None:
            while not self._is_whole:
                self._send_rest(self._upload.cut_at)
            part = {"upload": (None, self._id)}
        key = {"Idempotency-Key": self._upload.sent.sha256}
        return str(self._request("POST", "submissions", key, files=part).json()["id"])

    def _send_rest(self, cut_at: int) -> None:
        content = self._upload.content
        if self._id is None:
            self._id = self._request("POST", "uploads", _TUS | {"Upload-Length": str(len(content))}).json()[
                "id"
            ]
        path = f"uploads/{self._id}"
        offset = int(self._request("HEAD", path, _TUS).headers["Upload-Offset"])
        headers = {
            "Content-Type": "application/offset+octet-stream",
            "Content-Length": str(len(content) - offset),
            "Upload-Offset": str(offset),
        }
        body = content[offset:] if self._was_cut else self._until_cut(content[:cut_at])
        with suppress(_Cut):
            # A 409 means that the cut request's bytes were stored after the HEAD.
            answer = self._request("PATCH", path, _TUS | headers, also=409, content=body)
            self._is_whole = answer.is_success
            self._resumed = offset > 0

    def _until_cut(self, head: bytes) -> Iterator[bytes]:
        self._was_cut = True
        yield head
        time.sleep(0.3)  # so that a fault can find the request in mid-air
        raise _Cut

    def _request(
        self, method: str, path: str, headers: dict[str, str], also: int | None = None, **body: Any
    ) -> httpx2.Response:
        """Send a request to the next web process. `also` is a refusal that the caller expects."""
        url = f"http://{HOST}:{next(self._ports)}/api/v1{PHASE}/{path}"
        headers = headers | {"Authorization": f"Bearer {self._upload.token}"}
        response = self._http.request(method, url, headers=headers, **body)
        if response.is_success or response.status_code == also:
            return response
        if response.status_code == 503:
            raise _NotReady
        if response.status_code == 403 and response.json()["code"] == "quota_exceeded":
            raise _OverQuota
        raise RuntimeError(f"{method} {path} was answered {response.status_code}: {response.text}")
