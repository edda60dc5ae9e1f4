"""How many uploads one user may have open. The count is this process's own, as its file descriptors are."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

import anyio
from fastapi import Request

from maskboard.app.kit.errors import RateLimited
from maskboard.app.web.sessions import sessions


class UploadSlots:
    """Used only from the event loop, so it needs no lock."""

    def __init__(self, per_user: int) -> None:
        self._per_user = per_user
        self._open: Counter[int] = Counter()
        # Threads that write parts to the store. They are apart from the others, so pages never wait for one.
        self.writers = anyio.CapacityLimiter(4)
        # Uploads that start together are checked a few at a time, or they would take every connection.
        self.checks = anyio.Semaphore(2)

    @contextmanager
    def hold(self, user_id: int) -> Iterator[None]:
        if self._open[user_id] >= self._per_user:
            message = f"You are already sending {self._per_user} uploads. Wait until one has ended."
            raise RateLimited(message, code="too_many_uploads", retry_after=5)
        self._open[user_id] += 1
        try:
            yield
        finally:
            self._open -= Counter([user_id])


def upload_slots(request: Request) -> UploadSlots:
    state = request.app.state
    if not hasattr(state, "upload_slots"):
        state.upload_slots = UploadSlots(sessions(request).backend.settings.uploads_per_user)
    slots: UploadSlots = state.upload_slots
    return slots
