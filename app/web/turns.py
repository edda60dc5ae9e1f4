"""Pages that are costly to draw take turns, so that a crowd of them leaves time for polls and uploads.

Python runs one thread at a time, so drawing several at once would finish none of them sooner.
"""

import sys
from collections.abc import AsyncIterator

import anyio
from fastapi import Depends, Request

from maskboard.app.web.sessions import sessions

# A poll gives up the interpreter at every query, and by default waits 5 ms each time to get it back from
# the thread that draws. A short wait costs throughput, so it applies only while such a page is drawn.
_USUAL_SWITCH_SECONDS = sys.getswitchinterval()
_SHORT_SWITCH_SECONDS = 0.00005
# Where other requests are at work as a turn begins, they first get this long to themselves.
_GIVE_WAY_SECONDS = 0.03


async def _wait_for_turn(request: Request) -> AsyncIterator[None]:
    async with sessions(request).costly_pages:
        if sessions(request).are_in_use:
            await anyio.sleep(_GIVE_WAY_SECONDS)
        sys.setswitchinterval(_SHORT_SWITCH_SECONDS)
        try:
            yield
        finally:
            sys.setswitchinterval(_USUAL_SWITCH_SECONDS)


# The `dependencies` of such a route. They run before a connection is taken, and end before the page is sent.
ONE_AT_A_TIME = (Depends(_wait_for_turn, scope="function"),)
