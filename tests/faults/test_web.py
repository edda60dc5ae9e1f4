"""A web process that dies or runs out of space, and uploads that break off."""

import os
import random
import socket
from contextlib import contextmanager
from pathlib import Path

import psutil
import pytest

from tests.support.rig import scorer_of, until
from tests.support.samples import PHASE
from tests.support.services import HOST

pytestmark = pytest.mark.slow


@contextmanager
def file_size_limit(size, *processes):
    """Writing past it fails as on a full disk."""
    before = [process.rlimit(psutil.RLIMIT_FSIZE) for process in processes]
    for process, (_, hard) in zip(processes, before, strict=True):
        process.rlimit(psutil.RLIMIT_FSIZE, (size, hard))
    try:
        yield
    finally:
        for process, limits in zip(processes, before, strict=True):
            process.rlimit(psutil.RLIMIT_FSIZE, limits)


def spooled(rig):
    """The nameless files that uploads are arriving in."""
    links = Path(f"/proc/{rig.web.pid}/fd").iterdir()
    return [link for link in links if Path(os.path.realpath(link)).parent == rig.data_dir / "tmp"]


@contextmanager
def half_an_upload(rig, team):
    body = b'--cut\r\nContent-Disposition: form-data; name="file"; filename="r.zip"\r\n\r\n' + bytes(2**22)
    head = (
        f"POST /api/v1{PHASE}/submissions HTTP/1.1\r\nHost: {HOST}\r\nAuthorization: Bearer {team.token}\r\n"
        f"Content-Type: multipart/form-data; boundary=cut\r\nContent-Length: {2 * len(body)}\r\n\r\n"
    )
    with socket.create_connection((HOST, rig.port)) as connection:
        connection.sendall(head.encode() + body)
        until(lambda: spooled(rig), "the upload to reach the disk")
        yield


def assert_no_trace(rig, team, stored_before):
    assert team.used == 0
    assert team.get(f"{PHASE}/submissions")["items"] == []
    assert rig.stored_uploads() == stored_before
    assert list((rig.data_dir / "tmp").iterdir()) == []
    until(lambda: not spooled(rig), "the spooled part to be released")


def test_an_upload_that_is_dropped_half_way_leaves_nothing(rig):
    team, stored = rig.team(), rig.stored_uploads()

    with half_an_upload(rig, team):
        pass

    assert_no_trace(rig, team, stored)
    assert not rig.events("request_failed")
    rig.workers(1)
    team.assert_scored(team.send())


def test_a_web_process_killed_between_commit_and_publish_loses_nothing(rig):
    team, latecomer, (worker,) = rig.team(), rig.team(), rig.workers(1)
    until(lambda: not rig.messages_waiting(), "earlier messages to be taken")

    with rig.broker_away():
        rig.freeze(worker)
        submission = team.send()
        stored = rig.stored_uploads()
        with half_an_upload(rig, latecomer):
            rig.kill(rig.web)

    assert (rig.run_of(submission).status, rig.messages_waiting()) == ("queued", 0)
    worker.resume()
    until(lambda: rig.run_of(submission).status == "finished", "a score, with no web process")
    rig.start_web()
    team.assert_scored(submission)
    assert_no_trace(rig, latecomer, stored)


@pytest.mark.parametrize(
    ("upload_bytes", "limit"), [(2**23, 2**22), (2**19, 2**18), (2**10, 0)], ids=["spool", "store", "no-room"]
)
def test_an_upload_to_a_full_server_is_refused_and_costs_nothing(rig, upload_bytes, limit):
    team, stored = rig.team(), rig.stored_uploads()
    rig.workers(1)

    with file_size_limit(limit, rig.web):
        refusal = team.upload(random.Random(1).randbytes(upload_bytes))

    assert refusal.status_code == 503
    assert "Retry-After" in refusal.headers
    assert refusal.json()["code"] == "storage_full"
    assert_no_trace(rig, team, stored)
    team.assert_scored(team.send())


def test_a_worker_with_no_room_loses_nothing(rig):
    team, (worker,) = rig.team(), rig.workers(1)
    for prepared in rig.data_dir.glob("cache/*.prepared"):
        prepared.unlink()
    submission = rig.hold_mid_score(team, [worker])
    scorer = scorer_of(worker)
    written = scorer.io_counters().write_chars

    with file_size_limit(0, worker, scorer):
        scorer.resume()
        if rig.postgres:
            team.assert_scored(submission)
        else:  # the result has nowhere to go until there is room again
            until(lambda: scorer.io_counters().write_chars > written + 1000, "the result")
            assert rig.run_of(submission).status == "running"
        assert not list(rig.data_dir.glob("cache/*.prepared"))

    team.assert_scored(submission)
