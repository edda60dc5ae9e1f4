"""The API waits for a worker, so that a program need not know that one is involved."""

import time
from collections.abc import Callable
from typing import TypeVar

import anyio
from fastapi import Request

from maskboard.app.kit.backend import Db
from maskboard.app.kit.derived.store import NotReady
from maskboard.app.web.sessions import sessions

T = TypeVar("T")

PATIENCE_SECONDS = 50  # just under the time after which proxies commonly give up
PAUSE_SECONDS = 0.5


async def when_ready(request: Request, look: Callable[[Db], T]) -> T:
    """Call `look` until it stops raising NotReady, or time is up. No connection is held between calls."""
    give_up = time.monotonic() + PATIENCE_SECONDS
    while True:
        try:
            return await sessions(request).run(look)
        except NotReady:
            if time.monotonic() >= give_up or await request.is_disconnected():
                raise
        await anyio.sleep(PAUSE_SECONDS)
