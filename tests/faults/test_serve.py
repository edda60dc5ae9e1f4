"""`maskboard serve`, and the worker that it runs."""

import json
import os
import signal

import pytest

from maskboard.app.submissions.queue.workers import live_workers
from tests.support.deployment import MASKBOARD, family_of, signal_all
from tests.support.rig import PATIENCE, children_of, is_gone, until

# Each start imports everything anew, and signals do not depend on the database. The chaos run has both.
pytestmark = [pytest.mark.slow, pytest.mark.parametrize("shared_rig", ["sqlite"], indirect=True)]


@pytest.fixture
def serve(shared_rig):
    """Starts one as a shell would, in a process group of its own. Returns it and its worker."""
    rig, family = shared_rig, []

    def start():
        server = rig.start([*MASKBOARD, "serve", "--port", str(rig.port)], {"process_group": 0})
        family.append(server)
        rig.wait_for(server)
        (worker,) = children_of(server, 1)
        rig.wait_for_worker(worker)
        family.extend(server.children(recursive=True))
        return server, worker

    yield start
    signal_all(family, signal.SIGKILL)
    until(lambda: all(map(is_gone, family)), "the processes to end")


STOPS = {
    "sigterm": lambda server: server.terminate(),
    "ctrl-c": lambda server: os.killpg(server.pid, signal.SIGINT),
    "sigterm-to-all": lambda server: signal_all(family_of(server), signal.SIGTERM),  # as systemd sends it
    "kill-9": lambda server: server.kill(),
}


def test_it_stops_in_mid_score_leaves_no_orphan_and_hands_the_work_back(shared_rig, serve):
    rig, unfinished = shared_rig, None
    for how, send in STOPS.items():
        server, worker = serve()
        if unfinished:
            unfinished[0].assert_scored(unfinished[1])
        team = rig.team()
        unfinished = team, rig.hold_mid_score(team, [worker])
        family = server.children(recursive=True)

        send(server)

        assert server.wait(PATIENCE) == (-signal.SIGKILL if how == "kill-9" else 0), how
        if how == "kill-9":
            until(lambda family=family: all(map(is_gone, family)), "the orphans to end")
        assert all(map(is_gone, family)), how
        run = rig.run_of(unfinished[1])
        assert (run.status, run.tries) == ("queued", 0), how
        with rig.db() as db:
            assert not live_workers(db), how

    levels = {json.loads(line)["level"] for line in rig.log.read_text().splitlines()}
    assert levels == {"info"}, rig.log.read_text()


def test_it_restarts_its_worker(shared_rig, serve):
    rig, team = shared_rig, shared_rig.team()
    server, worker = serve()
    submission = rig.hold_mid_score(team, [worker])

    worker.kill()

    team.assert_scored(submission)
    (successor,) = children_of(server, 1)
    assert rig.run_of(submission).worker.endswith(f":{successor.pid}")
    assert rig.events("worker_restarting", status=-signal.SIGKILL)
    server.send_signal(signal.SIGINT)
    assert server.wait(PATIENCE) == 0
    assert is_gone(successor)
