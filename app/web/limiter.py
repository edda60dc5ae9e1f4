"""Make requests for costly work wait in the event loop, where they hold no thread and no connection."""

from collections import Counter
from collections.abc import AsyncIterator, Hashable, Iterator
from contextlib import asynccontextmanager, contextmanager

import anyio

from maskboard.app.kit.errors import RateLimited
from maskboard.scoring.problems.messages import plural


class FairLimiter:
    """Runs a few requests at once, and shares the slots evenly among their senders.

    Each web process has its own. Use it only in the event loop, because it is not thread-safe.
    """

    def __init__(self, *, at_once: int, waiting_per_sender: int) -> None:
        self._slots = anyio.Semaphore(at_once)
        self._waiting_per_sender = waiting_per_sender
        self._waiting: Counter[Hashable] = Counter()
        self._one_per_sender: dict[Hashable, anyio.Lock] = {}

    @contextmanager
    def admit(self, sender: Hashable) -> Iterator[None]:
        """Count a request as in progress, or refuse it if its sender has too many."""
        if self._waiting[sender] >= self._waiting_per_sender:
            message = f"You have {plural(self._waiting_per_sender, 'request')} in progress. Wait a little."
            raise RateLimited(message, retry_after=1)
        self._waiting[sender] += 1
        self._one_per_sender.setdefault(sender, anyio.Lock())
        try:
            yield
        finally:
            self._waiting[sender] -= 1
            if not self._waiting[sender]:
                del self._waiting[sender], self._one_per_sender[sender]

    @asynccontextmanager
    async def slot(self, sender: Hashable) -> AsyncIterator[None]:
        """Wait for a free slot, inside `admit`. Only one of each sender's requests competes at a time."""
        async with self._one_per_sender[sender], self._slots:
            yield
