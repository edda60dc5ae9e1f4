"""A costly page lets other requests go first, and waits for none on a quiet site."""

import sys

import anyio

from maskboard.app.web import turns
from tests.support.samples import PHASE


def test_a_costly_page_gives_way_only_while_a_connection_is_held(site, monkeypatch):
    site.apply()
    visitor, usual_switch, pauses, sleep = site.anonymous.browser, sys.getswitchinterval(), [], anyio.sleep
    monkeypatch.setattr(anyio, "sleep", lambda seconds: pauses.append(seconds) or sleep(seconds))

    def give_ways_of_a_view():
        pauses.clear()
        assert visitor.get(f"{PHASE}/leaderboard").status_code == 200
        return pauses.count(turns._GIVE_WAY_SECONDS)

    with visitor.portal.wrap_async_context_manager(site.app.state.sessions.quick):
        assert give_ways_of_a_view() == 1
    assert give_ways_of_a_view() == 0
    assert sys.getswitchinterval() == usual_switch
