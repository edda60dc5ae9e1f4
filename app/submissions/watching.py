"""Long polls. One query per tick serves all the waiting requests, so none holds a connection or thread."""

import asyncio
from collections.abc import Collection
from contextlib import suppress
from functools import partial
from math import ceil

from sqlalchemy import select

from maskboard.app.kit.backend import Db
from maskboard.app.kit.logs import log
from maskboard.app.submissions.models import Evaluation, Status, Submission
from maskboard.app.web.sessions import Sessions

TICK_SECONDS = 0.05


def seconds_between_polls(queue_position: int | None) -> int:
    """How often a client should poll. Those far back in the queue poll less, to leave CPU for scoring."""
    return min(ceil((queue_position or 1) / 10), 30)


class Watcher:
    def __init__(self, sessions: Sessions) -> None:
        self._sessions = sessions
        self._waiting: dict[asyncio.Event, tuple[str, Status, float | None]] = {}
        self._task: asyncio.Task[None] | None = None

    async def changed(self, public_id: str, status: Status, progress: float | None, timeout: float) -> None:
        """Return once the status differs, or the progress if one is given, or the time is up."""
        event = asyncio.Event()
        self._waiting[event] = (public_id, status, progress)
        if self._task is None or self._task.done():
            self._task = asyncio.create_task(self._watch())
        try:
            with suppress(TimeoutError):
                await asyncio.wait_for(event.wait(), timeout)
        finally:
            del self._waiting[event]

    async def _watch(self) -> None:
        while self._waiting:
            await asyncio.sleep(TICK_SECONDS * (1 + len(self._waiting) / 50))
            waiting = dict(self._waiting)
            try:
                states = await self._sessions.poll(partial(_states, {id_ for id_, _, _ in waiting.values()}))
            except Exception:
                # With no states every request wakes, runs its own query, and reports its own error.
                log.exception("status_watch_failed", waiting=len(waiting))
                states = {}
            for event, (public_id, status, progress) in waiting.items():
                state = states.get(public_id)
                if state is None or state[0] != status or progress not in (None, state[1]):
                    event.set()


def _states(public_ids: Collection[str], db: Db) -> dict[str, tuple[Status, float]]:
    columns = select(Submission.public_id, Submission.status, Evaluation.progress).outerjoin(
        Submission.evaluation
    )
    rows = db.execute(columns.where(Submission.public_id.in_(public_ids)))
    return {public_id: (status, progress or 0) for public_id, status, progress in rows}
