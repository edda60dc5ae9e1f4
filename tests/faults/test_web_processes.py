"""`maskboard serve --processes 2`."""

import re
import signal
from contextlib import contextmanager

import httpx2
import pytest

from tests.support.deployment import Deployment, signal_all
from tests.support.rig import PATIENCE, children_of, is_gone, stop, until

pytestmark = pytest.mark.slow


@pytest.fixture
def site(tmp_path):
    with Deployment(tmp_path, metrics_token="for-tests", login_failures_per_account=2) as deployment:
        yield deployment


@contextmanager
def frozen(process):
    """Freeze the process, so that the other must answer."""
    stop(process)
    try:
        yield
    finally:
        process.resume()


def test_they_share_lockouts_and_metrics_and_outlive_each_other_but_not_their_parent(site):
    def log_in():
        with site.api() as api:
            return api.post("/login", json={"name": "nobody", "password": "a wrong guess"}).status_code

    def log_ins_counted():
        with site.api("for-tests") as api:
            scraped = api.get(api.base_url.join("/metrics")).text
        counts = re.findall(r'^maskboard_request_seconds_count\{.*/login".*\} (\S+)', scraped, re.MULTILINE)
        return sum(map(float, counts))

    server = site.serve("--processes", "2", "--no-worker")
    first, second = children_of(server, 2)
    with frozen(first):
        assert (log_in(), log_in()) == (401, 401)
        until(lambda: log_ins_counted() == 2, "the count")
    with frozen(second):
        assert log_in() == 429
        until(lambda: log_ins_counted() == 3, "both processes' counts")

    second.kill()
    until(lambda: not second.is_running(), "the process to end")
    with frozen(first):
        assert log_in() == 429
        until(lambda: log_ins_counted() == 4, "the counts to survive")

    family = children_of(server, 2)
    try:
        server.kill()
        until(lambda: all(map(is_gone, family)), "the orphans to end")
    finally:
        signal_all(family, signal.SIGKILL)
    with pytest.raises(httpx2.ConnectError):
        log_in()


def test_a_stop_ends_them_all_and_the_worker(site):
    server = site.serve("--processes", "2")
    family = children_of(server, 3)  # the worker too

    server.send_signal(signal.SIGTERM)

    assert server.wait(PATIENCE) == 0
    assert all(map(is_gone, family))
    assert not list(site.settings["data_dir"].glob("metrics/*"))
