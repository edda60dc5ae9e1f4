"""Keep interactions from crowding out pages, and one user's from crowding out another's."""

from collections.abc import Callable
from typing import TypeVar

import anyio
from fastapi import Request

from maskboard.app.web.limiter import FairLimiter

T = TypeVar("T")

# This is per web process. More threads would only compete with pages for the GIL.
AT_ONCE = 1
WAITING_PER_USER = 16  # each holds its body in memory


class Slots(FairLimiter):
    """Limits how many interactions run and wait."""

    def __init__(self) -> None:
        super().__init__(at_once=AT_ONCE, waiting_per_sender=WAITING_PER_USER)

    async def compute(self, user_id: int, work: Callable[[], T]) -> T:
        """Run `work` in a thread, once a slot is free. Call it inside `admit`."""
        async with self.slot(user_id):
            return await anyio.to_thread.run_sync(work)


def slots_of(request: Request) -> Slots:
    slots: Slots = request.app.state.interactive_slots
    return slots
