from tests.app.teams.helpers import (
    CHALLENGE,
    FINAL,
    FUTURE,
    OWN,
    PAST,
    TEAMS,
    board,
    create,
    events,
    grant,
    link_of,
    ok,
    refusal,
    send,
    standing,
)
from tests.support.samples import PHASE


def test_an_organizer_adds_renames_and_empties_a_team(site):
    site.apply(challenge={"registration": "invite"}, registration="approval")
    first, _second, organizer = site.user("user-a"), site.user("user-b"), site.organizer()
    unknown = organizer.api.post(TEAMS, json={"name": "team-a", "members": ["user-a", "nobody"]})
    assert "'nobody'" in unknown.json()["fields"]["members"]
    team = ok(organizer.api.post(TEAMS, json={"name": "team-a", "members": ["user-a"]}))
    assert standing(first)["admitted"]
    for name, users, code in (
        ("team-a", ["user-b"], "name_taken"),
        ("b", ["user-b", "user-a"], "already_in_team"),
    ):
        assert refusal(organizer.api.post(TEAMS, json={"name": name, "members": users})) == (409, code)

    path = f"{TEAMS}/{team['id']}"
    ok(organizer.api.put(f"{path}/name", json={"name": "renamed"}))
    assert [listed["name"] for listed in organizer.get(TEAMS)["items"]] == ["renamed"]
    ok(organizer.api.delete(f"{path}/members/{team['members'][0]['id']}"))
    assert organizer.api.get(path).status_code == 404


def test_extra_attempts_are_for_one_team_in_one_phase(site):
    site.apply(phases={"dev": {"max_submissions": 1}, "final": {"max_submissions": 1}})
    person, rival, organizer = site.user("user-a"), site.user("rival"), site.organizer()
    team, _ = site.team("team-a", person), site.team("team-b", rival)
    ok(send(site, person, 0))
    assert refusal(send(site, person, 1)) == (403, "quota_exceeded")
    for _ in range(2):  # sent twice, it is still one
        ok(grant(organizer, team, extra_attempts=1))
    assert [standing(person)["limit"], standing(person, 1)["limit"], standing(rival)["limit"]] == [2, 1, 1]
    assert send(site, person, 1).status_code == 202
    assert refusal(send(site, person, 2)) == (403, "quota_exceeded")
    ok(grant(organizer, team))
    assert (standing(person)["used"], standing(person)["limit"], standing(person)["remaining"]) == (2, 1, 0)
    assert [event.details["extra_attempts"] for event in events(site, "team.granted")] == [[0, 1], [1, 0]]


def test_a_later_deadline_is_for_one_team(site):
    site.apply(phases={"dev": {"closes_at": PAST}, "final": {}})
    person, rival, organizer = site.user("user-a"), site.user("rival"), site.organizer()
    team = site.team("team-a", person)
    for phase, field, value in (
        (PHASE, "closes_at", PAST),
        (PHASE, "closes_at", "2100-01-01T00:00:00"),
        (PHASE, "extra_attempts", -1),
        (FINAL, "closes_at", FUTURE),
        (FINAL, "extra_attempts", 1),
    ):
        assert list(grant(organizer, team, phase, **{field: value}).json()["fields"]) == [field]
    assert refusal(person.upload()) == (403, "phase_closed")
    ok(grant(organizer, team, closes_at="2100-01-01T02:00:00+02:00"))
    assert (standing(person)["state"], standing(person)["closes_at"]) == ("open", FUTURE)
    assert person.upload().status_code == 202
    assert refusal(rival.upload()) == (403, "phase_closed")


def test_a_disqualified_team_is_off_the_board_and_sees_why(site):
    site.apply(max_submissions=5)
    person, organizer = site.user("user-a"), site.organizer()
    path = f"{TEAMS}/{site.team('team-a', person)}/disqualification"
    sent = person.submit()["id"]
    assert organizer.api.put(path, json={"reason": " "}).status_code == 422
    ok(organizer.api.put(path, json={"reason": "Two accounts."}))
    assert board(site.anonymous) == []
    assert person.get(OWN)["team"]["disqualified_reason"] == "Two accounts."
    assert "Two accounts." in person.browser.get(OWN).text
    assert refusal(send(site, person, 1)) == (403, "disqualified")
    assert refusal(organizer.api.delete(f"/submissions/{sent}/disqualification")) == (
        409,
        "team_disqualified",
    )

    ok(organizer.api.delete(path))
    assert board(site.anonymous) == [("team-a", sent)]
    assert standing(person)["used"] == 1
    assert [len(events(site, action)) for action in ("team.disqualified", "team.reinstated")] == [1, 1]


