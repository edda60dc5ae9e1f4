"""Real threads, through two applications on one database."""

import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor, wait
from functools import partial

import pytest
from sqlalchemy import event, func, select

from maskboard.app.submissions import service
from maskboard.app.submissions.models import Status, Submission
from maskboard.app.submissions.queue import claims
from maskboard.app.teams.models import Membership
from tests.app.teams.helpers import (
    OWN,
    TEAMS,
    board,
    create,
    held_at,
    link_of,
    members,
    merge,
    ok,
    refusal,
    send,
    standing,
    together,
)
from tests.support.site import Person

pytestmark = [pytest.mark.slow, pytest.mark.both_databases]


@pytest.fixture
def elsewhere(site, make_site):
    """The same person, at a second web process."""
    other = make_site()
    return lambda person: Person(other, person.name, person.token)


def uploads(site, person, seeds):
    return [partial(person.upload, site.samples.results(seed=seed)) for seed in seeds]


def statuses(responses):
    return Counter(response.status_code for response in responses)


def scores_in_reach(site):
    """For each user: scores of their team, and scores that they sent for any other."""
    site.work()
    with site.db() as db:
        scored = select(Submission.team_id, Submission.user_id).where(Submission.status == Status.FINISHED)
        rows = db.execute(scored).all()
        return {
            member.user.name: sum(team == member.team_id or user == member.user_id for team, user in rows)
            for member in db.scalars(select(Membership))
        }


def test_the_size_cap_holds_under_parallel_joins(site, elsewhere):
    site.apply(challenge={"max_team_size": 3})
    founder, organizer = site.user("founder"), site.organizer()
    team, link = create(founder, "team-a")["team"]["id"], link_of(founder)
    people = [site.user(f"user-{index}") for index in range(10)]
    other = create(people[9], "team-b")["team"]["id"]
    answers = together(
        *(partial(person.api.post, link) for person in (*people[:4], *map(elsewhere, people[4:8]))),
        partial(organizer.api.post, f"{TEAMS}/{team}/members", json={"user": "user-8"}),
        partial(merge, elsewhere(organizer), team, other),
    )
    assert statuses(answers) == {200: 2, 409: 8}
    assert len(members(founder)) == 3


def test_a_user_lands_in_one_team_and_a_name_goes_to_one(site, elsewhere):
    site.apply()
    person, organizer = site.user("user-a"), site.organizer()
    hosts = [site.user(f"host-{index}") for index in range(3)]
    for host in hosts:
        create(host, host.name)
    answers = together(
        *(partial(elsewhere(person).api.post, link_of(host)) for host in hosts),
        *(partial(person.api.post, OWN, json={"name": f"team-{index}"}) for index in range(3)),
        partial(organizer.api.post, TEAMS, json={"name": "added", "members": ["user-a"]}),
    )
    assert (
        sorted(refusal(answer) for answer in answers if not answer.is_success)
        == [(409, "already_in_team")] * 6
    )
    sizes = [len(team["members"]) for team in organizer.get(TEAMS)["items"]]
    assert sum(sizes) == 4 and min(sizes) == 1

    answers = together(*(partial(host.api.put, f"{OWN}/name", json={"name": "best"}) for host in hosts))
    assert statuses(answers) == {200: 1, 409: 2}


def test_two_who_remove_each_other_leave_one(site, elsewhere):
    site.apply()
    first, second = site.user("user-a"), site.user("user-b")
    site.team("team-a", first, second)
    ids = [member["id"] for member in first.get(OWN)["team"]["members"]]
    answers = together(
        partial(first.api.delete, f"{OWN}/members/{ids[1]}"),
        partial(elsewhere(second).api.delete, f"{OWN}/members/{ids[0]}"),
    )
    assert statuses(answers) == {200: 1, 409: 1}
    assert [person.get(OWN)["team"] is not None for person in (first, second)].count(True) == 1


@pytest.mark.parametrize("move", ["leave", "re-create", "switch", "be removed", "merge"])
def test_an_upload_in_flight_does_not_count_for_a_team_that_its_sender_left(site, move):
    site.apply(max_submissions=5)
    person, mate, host, organizer = *map(site.user, ("user-a", "user-b", "host")), site.organizer()
    team = site.team("team-a", *([person] if move == "re-create" else [person, mate]))
    other = site.team("team-b", host)
    with held_at(site.backend.store, "put", partial(send, site, person, 0)) as upload:
        if move == "switch":
            ok(person.api.post(link_of(host), json={"leave_current": True}))
        elif move == "be removed":
            ok(mate.api.delete(f"{OWN}/members/{mate.get(OWN)['team']['members'][0]['id']}"))
        elif move == "merge":
            ok(merge(organizer, other, team))
        else:
            ok(person.api.post(f"{OWN}/leave"))
            create(person, "team-c")
        counted = [send(site, person, seed).status_code for seed in range(1, 7)]
    assert counted == [202] * 5 + [403]
    assert upload.result().status_code in (403, 409)
    with site.db() as db:
        assert db.scalar(select(func.count(Submission.id))) == 5


