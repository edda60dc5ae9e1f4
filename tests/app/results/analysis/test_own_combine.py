"""A track whose protocol overrides `combine`: every figure on the server is that protocol's."""

import pytest

from maskboard.scoring.protocols import PROTOCOLS
from maskboard.worker.deriving import Deriver
from tests.support.planted import member, plant
from tests.support.samples import PHASE
from tests.support.worst_video import WorstVideo

BOARD = f"{PHASE}/leaderboard"
ERRATIC = [0.438, 0.45, 0.46, 0.47, 0.48, 0.49, *[0.99] * 24]  # The mean is 0.885.
STEADY = [0.6 + n / 1000 for n in range(30)]


@pytest.fixture(autouse=True)
def track(site, monkeypatch):
    monkeypatch.setitem(PROTOCOLS, WorstVideo.name, WorstVideo())
    site.apply(detail="objects")
    with site.db() as db:
        site.phase(db).track.protocol_name = WorstVideo.name
        db.commit()


def board(site):
    Deriver(site.backend).drain()
    shown = site.anonymous.get(BOARD)
    assert not shown["intervals_pending"]
    return {entry["team"]: entry for entry in shown["entries"]}


def test_the_interval_and_the_tie_belong_to_the_score_that_is_shown(site):
    plant(site, "erratic", ERRATIC)
    plant(site, "steady", STEADY)
    assert site.anonymous.get(BOARD)["intervals_pending"], "a request never runs the draws"
    steady, erratic = board(site).values()
    assert (steady["scores"]["J&F-Mean"], erratic["scores"]["J&F-Mean"]) == (0.6, 0.438)
    # A draw lacks the three worst videos 4 times in 100, and the four worst once.
    assert erratic["interval"]["low"] == 0.438 and 0.46 <= erratic["interval"]["high"] <= 0.473
    assert steady["interval"]["low"] == 0.6 and 0.602 <= steady["interval"]["high"] <= 0.603
    assert (steady["tied_with_leader"], erratic["tied_with_leader"]) == (True, False)


def test_attributes_and_comparisons_are_combined(site):
    team = member(site, "a")
    with site.db() as db:
        tags = {"s0": ["FM"], "s29": ["FM"], "s5": [], "s28": []}
        site.phase(db).attributes = {"sequences": tags, "stability_sequences": []}
        db.commit()
    erratic, steady = (f"/submissions/{plant(site, 'a', scores)}" for scores in (ERRATIC, STEADY))
    comparison = f"{erratic}/comparison?with={steady.rpartition('/')[2]}"
    assert "still preparing" in team.browser.get(comparison).text
    board(site)
    analysis = team.get(f"{erratic}/analysis")
    assert analysis["attributes"] == {"FM": {"with": 0.438, "without": 0.49, "gain": 0.052, "sequences": 2}}
    compared = team.get(comparison)
    assert (compared["difference"]["value"], compared["wins"], compared["losses"]) == (-0.162, 24, 6)
    assert compared["difference"]["high"] < -0.1
    assert "B is ahead" in team.browser.get(comparison).text


def test_a_score_that_its_states_do_not_give_gets_no_interval(site, monkeypatch):
    with monkeypatch.context() as patch:
        patch.delattr(WorstVideo, "combine")
        plant(site, "earlier", ERRATIC)
    plant(site, "later", STEADY)
    earlier, later = board(site).values()
    assert earlier["scores"]["J&F-Mean"] == 0.885 and earlier["interval"] is None
    assert later["interval"]["low"] == 0.6 and later["tied_with_leader"] is None


def test_a_result_of_another_version_says_why_it_has_no_analysis(site, monkeypatch):
    team = member(site, "a")
    path = f"/submissions/{plant(site, 'a', ERRATIC)}"
    monkeypatch.setattr(WorstVideo, "version", 2)
    assert board(site)["a"]["interval"] is None
    assert team.api.get(f"{path}/analysis").json()["code"] == "protocol_changed"
    page = team.browser.get(path).text
    assert "0.438" in page and "The protocol has changed" in page and "still preparing" not in page
    assert site.organizer().get(f"{PHASE}/analysis")["entries"] == 0


def test_a_combine_that_fails_on_one_entrys_draws_costs_only_its_interval(site, monkeypatch):
    plant(site, "erratic", ERRATIC)
    plant(site, "steady", STEADY)
    combine = WorstVideo.combine

    def fragile(self, states):
        scores = combine(self, states)
        return 1 / 0 if scores["J&F-Mean"] == 0.45 else scores

    monkeypatch.setattr(WorstVideo, "combine", fragile)
    assert [entry["interval"] is None for entry in board(site).values()] == [False, True]
