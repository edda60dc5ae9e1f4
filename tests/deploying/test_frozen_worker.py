"""A frozen worker ends itself, so that Compose restarts it."""

import signal
import sys

import pytest

from tests.support.deployment import Deployment
from tests.support.services import wait_until

# On SIGUSR1 this worker waits in C while it holds the interpreter, so no Python thread can run.
WORKER = """
import ctypes, signal
import maskboard.cli, maskboard.worker.main
maskboard.worker.main.FROZEN_SECONDS = 4
signal.signal(signal.SIGUSR1, lambda *_: ctypes.PyDLL(None).sleep(600))
maskboard.cli.main(["worker"])
"""


@pytest.mark.slow
def test_a_worker_ends_when_it_freezes_and_not_before(tmp_path):
    with Deployment(tmp_path, lease_seconds=1) as site:
        worker = site.start([sys.executable, "-P", "-c", WORKER])
        wait_until(lambda: "worker_started" in site.log.read_text(), 120)
        with pytest.raises(TimeoutError):
            wait_until(lambda: worker.poll() is not None, 5)
        worker.send_signal(signal.SIGUSR1)
        assert worker.wait(60) == 1
        assert "in run_worker" in site.log.read_text()
