import numpy as np
import pytest

from tests.support.planted import change, member, plant
from tests.support.samples import PHASE

ANALYSIS = f"{PHASE}/analysis"


def test_it_is_for_organizers_and_starts_empty(site):
    site.apply()
    organizer, team = site.organizer(), member(site, "a")
    assert [p.api.get(ANALYSIS).status_code for p in (site.anonymous, team)] == [401, 403]
    assert team.browser.get(ANALYSIS).status_code == 403
    assert organizer.get(ANALYSIS)["entries"] == 0
    assert "No entries yet" in organizer.browser.get(ANALYSIS).text


def test_the_hardest_sequences_and_correlations_follow_the_board(site):
    site.apply()
    organizer = site.organizer()
    j = np.array([[0.9, 0.2, 0.6], [0.7, 0.4, 0.5], [0.8, 0.0, 0.4]])
    f = j**2
    plant(site, "team-0", [0.1] * 3)
    ids = [plant(site, f"team-{n}", j[n], f[n]) for n in range(3)]
    found = organizer.get(ANALYSIS)
    assert [row["sequence"] for row in found["hardest_sequences"]] == ["s1", "s2", "s0"]
    assert found["hardest_sequences"][0]["best"] == pytest.approx(0.28)
    correlated = {row["over"]: row["r"] for row in found["correlations"]}
    assert correlated["frames"] == pytest.approx(np.corrcoef(j.ravel(), f.ravel())[0, 1])
    assert correlated["entries"] == pytest.approx(np.corrcoef(j.mean(axis=1), f.mean(axis=1))[0, 1])
    assert f"{correlated['frames']:+.2f}" in organizer.browser.get(ANALYSIS).text

    change(site, ids[1], listed=False)
    assert organizer.get(ANALYSIS)["hardest_sequences"][0]["best"] == pytest.approx(0.12)


def test_attributes_that_always_come_together_are_found(site):
    site.apply()
    tagged = {f"s{n}": ["FM", "MB"] * (n % 2) + ["OCC"] * (n // 2 % 2) for n in range(40)}
    with site.db() as db:
        site.phase(db).attributes = {"sequences": tagged, "stability_sequences": []}
        db.commit()
    organizer = site.organizer()
    (edge,) = organizer.get(ANALYSIS)["attribute_dependencies"]
    assert (edge["tags"], edge["together"]) == (["FM", "MB"], True)
    assert "Motion blur" in organizer.browser.get(ANALYSIS).text


def test_an_interactive_phase_says_that_it_has_none(site):
    site.apply(track={"protocol": "interactive"})
    organizer = site.organizer()
    assert organizer.api.get(ANALYSIS).json()["code"] == "interactive_phase"
    assert "Nothing to analyse here" in organizer.browser.get(ANALYSIS).text
