from maskboard.app.kit.database import Base
from tests.app.teams.helpers import (
    FINAL,
    FUTURE,
    LATER,
    OWN,
    PAST,
    TEAMS,
    board,
    create,
    decide,
    events,
    grant,
    link_of,
    members,
    merge,
    ok,
    refusal,
    send,
    standing,
)
from tests.support.samples import PHASE


def two_teams(site, **keys):
    site.apply(**keys)
    first, second = site.user("user-a"), site.user("user-b")
    ids = [create(person, name)["team"]["id"] for person, name in ((first, "team-a"), (second, "team-b"))]
    return first, second, site.organizer(), *ids


def test_members_and_submissions_move_and_used_attempts_add_up(site):
    first, second, organizer, kept, absorbed = two_teams(site, max_submissions=5)
    link = link_of(second)
    for seed in (0, 1):
        ok(send(site, first, seed))
    best = second.submit(site.samples.results(1))["id"]
    second.submit(site.samples.invalid())
    queued = ok(send(site, second, 2))["id"]

    plan = organizer.get(f"{TEAMS}/{kept}/merge", other=absorbed)
    assert (plan["obstacle"], plan["phases"][0]["used"], plan["phases"][0]["remaining"]) == (None, 4, 1)
    assert members(first) == ["user-a"]
    team = ok(merge(organizer, kept, absorbed))
    assert plan["phases"][0].items() <= team["phases"][0].items()
    assert [member["name"] for member in team["members"]] == members(second) == ["user-a", "user-b"]

    site.work()
    assert first.get(f"/submissions/{queued}")["status"] == "finished"
    assert board(first) == [("team-a", best)]
    assert send(site, second, 3).status_code == 202
    assert refusal(send(site, first, 4)) == refusal(send(site, second, 4)) == (403, "quota_exceeded")
    assert organizer.api.get(f"{TEAMS}/{absorbed}").status_code == first.api.get(link).status_code == 404
    assert events(site, "team.merged")[0].details == {"absorbed": "team-b", "members": ["user-b"]}


def test_the_day_s_attempts_add_up(site):
    first, second, organizer, kept, absorbed = two_teams(site, max_per_day=2)
    ok(send(site, first, 0))
    ok(send(site, second, 1))
    ok(merge(organizer, kept, absorbed))
    assert refusal(send(site, second, 2)) == (429, "daily_limit")


def test_past_the_limit_a_cancellation_frees_nothing(site):
    first, second, organizer, kept, absorbed = two_teams(site, max_submissions=1)
    ok(send(site, first, 0))
    queued = ok(send(site, second, 1))["id"]
    assert "over the limit" in organizer.browser.get(f"{TEAMS}/{kept}/merge?other={absorbed}").text
    ok(merge(organizer, kept, absorbed))
    ok(first.api.post(f"/submissions/{queued}/cancel"))
    assert refusal(send(site, second, 2)) == (403, "quota_exceeded")


def test_idempotency_keys_survive_unless_both_teams_used_one(site):
    first, second, organizer, kept, absorbed = two_teams(site, max_submissions=3)
    shared, own = {"Idempotency-Key": "run-1"}, {"Idempotency-Key": "run-2"}
    sent = [(first, 0, shared), (second, 1, shared), (second, 2, own)]
    ids = [ok(send(site, person, seed, headers=key))["id"] for person, seed, key in sent]
    ok(merge(organizer, kept, absorbed))
    assert ok(send(site, first, 0, headers=shared))["id"] == ids[0]
    assert ok(send(site, second, 2, headers=own))["id"] == ids[2]
    assert refusal(send(site, second, 1, headers=shared)) == (409, "idempotency_key_reused")
    assert standing(first)["used"] == 3


def test_one_entry_stays_chosen_in_each_phase_and_a_disqualified_one_stays_so(site):
    phases = {slug: {"ranking": "chosen"} for slug in ("dev", "final")}
    first, second, organizer, kept, absorbed = two_teams(site, phases=phases)
    sent = [(first, 0, PHASE), (second, 1, PHASE), (first, 0, FINAL), (second, 1, FINAL)]
    ids = [ok(send(site, person, seed, phase=phase))["id"] for person, seed, phase in sent]
    for person, id_ in ((first, ids[0]), (second, ids[1]), (second, ids[3])):
        ok(person.api.patch(f"/submissions/{id_}", json={"chosen": True}))
    ok(organizer.api.put(f"/submissions/{ids[1]}/disqualification", json={"reason": "Late."}))
    team = ok(merge(organizer, kept, absorbed))
    assert [first.get(f"/submissions/{id_}")["chosen"] for id_ in ids] == [True, False, False, True]
    assert [submission["id"] for submission in team["disqualified_submissions"]] == [ids[1]]


def test_the_larger_grant_holds_and_the_kept_team_s_decisions_stand(site):
    gated = {"max_submissions": 5, "closes_at": PAST, "registration": "approval"}
    phases = dict.fromkeys(("dev", "final", "third"), gated)
    first, _, organizer, kept, absorbed = two_teams(
        site, challenge={"registration": "approval"}, phases=phases
    )
    ok(grant(organizer, kept, extra_attempts=2, closes_at=FUTURE))
    ok(grant(organizer, absorbed, extra_attempts=1, closes_at=LATER))
    ok(grant(organizer, absorbed, FINAL, extra_attempts=3))
    ok(decide(organizer, absorbed, "approved"))
    ok(decide(organizer, kept, "approved", PHASE))
    ok(decide(organizer, absorbed, "rejected", PHASE))
    ok(decide(organizer, kept, "rejected", FINAL))
    ok(decide(organizer, absorbed, "approved", FINAL))
    ok(decide(organizer, absorbed, "rejected", FINAL.replace("final", "third")))
    ok(merge(organizer, kept, absorbed))
    team = first.get(OWN)["team"]
    assert team["approval"] == "approved"
    assert [(phase["limit"], phase["closes_at"], phase["approval"]) for phase in team["phases"]] == [
        (7, LATER, "approved"),
        (8, PAST, "rejected"),
        (5, PAST, "rejected"),
    ]


def test_a_merge_that_is_refused_changes_nothing(site):
    first, second, organizer, kept, absorbed = two_teams(site, challenge={"max_team_size": 1})
    assert refusal(merge(organizer, kept, kept)) == (422, "invalid_input")
    assert refusal(merge(organizer, kept, absorbed)) == (409, "team_full")
    site.apply()
    ok(organizer.api.put(f"{TEAMS}/{absorbed}/disqualification", json={"reason": "Two accounts."}))
    assert "disqualified" in organizer.get(f"{TEAMS}/{kept}/merge", other=absorbed)["obstacle"]
    for pair in ((kept, absorbed), (absorbed, kept)):
        assert refusal(merge(organizer, *pair)) == (409, "team_disqualified")
    assert (members(first), members(second)) == (["user-a"], ["user-b"])


def test_merging_knows_every_table_that_points_at_a_team():
    keys = [key for other in Base.metadata.tables.values() for key in other.foreign_keys]
    pointing = {key.parent.table.name for key in keys if key.column.table.name == "teams"}
    assert pointing == {"audit_names", "memberships", "participations", "reports", "submissions"}
