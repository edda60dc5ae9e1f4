"""Keeps a lease alive, and carries progress with it."""

import contextvars
import threading
import time
from pathlib import Path
from typing import Self

from sqlalchemy.exc import SQLAlchemyError

from maskboard.app.kit.backend import Backend
from maskboard.app.kit.cache import mark_in_use
from maskboard.app.kit.logs import log
from maskboard.app.submissions.queue import claims
from maskboard.app.submissions.queue.claims import Lease

PROGRESS_SECONDS = 0.5


class Heartbeat:
    def __init__(self, backend: Backend, lease: Lease) -> None:
        self.lost = False
        # The files that the run reads. The cache must keep them until it ends.
        self.files: list[Path] = []
        self._backend, self._lease = backend, lease
        self._progress = 0.0
        self._done = threading.Event()

    def __enter__(self) -> Self:
        logged_alike = contextvars.copy_context()
        threading.Thread(target=logged_alike.run, args=[self._beat], name="heartbeat", daemon=True).start()
        return self

    def __exit__(self, *_error: object) -> None:
        self._done.set()

    def report(self, done: int, total: int) -> None:
        self._progress = round(done / max(total, 1), 2)

    def _beat(self) -> None:
        interval = self._backend.settings.lease_seconds / 4
        sent, sent_at = 0.0, time.monotonic()
        while not self.lost and not self._done.wait(min(interval, PROGRESS_SECONDS)):
            progress = self._progress
            if progress == sent and time.monotonic() - sent_at < interval:
                continue
            mark_in_use(self._backend, self.files)
            try:
                with self._backend.session() as db:
                    self.lost = not claims.heartbeat(db, self._lease, progress)
                sent, sent_at = progress, time.monotonic()
            except SQLAlchemyError as error:
                log.warning("heartbeat_failed", error=type(error).__name__)
