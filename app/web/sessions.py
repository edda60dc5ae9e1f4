"""Database sessions for routes.

A request waits for a connection in the event loop, never in a thread. Otherwise, under load, every
thread could be waiting for a connection whose holder is waiting for a thread.
"""

from collections.abc import AsyncIterator, Callable
from typing import Annotated, TypeVar

import anyio
from fastapi import Depends, Request

from maskboard.app.kit.backend import Backend, Db
from maskboard.app.kit.database import CONNECTIONS

T = TypeVar("T")
_SLOW_AT_ONCE = 4
_QUICK_AT_ONCE = CONNECTIONS - _SLOW_AT_ONCE


class Sessions:
    def __init__(self, backend: Backend) -> None:
        self.backend = backend
        self.quick = anyio.Semaphore(_QUICK_AT_ONCE)
        self.slow = anyio.Semaphore(_SLOW_AT_ONCE)
        self.costly_pages = anyio.Semaphore(1)

    async def run(self, work: Callable[[Db], T], *, slow: bool = False) -> T:
        """Run `work` in a thread, with a session. Slow work has its own connections, to leave pages some."""
        async with self.slow if slow else self.quick:
            return await anyio.to_thread.run_sync(_in_session, self.backend.session, work)

    async def poll(self, look: Callable[[Db], T]) -> T:
        """Run a read that is repeated again and again, in a session with no transaction."""
        async with self.quick:
            return await anyio.to_thread.run_sync(_in_session, self.backend.polling_session, look)


def _in_session(open_session: Callable[[], Db], work: Callable[[Db], T]) -> T:
    with open_session() as db:
        return work(db)


def sessions(request: Request) -> Sessions:
    pool: Sessions = request.app.state.sessions
    return pool


async def _open_db(request: Request) -> AsyncIterator[Db]:
    async with sessions(request).quick:
        db = sessions(request).backend.session()
        try:
            yield db
        finally:
            with anyio.CancelScope(shield=True):
                await anyio.to_thread.run_sync(db.close)


# Closed before the response is sent, so a slow reader holds no connection.
DbDep = Annotated[Db, Depends(_open_db, scope="function")]


async def _limit_costly_pages(request: Request) -> AsyncIterator[None]:
    async with sessions(request).costly_pages:
        yield


# The `dependencies` of a page that is costly to draw. Python runs one thread at a time, so drawing several at
# once would finish none sooner, and would slow polls and uploads. A page waits before it takes a connection.
ONE_AT_A_TIME = (Depends(_limit_costly_pages, scope="function"),)