def test_nobody_walks_away_from_a_disqualification(site):
    site.apply()
    person, other, organizer = site.user("user-a"), site.user("user-b"), site.organizer()
    team, link = create(person, "team-a")["team"]["id"], link_of(person)
    ok(organizer.api.put(f"{TEAMS}/{team}/disqualification", json={"reason": "Two accounts."}))
    assert refusal(person.api.post(f"{OWN}/leave")) == refusal(other.api.post(link)) == (409, "team_locked")


def test_a_disqualified_submission_gives_way_to_the_next_and_refunds_nothing(site):
    site.apply(max_submissions=2)
    person, rival, organizer = site.user("user-a"), site.user("rival"), site.organizer()
    worse, best = (person.submit(site.samples.results(quality))["id"] for quality in (0.8, 1))
    path, why = f"/submissions/{best}/disqualification", {"reason": "Trained on the test set."}
    assert [who.api.put(path, json=why).status_code for who in (person, rival, site.anonymous)] == [
        403,
        404,
        401,
    ]
    assert ok(organizer.api.put(path, json=why))["counts"]
    assert person.api.delete(path).status_code == person.post_form(path, undo="true").status_code == 403
    assert board(site.anonymous) == [("user-a", worse)]
    assert [(s["id"], s["reason"]) for s in person.get(OWN)["team"]["disqualified_submissions"]] == [
        (best, why["reason"])
    ]
    assert why["reason"] in person.browser.get(OWN).text
    assert refusal(send(site, person, 1)) == (403, "quota_exceeded")
    assert ok(organizer.api.delete(path))["disqualified_reason"] is None
    assert board(site.anonymous) == [("user-a", best)]


def test_only_this_challenge_s_organizers_reach_its_teams(site):
    site.apply(registration="invite")
    site.apply(challenge={"slug": "other"})
    person, stranger = site.user("user-a"), site.organizer("stranger", "other")
    team, theirs = site.team("team-a", person), site.team("team-b", stranger, challenge="other")
    body = {"name": "x", "user": "stranger", "approval": "rejected", "other": theirs, "reason": "x"}
    about_a_team = [
        ("GET", f"{TEAMS}/{team}", None),
        ("PUT", f"{TEAMS}/{team}/name", "name"),
        ("POST", f"{TEAMS}/{team}/members", "user"),
        ("DELETE", f"{TEAMS}/{team}/members/1", None),
        ("PUT", f"{TEAMS}/{team}/approval", "approval"),
        ("PUT", f"{PHASE}/teams/{team}/approval", "approval"),
        ("PUT", f"{PHASE}/teams/{team}/grant", None),
        ("GET", f"{TEAMS}/{team}/merge?other={theirs}", None),
        ("POST", f"{TEAMS}/{team}/merge", "other"),
        ("PUT", f"{TEAMS}/{team}/disqualification", "reason"),
        ("DELETE", f"{TEAMS}/{team}/disqualification", None),
    ]
    others = [
        ("GET", TEAMS),
        ("POST", TEAMS),
        ("GET", f"{CHALLENGE}/invitations"),
        ("POST", f"{PHASE}/invitation"),
    ]
    for method, path, *_ in about_a_team + others:
        answers = [who.api.request(method, path).status_code for who in (site.anonymous, person, stranger)]
        assert answers == [401, 403, 403], (method, path)
    for method, path, field in about_a_team:
        sent = {field: body[field]} if field else {}
        assert stranger.api.request(method, path.replace("davis", "other"), json=sent).status_code == 404, (
            path
        )
    assert (
        stranger.api.post(f"/challenges/other/teams/{theirs}/merge", json={"other": team}).status_code == 404
    )
    assert stranger.api.post(link_of(person).replace("davis", "other")).status_code == 404
    assert stranger.api.get(f"/challenges/other/teams/{2**31}").status_code == 422
