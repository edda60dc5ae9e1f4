import pytest

from maskboard.app.kit.errors import Conflict
from tests.app.teams.helpers import (
    CHALLENGE,
    OWN,
    TEAMS,
    baseline,
    board,
    create,
    events,
    link_of,
    members,
    ok,
    refusal,
)

TERMS = {"terms": "Use the data for **research** only."}


def test_a_team_is_created_joined_renamed_and_left(site):
    site.apply()
    first, second = site.user("user-a"), site.user("user-b")
    assert first.get(OWN) == {"team": None, "accepted_terms": True, "invitation_url": None}
    create(first, "team-a")
    link = link_of(first)
    assert second.get(link) == {"team": "team-a", "members": ["user-a"], "phase": None, "obstacle": None}
    assert second.get(OWN)["team"] is None
    for _ in range(2):
        ok(second.api.post(link))
    assert members(first) == ["user-a", "user-b"]

    assert ok(second.api.put(f"{OWN}/name", json={"name": "Team-A"}))["team"]["name"] == "Team-A"
    assert ok(first.api.post(f"{OWN}/leave"))["team"] is None
    assert members(second) == ["user-b"]
    ok(second.api.post(f"{OWN}/leave"))
    assert refusal(second.api.post(f"{OWN}/leave")) == (409, "no_team")
    assert refusal(first.api.post(link)) == (404, "invitation_invalid")
    assert [(event.actor, event.action) for event in events(site) if event.actor] == [
        ("user-a", "team.created"),
        ("user-a", "team.member_added"),
        ("user-b", "team.member_added"),
        ("user-b", "team.renamed"),
        ("user-a", "team.member_left"),
        ("user-b", "team.member_left"),
        ("user-b", "team.dissolved"),
    ]
    create(first, "team-a")  # the name is free again


def test_a_name_is_one_team_s_and_a_user_has_one_team(site):
    site.apply()
    first, second = site.user("user-a"), site.user("user-b")
    create(first, "Team A")
    for twin in ("team a", "Ｔｅａｍ  Ａ", "Team\u200b A"):
        assert refusal(second.api.post(OWN, json={"name": twin})) == (409, "name_taken")
    for bad in ("", "\u200b", "a\nb", "a\0", "x" * 65):
        assert refusal(second.api.post(OWN, json={"name": bad})) == (422, "invalid_input")
    assert refusal(first.api.post(OWN, json={"name": "another"})) == (409, "already_in_team")
    create(second, "Team B")
    assert refusal(second.api.put(f"{OWN}/name", json={"name": "TEAM A"})) == (409, "name_taken")

    assert refusal(second.api.post(link_of(first))) == (409, "already_in_team")
    ok(second.api.post(link_of(first), json={"leave_current": True}))
    assert [team["name"] for team in site.organizer().get(TEAMS)["items"]] == ["Team A"]
    assert members(first) == ["user-a", "user-b"]


def test_an_old_link_stops_working_after_a_renewal_or_a_removal(site):
    site.apply()
    first, second, rival = site.user("user-a"), site.user("user-b"), site.user("rival")
    create(first, "team-a")
    create(rival, "team-b")
    old = link_of(first)
    ok(first.api.post(f"{OWN}/invitation"))
    assert refusal(second.api.post(old)) == (404, "invitation_invalid")

    link = link_of(first)
    joined = ok(second.api.post(link))["team"]["members"][1]["id"]
    assert refusal(rival.api.delete(f"{OWN}/members/{joined}")) == (404, "not_found")
    ok(first.api.delete(f"{OWN}/members/{joined}"))
    assert refusal(second.api.post(link)) == (404, "invitation_invalid")
    assert members(first) == ["user-a"]


def test_a_full_team_takes_nobody_and_the_applicant_keeps_their_own(site):
    site.apply(challenge={"max_team_size": 1})
    first, second, organizer = site.user("user-a"), site.user("user-b"), site.organizer()
    team = create(first, "team-a")["team"]["id"]
    assert refusal(organizer.api.post(f"{TEAMS}/{team}/members", json={"user": "user-b"})) == (
        409,
        "team_full",
    )
    create(second, "team-b")
    assert "at most 1 member." in second.get(link_of(first))["obstacle"]
    assert refusal(second.api.post(link_of(first), json={"leave_current": True})) == (409, "team_full")
    assert second.get(OWN)["team"]["name"] == "team-b"


