"""A client for the REST API. Answers are the API's own JSON; /docs on any server describes them."""

import re
import time
import uuid
from collections.abc import Callable, Iterator, Mapping
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar
from urllib.parse import quote, unquote

import httpx2
from socksio import SOCKSError

from maskboard.proxies import proxy_options, through_proxy
from maskboard.resuming import Transfer
from maskboard.scoring.compat import Self

Json = dict[str, Any]
Progress = Callable[[int, int], None]
FINAL = ("finished", "invalid", "failed", "cancelled")
_PHASE_URL = re.compile(r"/challenges/([^/]+)/tracks/([^/]+)/phases/([^/?#]+)")
_SUBMISSION_URL = re.compile(r"/submissions/([^/?#]+)")
_Answer = TypeVar("_Answer")


class ServerError(Exception):
    """The server refused, or could not be reached. `code` is stable; `status` is 0 if no answer came."""

    def __init__(self, status: int, code: str, detail: str) -> None:
        super().__init__(detail)
        self.status, self.code, self.detail = status, code, detail


class Client:
    """One user's connection to a server.

    A `phase` is written CHALLENGE/TRACK/PHASE, or as its page's URL.
    An outage is waited out for up to `patience` seconds.
    """

    def __init__(self, url: str, token: str | None = None, *, patience: float = 60) -> None:
        headers = {"Authorization": f"Bearer {token.strip()}"} if token else {}
        self.url = url.rstrip("/")
        self._http = httpx2.Client(
            base_url=f"{self.url}/api/v1",
            headers=headers,
            timeout=httpx2.Timeout(120, connect=10),
            **proxy_options(self.url),
        )
        self._patience = patience
        self._has_answered = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_error: object) -> None:
        self.close()

    def close(self) -> None:
        self._http.close()

    def account(self) -> Json:
        return self._get("/account")

    def challenges(self) -> Iterator[Json]:
        return self._items("/challenges")

    def phase(self, phase: str) -> Json:
        return self._from_a_recent_server(self._get(phase_path(phase)))

    def manifest(self, phase: str) -> Json:
        return self._get(f"{phase_path(phase)}/manifest")

    def quota(self, phase: str) -> Json:
        return self._get(f"{phase_path(phase)}/quota")

    def submissions(self, phase: str) -> Iterator[Json]:
        return self._items(f"{phase_path(phase)}/submissions")

    def leaderboard(self, phase: str) -> Json:
        """Fetch the whole leaderboard, with the entries of every page."""
        pages = list(self._pages(f"{phase_path(phase)}/leaderboard", "entries"))
        entries = [entry for page in pages for entry in page["entries"]]
        return self._from_a_recent_server(pages[-1]) | {"entries": entries}

    def submission(self, submission_id: str) -> Json:
        return self._get(_submission_path(submission_id))

    def cancel(self, submission_id: str) -> Json:
        return self._json("POST", f"{_submission_path(submission_id)}/cancel")

    def download(self, submission_id: str, dest: str | PathLike[str]) -> None:
        """Save a submission's zip, as it was uploaded. The file appears only once it is whole."""
        with TemporaryDirectory(dir=Path(dest).parent) as scratch:
            part = Path(scratch, "part")
            try:
                with self._http.stream("GET", f"{_submission_path(submission_id)}/file") as response:
                    if not response.is_success:
                        response.read()
                        raise _failure(response)
                    with part.open("wb") as file:
                        file.writelines(response.iter_bytes())
            except (httpx2.TransportError, SOCKSError) as error:
                raise ServerError(
                    0, "unreachable", f"The download from {self.url} failed: {error}"
                ) from error
            part.replace(dest)

    def submit(
        self,
        phase: str,
        results: str | PathLike[str],
        *,
        method: str = "",
        description: str = "",
        paper_url: str = "",
        code_url: str = "",
        answers: Mapping[str, str | bool] | None = None,
        progress: Progress | None = None,
    ) -> Json:
        """Upload a zip, or a folder as one. A cut upload resumes, even in a later call, and counts once."""
        from maskboard.scoring.archives.packing import pack

        # A server that refuses in mid-upload can look like a broken connection, so ask first.
        quota = self.quota(phase)
        if quota["refusal"]:
            raise ServerError(**quota["refusal"])
        with TemporaryDirectory() as scratch:
            path = Path(results)
            if path.is_dir():
                folder, path = path, Path(scratch, f"{path.resolve().name}.zip")
                pack(folder, path)
            _require_size(path, quota["max_upload_bytes"])
            fields = {
                "method": method,
                "description": description,
                "paper_url": paper_url,
                "code_url": code_url,
                **{f"answer.{key}": answer for key, answer in (answers or {}).items()},
            }
            return self._upload(phase, "submissions", path, fields, progress)

    def answer(self, submission_id: str, answers: Mapping[str, str | bool | None]) -> Json:
        """Answer the phase's questions, by key. None withdraws an answer, and the others stay."""
        return self._json("PATCH", _submission_path(submission_id), json={"answers": dict(answers)})

    def report(self, phase: str) -> Json:
        self.phase(phase)  # A server that is too old would only say "not found".
        return self._get(f"{phase_path(phase)}/report")

    def send_report(self, phase: str, pdf: str | PathLike[str]) -> Json:
        """Send the team's report for a phase, in place of any earlier one."""
        state, path = self.report(phase), Path(pdf)
        if state["refusal"]:
            raise ServerError(**state["refusal"])
        _require_size(path, state["max_bytes"])
        files = {"file": ("report.pdf", path.read_bytes(), "application/pdf")}
        return self._json("POST", f"{phase_path(phase)}/report", files=files)

    def upload_truth(
        self,
        phase: str,
        truth: str | PathLike[str],
        *,
        subset: str = "",
        resolution: str = "",
        progress: Progress | None = None,
    ) -> Json:
        """For organizers: make this zip the phase's truth, or start a rescore. A cut upload resumes."""
        self._get(f"{phase_path(phase)}/truth")  # refuses anyone else before a byte is sent
        return self._upload(phase, "truth", Path(truth), {"set": subset, "resolution": resolution}, progress)

    def wait(self, submission_id: str, on_change: Callable[[Json], None] | None = None) -> Json:
        """Wait until the submission is final, and return it. `on_change` gets each state."""
        etag = '"none"'
        while True:
            response = self.request(
                "GET", _submission_path(submission_id), params={"wait": 10}, headers={"If-None-Match": etag}
            )
            if response.status_code != 304:
                submission, etag = dict(response.json()), response.headers.get("etag", etag)
                if on_change:
                    on_change(submission)
                if submission["status"] in FINAL:
                    return submission

    def request(self, method: str, path: str, **options: Any) -> httpx2.Response:
        """Call any route under /api/v1. The request may be sent again, so it must be safe to repeat."""
        return self._patiently(lambda: self._send(method, path, **options))

    def _upload(self, phase: str, route: str, path: Path, fields: Json, progress: Progress | None) -> Json:
        self.phase(phase)  # A server that is too old would only say "not found".
        transfer = Transfer(self._send, f"{phase_path(phase)}/uploads", path, progress)
        upload = self._patiently(transfer.send_rest, lambda: transfer.offset)
        return self._json(
            "POST",
            f"{phase_path(phase)}/{route}",
            data=fields,
            files={"upload": (None, upload)},
            headers={"Idempotency-Key": uuid.uuid4().hex},
            # The server copies and checks the whole file before it answers.
            timeout=httpx2.Timeout(120, connect=10, read=120 + path.stat().st_size / 2**21),
        )

    def _from_a_recent_server(self, phase_or_board: Json) -> Json:
        """Refuse a server that does not name the column that ranks. It lacks resumable uploads too."""
        if "ranked_by" not in phase_or_board:
            remedy = "Ask its organizers to upgrade it, or use its pages in a browser."
            raise ServerError(426, "server_too_old", f"{self.url} is too old for this client. {remedy}")
        return phase_or_board

    def _patiently(self, attempt: Callable[[], _Answer], headway: Callable[[], int] = lambda: 0) -> _Answer:
        """Try again after a failure that may pass. Patience starts anew whenever `headway` has changed."""
        give_up, reached = 0.0, None
        while True:
            try:
                return attempt()
            except ServerError as failure:
                if reached != headway():
                    give_up, reached = time.monotonic() + self._patience, headway()
                # Before the first answer, a wrong address is likelier than an outage.
                if not (self._has_answered and _may_pass(failure)) or time.monotonic() >= give_up:
                    raise
            time.sleep(1)

    def _send(self, method: str, path: str, **options: Any) -> httpx2.Response:
        try:
            response = self._http.request(method, path, **options)
        except (httpx2.TransportError, SOCKSError) as error:  # httpx2 lets a proxy's garbled answer through.
            detail = f"Cannot reach {self.url}{through_proxy(self.url)}: {error}"
            raise ServerError(0, "unreachable", detail) from error
        self._has_answered = True
        is_json = "json" in response.headers.get("content-type", "")
        if response.status_code in (204, 304) or (response.is_success and is_json):
            return response
        raise _failure(response)

    def _json(self, method: str, path: str, **options: Any) -> Json:
        return dict(self.request(method, path, **options).json())

    def _get(self, path: str, **params: int) -> Json:
        return self._json("GET", path, params=params)

    def _pages(self, path: str, key: str) -> Iterator[Json]:
        # Counted here, not taken from `next`, so that the token goes to no address but the one given.
        offset = 0
        while True:
            yield (page := self._get(path, offset=offset))
            if not page["next"]:
                return
            offset += len(page[key])

    def _items(self, path: str) -> Iterator[Json]:
        return (item for page in self._pages(path, "items") for item in page["items"])


