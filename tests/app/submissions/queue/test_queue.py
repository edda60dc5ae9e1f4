"""Whose turn it is, and what a lease allows."""

from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from itertools import count

import pytest
from sqlalchemy import select, update

from maskboard.app.kit.database import utcnow
from maskboard.app.submissions.models import Evaluation, Purpose, Submission
from maskboard.app.submissions.queue import claims, outcomes, workers
from maskboard.app.submissions.queue.workers import WorkerPresence
from maskboard.scoring.problems.findings import InvalidSubmission
from tests.support.samples import PHASE

pytestmark = pytest.mark.both_databases

_serial = count()


@pytest.fixture
def people(site):
    site.apply()
    return {name: site.user(f"team-{name}") for name in "abcd"}


def send(person):
    """Nothing here is scored, so any bytes will do."""
    files = {"file": ("results.zip", b"upload %d" % next(_serial))}
    return person.api.post(f"{PHASE}/submissions", files=files).raise_for_status().json()["id"]


def claim(site, worker="worker"):
    with site.db() as db:
        return claims.claim(db, [Purpose.SCORE], worker)


def end(site, lease):
    with site.db() as db:
        outcomes.record_invalid(db, lease, InvalidSubmission([]))


def team_of(site, lease):
    with site.db() as db:
        return db.scalar(select(Submission).filter_by(public_id=lease.submission_id)).team.name[-1]


def serve_all(site):
    order = ""
    while lease := claim(site):
        order += team_of(site, lease)
        end(site, lease)
    return order


def lapse(site):
    with site.db() as db:
        db.execute(update(Evaluation).values(lease_expires_at=utcnow() - timedelta(seconds=1)))
        db.commit()


def run_of(site, lease):
    with site.db() as db:
        return db.get_one(Evaluation, lease.evaluation_id)


def test_a_flood_does_not_starve_other_teams(site, people):
    sent = [(name, send(people[name])) for name in "aaaaabbc"]

    places = [people[name].get(f"/submissions/{id_}")["queue_position"] for name, id_ in sent]

    assert places == [1, 4, 6, 7, 8, 2, 5, 3]
    assert serve_all(site) == "abcabaaa"


@pytest.mark.parametrize("ending", ["invalid", "crash"])
def test_a_backlog_delays_a_first_submission_only_by_the_run_in_progress(site, people, ending):
    for _ in range(5):
        send(people["a"])
    end(site, claim(site))
    running = claim(site)

    first = send(people["b"])
    assert people["b"].get(f"/submissions/{first}")["queue_position"] == 1
    if ending == "crash":
        with site.db() as db:
            outcomes.record_crash(db, running, "It crashed.")
            db.execute(update(Evaluation).values(not_before=None))
            db.commit()
    else:
        end(site, running)

    assert claim(site).submission_id == first


def test_teams_that_send_one_at_a_time_do_not_starve_a_team_that_sent_two(site, people):
    for name in "aabcd":
        send(people[name])

    order = ""
    for _ in range(8):
        lease = claim(site)
        order += (name := team_of(site, lease))
        end(site, lease)
        if name != "a":
            send(people[name])

    assert order == "abcdabcd"


def test_a_past_flood_is_not_held_against_a_team(site, people):
    for _ in range(5):
        send(people["a"])
    serve_all(site)

    for name in "bbbba":
        send(people[name])

    assert serve_all(site) == "bbabb"


def test_racing_workers_each_claim_another_run(site, people):
    sent = [send(people[name]) for name in "abcdabcd"]

    with ThreadPoolExecutor(12) as pool:
        leases = list(pool.map(lambda number: claim(site, f"worker-{number}"), range(12)))

    assert sorted(lease.submission_id for lease in leases if lease) == sorted(sent)


def test_a_lapsed_lease_can_change_nothing(site, people):
    send(people["a"])
    late = claim(site)
    lapse(site)

    def try_everything():
        with site.db() as db:
            assert not claims.heartbeat(db, late, 0.5)
            outcomes.record_crash(db, late, "late")
            outcomes.release(db, late)
        end(site, late)

    try_everything()
    assert (run_of(site, late).status, run_of(site, late).tries) == ("running", 1)

    with site.db() as db:
        outcomes.sweep(db)
    current = claim(site, "successor")
    try_everything()
    assert (run_of(site, late).status, run_of(site, late).tries) == ("running", 2)

    end(site, current)
    assert run_of(site, current).status == "invalid"


def test_a_run_records_one_result(site, people):
    send(people["a"])
    lease = claim(site)
    end(site, lease)
    first = run_of(site, lease).finished_at

    end(site, lease)

    assert run_of(site, lease).finished_at == first


def test_the_sweep_leaves_a_live_lease_alone(site, people):
    send(people["a"])
    lease = claim(site)

    with site.db() as db:
        outcomes.sweep(db)
        assert claims.heartbeat(db, lease, 0.25)

    assert people["a"].get(f"/submissions/{lease.submission_id}")["progress"] == 0.25


def test_a_silent_worker_is_no_longer_counted(site):
    with site.db() as db:
        for name in ("quiet", "alive", "alive", "gone"):
            workers.announce(db, name)
        workers.leave(db, "gone")
        long_ago = utcnow() - timedelta(seconds=site.settings.lease_seconds + 1)
        db.execute(update(WorkerPresence).filter_by(name="quiet").values(seen_at=long_ago))

        assert [worker.name for worker in workers.live_workers(db)] == ["alive"]
