"""Intervals, ties with the leader, the best score over time, and the table by attribute."""

import numpy as np
import pytest

from maskboard.scoring.analysis import bootstrap
from tests.support.pages import words
from tests.support.planted import change, member, plant
from tests.support.samples import PHASE

BOARD = f"{PHASE}/leaderboard"
SPREAD = np.linspace(0.45, 0.95, 12).round(3)
NOISE = np.resize([0.04, -0.045], 12)


def by_team(person, key, **params):
    return {entry["team"]: entry[key] for entry in person.get(BOARD, **params)["entries"]}


def records(person):
    return [(record["team"], record["score"]) for record in person.get(f"{BOARD}/history")["records"]]


def test_only_a_lead_that_holds_across_sequences_is_real(site):
    site.apply()
    plant(site, "leader", SPREAD)
    plant(site, "close", SPREAD + NOISE)
    plant(site, "behind", SPREAD - 0.02 + NOISE / 10)
    assert by_team(site.anonymous, "tied_with_leader") == {"leader": True, "close": True, "behind": False}
    assert by_team(site.anonymous, "tied_with_leader", offset=2) == {"behind": False}
    assert site.anonymous.browser.get(BOARD).text.count('aria-label="Cannot be told from the leader"') == 1

    plant(site, "new", SPREAD + 0.05)
    assert [team for team, tied in by_team(site.anonymous, "tied_with_leader").items() if tied] == ["new"]


def test_the_mark_does_not_order_entries_that_share_a_rank(site):
    site.apply()
    first, second = SPREAD, SPREAD - 0.001 * (SPREAD < 0.65)
    plant(site, "a", first)
    plant(site, "b", second)
    assert by_team(site.anonymous, "rank") == {"a": 1, "b": 1}
    means = ({f"s{n}": [score] for n, score in enumerate(scores)} for scores in (first, second))
    assert bootstrap.paired_test(*means).significant, "five such gaps are enough for the test"
    assert by_team(site.anonymous, "tied_with_leader") == {"a": True, "b": True}


def test_an_interval_is_as_fine_as_the_phase_allows(site):
    site.apply()
    plant(site, "a", SPREAD)
    exact = bootstrap.interval({f"s{n}": [score] for n, score in enumerate(SPREAD)})
    assert by_team(site.organizer(), "interval")["a"] == pytest.approx({"low": exact.low, "high": exact.high})
    coarse = {"low": np.floor(exact.low * 100) / 100, "high": np.ceil(exact.high * 100) / 100}
    assert by_team(site.anonymous, "interval")["a"] == coarse
    assert f"{coarse['low']:.2f} to {coarse['high']:.2f}" in site.anonymous.browser.get(BOARD).text

    site.apply(detail="objects")
    assert by_team(site.anonymous, "interval")["a"] == {
        "low": round(exact.low, 3),
        "high": round(exact.high, 3),
    }
    site.apply(decimals=1)
    assert by_team(site.anonymous, "interval") == by_team(site.anonymous, "tied_with_leader") == {"a": None}


def test_probing_one_sequence_learns_less_from_the_interval_than_from_the_score(site):
    site.apply()
    for n in range(40):
        plant(site, f"probe-{n}", [0.3 + n / 100] + [0] * 29)
    entries = site.anonymous.get(BOARD)["entries"]
    scores = {entry["scores"]["J&F-Mean"] for entry in entries}
    assert 1 < len({tuple(entry["interval"].values()) for entry in entries}) < len(scores)
    exact = {round(interval["high"], 3) for interval in by_team(site.organizer(), "interval").values()}
    assert len(exact) > 2 * len(scores), "at the scores' own decimals it would tell more"


def test_a_second_view_draws_no_new_bootstrap(site, monkeypatch):
    site.apply()
    plant(site, "a", SPREAD)
    plant(site, "b", SPREAD + NOISE)
    calls, real = [], bootstrap.standings
    monkeypatch.setattr(bootstrap, "standings", lambda *args: calls.append(args) or real(*args))
    for _ in range(2):
        assert site.anonymous.browser.get(BOARD).status_code == 200
        assert len(calls) == 1


def test_the_history_has_each_record_that_still_stands(site):
    site.apply()
    plant(site, "a", 0.5)
    plant(site, "x", 0.99, baseline=True)
    second = plant(site, "b", 0.6)
    plant(site, "c", 0.6004)
    plant(site, "b", 0.9, listed=False)
    third = plant(site, "a", 0.7)
    plant(site, "d", 0.65)
    best = plant(site, "b", 0.8)
    anyone = site.anonymous
    assert records(anyone) == [("a", 0.5), ("b", 0.6), ("a", 0.7), ("b", 0.8)]
    assert "Best score over time" in anyone.browser.get(BOARD).text

    change(site, second, listed=False)
    assert records(anyone) == [("a", 0.5), ("c", 0.6), ("a", 0.7), ("b", 0.8)]
    change(site, third, of_team=True, disqualified_reason="A second account")
    assert records(anyone) == [("c", 0.6), ("d", 0.65), ("b", 0.8)]
    change(site, best, disqualified_reason="Used the test set")
    assert records(anyone) == [("c", 0.6), ("d", 0.65)]
    change(site, second, listed=True)
    assert records(anyone) == [("b", 0.6), ("d", 0.65)]


def test_the_history_shows_no_submission_that_a_team_did_not_choose(site):
    site.apply(ranking="chosen")
    plant(site, "a", 0.5, chosen=True)
    plant(site, "a", 0.9)
    plant(site, "b", 0.6)
    assert records(site.anonymous) == [("a", 0.5), ("b", 0.6)]


def test_the_table_by_attribute_is_for_organizers(site):
    def tag(**sequences):
        with site.db() as db:
            site.phase(db).attributes = {"sequences": sequences, "stability_sequences": []}
            db.commit()

    site.apply(detail="objects")
    team, organizer = member(site, "a"), site.organizer()
    plant(site, "a", [0.2, 0.4, 0.9])
    assert organizer.get(f"{BOARD}/attributes")["items"] == []

    tag(s0=["FM"], s1=["FM"], s2=[])
    (entry,) = organizer.get(f"{BOARD}/attributes")["items"]
    assert entry["attributes"]["FM"] == pytest.approx(
        {"with": 0.3, "without": 0.9, "gain": 0.6, "sequences": 2}
    )
    assert "+0.600" in organizer.browser.get(BOARD).text
    assert "By attribute" not in team.browser.get(BOARD).text
    assert [p.api.get(f"{BOARD}/attributes").status_code for p in (site.anonymous, team)] == [401, 403]

    tag(s0=["FM"], s1=[], s2=[])
    assert organizer.get(f"{BOARD}/attributes")["items"][0]["attributes"]["FM"]["with"] == 0.2


def test_a_mark_below_an_unmarked_entry_is_explained_and_one_record_draws_no_chart(site):
    site.apply()
    plant(site, "leader", SPREAD)
    plant(site, "steady", SPREAD - 0.01)
    assert "has the mark" not in words(site.anonymous.browser.get(BOARD))
    plant(site, "uneven", SPREAD - 0.02 + np.resize([0.1, -0.1], len(SPREAD)))
    page = words(site.anonymous.browser.get(BOARD))
    assert "Rank 3 has the mark and rank 2 does not" in page
    assert "Best score over time" not in page