def phase_slugs(phase: str) -> list[str]:
    """The challenge, track and phase that CHALLENGE/TRACK/PHASE or a pasted URL names."""
    pasted = _PHASE_URL.search(phase)
    parts = list(map(unquote, pasted.groups())) if pasted else phase.strip("/").split("/")
    if len(parts) != 3 or not all(parts):
        raise ValueError(
            f"Write the phase as CHALLENGE/TRACK/PHASE, not {phase!r}. `maskboard phases` lists them."
        )
    return parts


def phase_path(phase: str) -> str:
    return "/challenges/{}/tracks/{}/phases/{}".format(*(quote(part, safe="") for part in phase_slugs(phase)))


def server_in(name: str) -> str | None:
    """The server's address, where a phase or a submission is named by its pasted URL."""
    pasted = _PHASE_URL.search(name) or _SUBMISSION_URL.search(name)
    return name[: pasted.start()].strip().removesuffix("/api/v1") if pasted and "://" in name else None


def _submission_path(submission_id: str) -> str:
    if pasted := _SUBMISSION_URL.search(submission_id):
        submission_id = pasted[1]
    return f"/submissions/{quote(submission_id, safe='')}"


def _require_size(path: Path, max_bytes: int) -> None:
    if (size := path.stat().st_size) > max_bytes:
        message = f"This server takes at most {max_bytes:,} bytes, and {path.name} has {size:,}."
        raise ServerError(413, "too_large", message)


def _may_pass(failure: ServerError) -> bool:
    return failure.status in (0, 408, 502, 503, 504) or failure.code in ("wrong_offset", "too_many_uploads")


def _failure(response: httpx2.Response) -> ServerError:
    if response.headers.get("content-type") == "application/problem+json":
        problem = response.json()
        return ServerError(response.status_code, problem["code"], problem["detail"])
    moved = f" It points to {response.headers['location']}." if response.has_redirect_location else ""
    detail = f"{response.url} answered {response.status_code}, and not as a Maskboard server does.{moved}"
    return ServerError(response.status_code, "unexpected_answer", detail)
