"""Make requests for costly work wait in the event loop, where they hold no thread and no connection."""

from collections import Counter
from collections.abc import AsyncIterator, Hashable, Iterator
from contextlib import asynccontextmanager, contextmanager

import anyio

from maskboard.app.kit.errors import RateLimited


class FairLine:
    """Each web process has its own. It is not thread-safe: use it only in the event loop."""

    def __init__(self, *, at_once: int, waiting_per_sender: int) -> None:
        self._turns = anyio.Semaphore(at_once)
        self._waiting_per_sender = waiting_per_sender
        self._waiting: Counter[Hashable] = Counter()
        self._next_in_line: dict[Hashable, anyio.Lock] = {}

    @contextmanager
    def place(self, sender: Hashable) -> Iterator[None]:
        if self._waiting[sender] >= self._waiting_per_sender:
            message = f"You have {self._waiting_per_sender} requests in progress. Wait for their answers."
            raise RateLimited(message, retry_after=1)
        self._waiting[sender] += 1
        self._next_in_line.setdefault(sender, anyio.Lock())
        try:
            yield
        finally:
            self._waiting[sender] -= 1
            if not self._waiting[sender]:
                del self._waiting[sender], self._next_in_line[sender]

    @asynccontextmanager
    async def turn(self, sender: Hashable) -> AsyncIterator[None]:
        """Enter it inside `place`. Senders take turns, however many requests each has waiting."""
        async with self._next_in_line[sender], self._turns:
            yield
