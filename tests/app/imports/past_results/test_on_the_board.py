"""Imported entries among the live ones."""

import csv
import io

import pytest

from tests.support.samples import PHASE
from tests.support.truths import corrected, send_truth
from tests.support.world import readable

BOARD, PAST = f"{PHASE}/leaderboard", f"{PHASE}/past-results"
OLD = "team,method,date,J&F-Mean,J-Mean\nteam-a,Old <b>,2019-03-25,0.98765,0.1\nteam-z,,,0.12345,0.99\n"


def send(organizer, content=OLD, **fields):
    return organizer.api.post(PAST, files={"file": content.encode()}, data=fields)


def rows(person, *keys, **params):
    return [tuple(entry[key] for key in keys) for entry in person.get(BOARD, **params)["entries"]]


@pytest.fixture
def organizer(site):
    site.apply()
    return site.organizer()


def test_they_are_ranked_and_marked_everywhere(site, organizer):
    team = site.user("team-a")
    team.submit()
    assert len(send(organizer, dry_run="true").json()["entries"]) == 2
    assert rows(team, "imported") == [(False,)]
    assert send(organizer).status_code == 200
    site.work()

    assert rows(team, "rank", "team", "imported", "baseline") == [
        (1, "team-a", True, False),
        (2, "team-a", False, False),
        (3, "team-z", True, False),
    ]
    first, live, _ = team.get(BOARD)["entries"]
    assert (first["scores"]["J&F-Mean"], first["scores"]["F-Mean"], first["interval"]) == (0.988, None, None)
    assert live["interval"] and live["tied_with_leader"] is None
    assert rows(team, "rank", sort="-J-Mean") == [(3,), (2,), (1,)]
    assert rows(team, "rank", "imported", imported=False) == [(1, False)]
    assert team.get(f"{PHASE}/quota")["used"] == 1
    assert [listed["name"] for listed in organizer.get("/challenges/davis/teams")["items"]] == ["team-a"]
    assert organizer.get("/challenges/davis/baselines")["items"] == []

    page = team.browser.get(BOARD).text
    assert (page.count(">not scored here<"), page.count('id="own"'), "Old &lt;b&gt;" in page) == (2, 1, True)
    table = list(csv.DictReader(io.StringIO(team.api.get(f"{BOARD}.csv").content.decode("utf-8-sig"))))
    assert [(row["imported"], row["submitted_at"][:4]) for row in table[::2]] == [
        ("true", "2019"),
        ("true", ""),
    ]
    assert "team-z$^\\ast$" in team.api.get(f"{BOARD}.tex").text
    assert "not scored here" in readable(organizer.api.get("/challenges/davis/site.zip"))
    assert "team-z" not in readable(organizer.api.get(f"{PHASE}/entries.zip"))
    own_page = f"/submissions/{first['submission_id']}"
    assert team.browser.get(own_page).status_code == 404
    for path in (
        own_page,
        f"{own_page}/evaluations",
        f"/submissions/{live['submission_id']}",
        f"{PHASE}/analysis",
        f"{PHASE}/submissions",
        PAST,
        "/challenges/davis/dashboard",
    ):
        assert organizer.browser.get(path).status_code == 200, path
    assert organizer.api.get(f"{own_page}/analysis").json()["code"] == "imported"


def test_they_follow_the_phases_decimals_and_ranking_column(site, organizer):
    send(organizer)
    site.apply(decimals=1, track={"rank_by": "J-Mean"})
    assert [(team, scores["J-Mean"]) for team, scores in rows(site.anonymous, "team", "scores")] == [
        ("team-z", 1),
        ("team-a", 0.1),
    ]


def test_a_fault_imports_nothing_and_an_import_can_be_undone(site, organizer):
    send(organizer)
    before = rows(organizer, "team", "submission_id")
    refused = send(organizer, OLD + "team-y,,,good,")
    assert (refused.status_code, "Row 4" in refused.json()["detail"]) == (422, True)
    assert rows(organizer, "team", "submission_id") == before

    for _ in range(2):
        send(organizer, OLD.replace("team-z", "team-y"))
    assert rows(organizer, "team") == [("team-a",), ("team-y",)]
    assert rows(organizer, "team", "submission_id")[0] == before[0]
    assert organizer.api.delete(PAST).status_code == 204
    assert rows(organizer, "team") == [("team-a",), ("team-z",)]
    assert organizer.api.delete(PAST).status_code == 204
    assert (rows(organizer, "team"), organizer.api.delete(PAST).status_code) == ([], 409)
    actions = [
        event["action"] for event in organizer.get("/challenges/davis/audit", action="past_results")["items"]
    ]
    assert actions == ["past_results.undone"] * 2 + ["past_results.imported"] * 3


def test_a_zip_takes_its_entrys_place_once_it_has_a_score(site, organizer):
    send(organizer)
    keys = "team", "method", "submitted_at"
    before, (id_,) = rows(organizer, *keys), rows(organizer, "submission_id")[0]

    def score(path):
        assert organizer.api.post(f"{PAST}/{id_}/zip", files={"file": path.read_bytes()}).status_code == 202
        site.work()
        return organizer.get(BOARD)["entries"][0]

    assert score(site.samples.invalid())["imported"]
    entry = score(site.samples.results())
    assert (entry["imported"], entry["past"], entry["rank"], bool(entry["interval"])) == (
        False,
        True,
        1,
        True,
    )
    assert entry["scores"]["J&F-Mean"] < 0.98 and rows(organizer, *keys) == before

    send(organizer, OLD.replace("0.12345", "0.2"))
    assert rows(organizer, "team", "imported") == [("team-a", False), ("team-z", True)]
    for _ in range(2):
        organizer.api.delete(PAST)
    assert rows(organizer, "team", "imported") == [("team-a", False)]


def test_a_rescore_says_that_it_cannot_move_them(site, organizer):
    site.user("team-a").submit()
    send(organizer)
    send_truth(organizer, corrected(site.samples))
    site.work()
    rescore = organizer.get(f"{PHASE}/rescore")
    unmoved = [
        c
        for c in rescore["changes"]
        if c["after"]["imported"] and c["after"]["score"] == c["before"]["score"]
    ]
    assert (rescore["imported"], len(unmoved), len(rescore["changes"])) == (2, 2, 3)
    assert "cannot move" in organizer.browser.get(f"{PHASE}/truth").text
    assert organizer.api.post(f"{PHASE}/rescore/switch", json={}).status_code == 204


def test_they_can_come_before_the_truth(site):
    site.apply(truth={"path": None, "digest": None})
    organizer = site.organizer()
    send(organizer)
    assert site.anonymous.browser.get(BOARD).text.count(">not scored here<") == 2
    site.apply()
    assert site.user("team-b").submit()["status"] == "finished"
