"""Polls that overlap are answered together, and each gets what it would have got alone."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import update

from maskboard.app.accounts.models import User
from maskboard.app.challenges.models import Challenge
from maskboard.app.submissions.models import Evaluation
from maskboard.app.submissions.poll_batches import Poll, answer_members
from tests.support import crowd


@pytest.mark.slow
def test_a_poll_in_a_crowd_is_answered_as_it_is_alone(site):
    site.apply(scores="hidden")
    people = [site.user("team-a"), site.user("team-b"), site.user("disabled"), site.organizer()]
    people.append(site.user("admin", is_admin=True))
    ids = [person.submit()["id"] for person in people]
    ids += [person.upload(site.samples.results(seed=1)).json()["id"] for person in people]
    polls = [(person, id_) for person in [*people, site.anonymous] for id_ in [*ids, "0" * 20]]

    def ask(poll):
        response = poll[0].api.get(f"/submissions/{poll[1]}")
        return response.status_code, response.json(), response.headers.get("ETag")

    for change in (
        update(Evaluation).values(error="For organizers."),
        update(User).filter_by(name="disabled").values(is_disabled=True),
        update(Challenge).values(published=False),
    ):
        with site.db() as db:
            db.execute(change)
            db.commit()
        with ThreadPoolExecutor(16) as pool:
            assert list(pool.map(ask, polls)) == list(map(ask, polls))
    assert site.app.state.poll_batches._task is not None


def test_a_batch_makes_a_fixed_number_of_queries(site):
    site.apply()
    people = [site.user(f"team-{number}") for number in range(6)]
    polls = [Poll(person.token, person.upload().json()["id"]) for person in people]

    def queries(batch):
        with site.db() as db, crowd.counting_queries(site.backend.engine) as statements:
            assert set(answer_members(db, batch)) == set(batch)
        return len(statements)

    assert queries(polls) == queries(polls[:2])