@pytest.mark.parametrize("move", ["leave", "switch"])
def test_leaving_waits_for_an_upload_that_is_being_counted(site, move):
    """The upload has passed every check and holds the team's lock, but has not committed."""
    site.apply(max_submissions=5)
    person, mate, host = map(site.user, ("user-a", "user-b", "host"))
    site.team("team-a", person, mate)
    site.team("team-b", host)
    path, body = (f"{OWN}/leave", None) if move == "leave" else (link_of(host), {"leave_current": True})
    writing = threading.Event()

    def notice_a_write(_connection, _cursor, statement, *_rest):
        if not statement.startswith("SELECT"):
            writing.set()

    with ThreadPoolExecutor(1) as pool:
        with held_at(service, "admit", partial(send, site, person, 0)) as upload:
            event.listen(site.backend.engine, "before_cursor_execute", notice_a_write)
            leaving = pool.submit(person.api.post, path, json=body)
            assert writing.wait(30)
            assert not wait([leaving], timeout=0.3).done
        assert upload.result().status_code == 202
        assert refusal(leaving.result()) == (409, "team_locked")


def test_leaving_renaming_and_starting_afresh_amid_uploads_buys_no_sixth_score(site, elsewhere):
    site.apply(max_submissions=5)
    first, second = site.user("user-a"), site.user("user-b")
    site.team("team-a", first, second)

    def start_afresh(person):
        left = person.api.post(f"{OWN}/leave")
        person.api.post(OWN, json={"name": f"new-{person.name}"})
        return left

    answers = together(
        *uploads(site, first, range(4)),
        *uploads(site, elsewhere(second), range(4, 8)),
        partial(start_afresh, elsewhere(first)),
        partial(start_afresh, second),
        partial(second.api.put, f"{OWN}/name", json={"name": "renamed"}),
    )
    assert set(statuses(answers)) <= {200, 202, 403, 409}
    for person in (first, second):
        together(*uploads(site, person, range(8)))
        assert refusal(start_afresh(person)) == (409, "team_locked")
    assert scores_in_reach(site) == {"user-a": 5, "user-b": 5}


def test_merging_amid_uploads_and_scoring_loses_nothing_and_adds_nothing(site, elsewhere):
    site.apply(max_submissions=5)
    first, second, organizer = site.user("user-a"), site.user("user-b"), site.organizer()
    kept, absorbed = site.team("team-a", first), site.team("team-b", second)
    ok(send(site, first, 0))
    ok(second.upload(site.samples.invalid()))
    # Apart, the two would hold five between them. Whatever arrives later must meet the merged team's limit.
    merged, _, *answers = together(
        partial(merge, elsewhere(organizer), kept, absorbed),
        site.work,
        *uploads(site, first, (1, 2)),
        *uploads(site, elsewhere(second), (3, 4)),
    )
    ok(merged)
    assert set(statuses(answers)) <= {202, 403, 409}
    site.work()
    accepted = 1 + statuses(answers)[202]
    assert standing(second)["used"] == accepted
    more = together(*uploads(site, first, range(5, 8)), *uploads(site, elsewhere(second), range(8, 11)))
    assert statuses(more) == Counter({202: 5 - accepted, 403: 1 + accepted})
    assert scores_in_reach(site) == {"user-a": 5, "user-b": 5}


def test_an_upload_that_counted_just_before_a_merge_is_answered_as_accepted(site):
    site.apply()
    first, second, organizer = site.user("user-a"), site.user("user-b"), site.organizer()
    kept, absorbed = site.team("team-a", first), site.team("team-b", second)
    with held_at(site.backend.broker, "wake_worker", partial(send, site, second, 0)) as upload:
        ok(merge(organizer, kept, absorbed))
    assert standing(first)["used"] == 1
    assert upload.result().status_code == 202


def test_a_result_is_recorded_for_the_team_that_its_submission_was_merged_into(site):
    site.apply()
    first, second, organizer = site.user("user-a"), site.user("user-b"), site.organizer()
    kept, absorbed = site.team("team-a", first), site.team("team-b", second)
    sent = ok(second.upload())["id"]
    with held_at(claims, "claim", site.work) as scoring:
        assert second.get(f"/submissions/{sent}")["status"] == "running"
        ok(merge(organizer, kept, absorbed))
    scoring.result()
    assert board(first) == [("team-a", sent)]
    assert standing(first)["used"] == 1


def test_of_two_merges_in_opposite_directions_one_happens(site, elsewhere):
    site.apply()
    first, second, organizer = site.user("user-a"), site.user("user-b"), site.organizer()
    one, other = site.team("team-a", first), site.team("team-b", second)
    answers = together(
        partial(merge, organizer, one, other), partial(merge, elsewhere(organizer), other, one)
    )
    assert statuses(answers) == {200: 1, 404: 1}
    assert members(first) == members(second) == ["user-a", "user-b"]