@pytest.mark.parametrize("ending", ["finished", "cancelled", "invalid"])
def test_any_submission_locks_the_membership(site, ending):
    site.apply()
    first, second, late, other = (site.user(f"user-{letter}") for letter in "abcd")
    organizer, team = site.organizer(), site.team("team-a", first, second)
    create(other, "team-b")
    link, mate = link_of(first), first.get(OWN)["team"]["members"][1]["id"]
    sent = ok(first.upload(site.samples.invalid() if ending == "invalid" else None))["id"]
    if ending == "cancelled":
        ok(first.api.post(f"/submissions/{sent}/cancel"))
    site.work()
    assert first.get(f"/submissions/{sent}")["status"] == ending

    for response in (
        second.api.post(f"{OWN}/leave"),
        second.api.post(link_of(other), json={"leave_current": True}),
        first.api.delete(f"{OWN}/members/{mate}"),
        organizer.api.delete(f"{TEAMS}/{team}/members/{mate}"),
        late.api.post(link),
    ):
        assert refusal(response) == (409, "team_locked")
    assert first.get(OWN)["invitation_url"] is None
    ok(organizer.api.post(f"{TEAMS}/{team}/members", json={"user": "USER-C"}))
    assert members(late) == ["user-a", "user-b", "user-c"]
    ok(late.api.put(f"{OWN}/name", json={"name": "renamed"}))
    assert board(first) == ([("renamed", sent)] if ending == "finished" else [])


def test_each_member_accepts_the_terms(site):
    site.apply(challenge=TERMS)
    first, second, added, alone = (site.user(f"user-{letter}") for letter in "abcd")
    assert refusal(first.api.post(OWN, json={"name": "team-a"})) == (422, "terms_not_accepted")
    assert first.get(OWN)["team"] is None
    create(first, "team-a", accept_terms=True)
    assert refusal(second.api.post(link_of(first))) == (422, "terms_not_accepted")
    ok(second.api.post(link_of(first), json={"accept_terms": True}))
    site.team("team-a", added)
    assert [member["accepted_terms"] for member in first.get(OWN)["team"]["members"]] == [True, True, False]

    for person in (added, alone):
        assert refusal(person.upload()) == (403, "terms_not_accepted")
        for _ in range(2):
            assert ok(person.api.post(f"{OWN}/terms"))["accepted_terms"]
        assert person.upload().status_code == 202
    assert len(events(site, "terms.accepted")) == 4


def test_an_archived_challenge_keeps_its_teams_as_they_are(site):
    site.apply()
    first, second = site.user("user-a"), site.user("user-b")
    create(first, "team-a")
    link = link_of(first)
    with site.db() as db:
        challenge = site.phase(db).challenge
        challenge.archived_at = challenge.created_at
        db.commit()
    for response in (
        second.api.post(OWN, json={"name": "team-b"}),
        second.api.post(link),
        first.api.put(f"{OWN}/name", json={"name": "renamed"}),
        first.api.post(f"{OWN}/leave"),
    ):
        assert refusal(response) == (409, "archived")
    assert first.get(OWN)["team"]["name"] == "team-a"
    assert "Rename" not in first.browser.get(OWN).text
    assert "takes no new teams" in second.browser.get(OWN).text


def test_a_baseline_is_not_a_team_to_list_join_or_merge(site):
    site.apply()
    person, organizer = site.user("user-a"), site.organizer()
    base, link = baseline(site)
    assert refusal(person.api.post(link)) == (404, "invitation_invalid")
    assert organizer.api.post(f"{TEAMS}/{base}/members", json={"user": "user-a"}).status_code == 404
    assert refusal(organizer.api.post(TEAMS, json={"name": "base", "members": ["user-a"]})) == (
        409,
        "name_taken",
    )
    with pytest.raises(Conflict, match="a baseline has no members"):
        site.team("base", person)
    team = site.team("team-a", person)
    for kept, absorbed in ((team, base), (base, team)):
        assert organizer.api.post(f"{TEAMS}/{kept}/merge", json={"other": absorbed}).status_code == 404
    assert [listed["id"] for listed in organizer.get(f"{CHALLENGE}/teams")["items"]] == [team]
