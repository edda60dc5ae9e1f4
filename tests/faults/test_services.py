"""Redis and Postgres going away."""

from contextlib import contextmanager
from datetime import timedelta

import httpx2
import pytest

from maskboard.app.kit.database import utcnow
from tests.support.rig import LEASE, PATIENCE, scorer_of, until

pytestmark = [pytest.mark.slow, pytest.mark.parametrize("shared_rig", ["postgres"], indirect=True)]


def get(rig, path):
    headers = {"Authorization": "Bearer for-tests"}
    return httpx2.get(rig.url + path, headers=headers, timeout=PATIENCE, trust_env=False)


@contextmanager
def frozen(redis):
    redis.freeze()
    try:
        yield
    finally:
        redis.thaw()


@pytest.mark.parametrize("fault", ["stopped", "frozen"])
def test_uploads_are_taken_and_scored_without_redis(rig, fault):
    team, next_team = rig.team(), rig.team()
    rig.workers(1)

    with rig.broker_away() if fault == "stopped" else frozen(rig.redis):
        team.assert_scored(team.send())
        ready = get(rig, "/readyz")
        assert (ready.status_code, ready.json()["broker"]) == (503, "unreachable")
        assert get(rig, "/healthz").status_code == 200

    until(lambda: get(rig, "/readyz").status_code == 200, "readiness")
    woken = len(rig.events("worker_woken"))
    next_team.assert_scored(next_team.send())
    until(lambda: len(rig.events("worker_woken")) > woken, "the worker to listen again")


def test_emptying_redis_loses_no_work(rig):
    teams, (worker,) = [rig.team() for _ in range(3)], rig.workers(1)
    rig.freeze(worker)
    submissions = [team.send() for team in teams]
    until(lambda: rig.messages_waiting() >= 2, "the messages")  # the worker may have asked for one

    rig.redis.flush()
    worker.resume()

    for team, submission in zip(teams, submissions, strict=True):
        team.assert_scored(submission)


@pytest.mark.parametrize("outage", [0, 1.5 * LEASE], ids=["brief", "longer-than-the-lease"])
def test_work_resumes_after_postgres_restarts(rig, outage):
    running, queued, refused, (worker,) = rig.team(), rig.team(), rig.team(), rig.workers(1)
    first, second = rig.hold_mid_score(running, [worker]), queued.send()

    rig.postgres.stop()
    try:
        back_at = utcnow() + timedelta(seconds=outage)
        scorer_of(worker).resume()
        refusal = refused.upload()
        assert (refusal.status_code, refusal.json()["code"]) == (503, "unavailable")
        assert get(rig, "/readyz").json() == {"database": "unreachable", "broker": "ok", "storage": "ok"}
        assert "maskboard_database_up 0.0" in get(rig, "/metrics").text
        until(lambda: utcnow() > back_at, "the outage to end")
    finally:
        rig.postgres.start()
    back_at = utcnow()

    running.assert_scored(first)
    queued.assert_scored(second)
    for submission in (first, second):
        assert rig.run_of(submission).started_at - back_at <= timedelta(seconds=2 * LEASE)
    refused.assert_scored(refused.send())


def test_a_worker_starts_scores_and_stops_while_redis_is_frozen(rig):
    team = rig.team()
    rig.workers(0)

    with frozen(rig.redis):
        (worker,) = rig.workers(1)
        team.assert_scored(team.send())
        worker.terminate()
        assert worker.wait(PATIENCE) == 0
