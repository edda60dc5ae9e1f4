from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import select, text, update

from maskboard.app.submissions.models import Submission
from maskboard.app.submissions.watching import seconds_between_polls
from tests.support.crowd import counting_queries
from tests.support.samples import PHASE
from tests.support.services import wait_until


def test_an_unchanged_submission_is_not_sent_again(site):
    site.apply()
    person = site.user("team-a")
    path = f"/submissions/{person.upload().json()['id']}"
    first = person.api.get(path)
    known = {"If-None-Match": first.headers["ETag"]}
    assert (first.headers["Retry-After"], person.api.get(path, headers=known).status_code) == ("1", 304)
    assert person.api.get(path, params={"wait": 0.2}, headers=known).status_code == 304
    site.work()
    final = person.api.get(path, headers=known)
    assert (final.json()["status"], "Retry-After" in final.headers) == ("finished", False)


def test_the_back_of_a_queue_is_asked_to_poll_less_often(site):
    site.apply()
    person = site.user("team-a")
    sent = [person.api.post(f"{PHASE}/submissions", files={"file": b"%d" % n}) for n in range(11)]
    polls = [person.api.get(upload.headers["Location"]) for upload in sent[-2:]]
    assert [(p.json()["queue_position"], p.headers["Retry-After"]) for p in polls] == [(10, "1"), (11, "2")]


@pytest.mark.parametrize(("queue_position", "seconds"), [(None, 1), (200, 20), (100_000, 30)])
def test_the_pause_between_polls_is_bounded(queue_position, seconds):
    assert seconds_between_polls(queue_position) == seconds


def test_long_polls_hold_no_thread_and_no_connection(site):
    site.apply()
    person = site.user("team-a")
    path = f"/submissions/{person.upload().json()['id']}"
    pollers = 60  # more than there are threads or connections to hold
    with ThreadPoolExecutor(pollers) as pool, counting_queries(site.backend.engine) as statements:
        polls = [pool.submit(person.get, path, wait=60) for _ in range(pollers)]
        # Each poll checks its token before it begins to wait.
        wait_until(lambda: sum("credentials" in str(sql) for sql in statements) >= pollers)
        wait_until(lambda: site.backend.engine.pool.checkedout() == 0)
        assert person.get(path)["status"] == "queued"
        assert not any(poll.done() for poll in polls)
        site.work()
    assert {poll.result()["status"] for poll in polls} == {"finished"}


@pytest.mark.parametrize("database", ["postgres"])
def test_postgres_does_not_plan_a_poll_again_each_time(site):
    site.apply()
    person = site.user("team-a")
    path = f"/submissions/{person.upload().json()['id']}"
    site.backend.engine.dispose()  # so that one connection serves all that follows
    for _ in range(20):
        person.get(path)
    with site.db() as db:
        reused = db.scalars(text("SELECT statement FROM pg_prepared_statements WHERE generic_plans > 0"))
        assert any("submissions.public_id =" in statement for statement in reused)


def test_a_connection_that_served_a_poll_has_transactions_again(site):
    site.apply()
    person = site.user("team-a")
    path = f"/submissions/{person.upload().json()['id']}"
    site.backend.engine.dispose()
    person.get(path)
    with site.db() as db:
        db.execute(update(Submission).values(method="never committed"))
        db.rollback()
        assert db.scalars(select(Submission.method)).all() == [""]
    assert site.backend.engine.pool.checkedin() == 1
