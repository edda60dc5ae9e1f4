"""Interactions wait for each other, and nothing else waits for them."""

import threading
from concurrent.futures import ThreadPoolExecutor, as_completed

import anyio

from maskboard.app.interactive import referee, slots
from tests.support.interactive import INTERACTIVE, Player, refusal
from tests.support.samples import PHASE


def test_pages_and_edits_go_on_while_interactions_wait(site, monkeypatch):
    site.apply(track=INTERACTIVE)
    player = Player(site, site.user("team-a")).ready()
    judge, judging, go_on = referee.judge, threading.Event(), threading.Event()

    def held_judge(*args):
        judging.set()
        assert go_on.wait(120)
        return judge(*args)

    monkeypatch.setattr(referee, "judge", held_judge)
    with ThreadPoolExecutor(slots.WAITING_PER_USER + 1) as pool:
        try:
            sent = [pool.submit(player.send)]
            assert judging.wait(60)
            assert site.backend.engine.pool.checkedout() == 0
            sent += [pool.submit(player.send) for _ in range(slots.WAITING_PER_USER)]
            assert refusal(next(as_completed(sent, 60)).result()) == (429, "rate_limited")
            assert site.anonymous.browser.get(f"{PHASE}/leaderboard").status_code == 200
            site.apply(track=INTERACTIVE, decimals=4)  # it takes the phase's lock
        finally:
            go_on.set()
    assert [future.result().status_code for future in sent].count(200) == slots.WAITING_PER_USER
    assert player.report()["interaction"] == [1]


def test_users_are_served_in_turn():
    served, go_on = [], threading.Event()

    async def ask(shared, user_id):
        with shared.admit(user_id):
            await shared.compute(user_id, lambda: go_on.wait(60) and served.append(user_id))

    async def rush():
        shared = slots.Slots()
        async with anyio.create_task_group() as group:
            for user_id in (1, 1, 1, 1, 2):
                group.start_soon(ask, shared, user_id)
            await anyio.wait_all_tasks_blocked()
            go_on.set()

    anyio.run(rush)
    assert served == [1, 2, 1, 1, 1]
