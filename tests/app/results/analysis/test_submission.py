import re
from statistics import fmean

import numpy as np
import pytest

from maskboard.app.submissions.models import Purpose
from maskboard.scoring import synthetic
from tests.support.planted import member, plant
from tests.support.samples import PHASE

SPREAD = np.linspace(0.45, 0.95, 12)


@pytest.fixture
def tags(samples, tmp_path):
    path = tmp_path / "db_info.yaml"
    path.write_text(synthetic.attributes_yaml(samples.scene()))
    return str(path)


def floats(value):
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from floats(item)
    elif isinstance(value, float):
        yield value


def code(response):
    return response.status_code, response.json()["code"]


def test_a_team_sees_as_much_as_the_phase_allows(site, tags):
    site.apply()
    team = site.user("team-a")
    path = "/submissions/" + team.submit()["id"]
    objects = {"interval", "objects", "worst_objects", "attributes", "sequences"}
    for detail, public, parts, heading in [
        ("global", False, {"interval"}, "95% interval"),
        ("global", True, {"interval", "sequences"}, "Frame by frame"),
        ("objects", False, objects, "Worst objects"),
        ("frames", True, objects | {"over_time", "worst_frames"}, "Worst frames"),
    ]:
        site.apply(detail=detail, decimals=2, truth={"public": public, "attributes": tags})
        found, page = team.get(f"{path}/analysis"), team.browser.get(path).text
        assert {part for part, value in found.items() if value} == parts
        assert all(value == round(value, 2) for value in floats(found))
        assert heading in page
        assert not re.search(r"\b0\.\d{3}", page)
        assert ("/sequences/" in page) == public
        assert any(s["score"] is not None for s in found["sequences"]) == (detail != "global")


def test_an_organizer_sees_all_of_it_unrounded(site, tags):
    site.apply(scores="hidden", truth={"attributes": tags})
    team, organizer = site.user("team-a"), site.organizer()
    path = "/submissions/" + team.submit()["id"]
    assert code(team.api.get(f"{path}/analysis")) == (403, "scores_hidden")
    assert "interval" not in team.browser.get(path).text

    found, scores = organizer.get(f"{path}/analysis"), organizer.get(path)["scores"]
    assert found["interval"]["low"] < scores["global"]["J&F-Mean"] < found["interval"]["high"]
    assert found["worst_objects"][0] == min(scores["objects"], key=lambda o: scores["objects"][o]["J&F-Mean"])
    for tag, row in found["attributes"].items():
        having = [video.name for video in site.samples.scene().videos if tag in video.attributes]
        means = [fmean(s["J-Mean"] for o, s in scores["objects"].items() if name in o) for name in having]
        assert (row["with"], row["sequences"]) == (pytest.approx(fmean(means)), len(having))
    worst = found["worst_frames"][0]
    sequence = organizer.get(f"{path}/sequences/{worst['sequence']}")
    curve = sequence["objects"][worst["object_id"] - 1]
    assert worst["J"] + worst["F"] == min(map(sum, zip(curve["J"], curve["F"], strict=True)))


def test_only_a_scored_submission_of_ones_own_has_an_analysis(site):
    site.apply(truth={"public": True})
    team, other = site.user("team-a"), site.user("team-b")
    path = "/submissions/" + team.upload().json()["id"]
    sequence = f"/sequences/{site.samples.scene().videos[0].name}"
    for part in ("/analysis", f"/comparison?with={path[13:]}", sequence, f"{sequence}/frames/1"):
        assert code(team.api.get(path + part)) == (409, "not_scored")
        assert code(other.api.get(path + part)) == (404, "not_found")
        assert code(site.anonymous.api.get(path + part)) == (401, "unauthenticated")


def test_the_worst_objects_are_ordered_by_scores_as_shown(site):
    site.apply(detail="objects", decimals=2)
    team = member(site, "a")
    found = team.get(f"/submissions/{plant(site, 'a', [0.504, 0.501, 1.0])}/analysis")
    assert found["worst_objects"] == ["s0_1", "s1_1"]
    assert [sequence["name"] for sequence in found["sequences"]] == ["s0", "s1", "s2"]


def test_t_comes_after_j_and_f_and_never_delays_them(site, tags):
    truth = {"path": str(site.samples.results(1)), "set": None, "attributes": tags}
    site.apply(track={"protocol": "single-object", "stability": True}, truth=truth, detail="objects")
    team, organizer = site.user("team-a"), site.organizer()
    first = "/submissions/" + team.upload().json()["id"]
    site.work(Purpose.SCORE)
    second = "/submissions/" + team.upload(site.samples.results(0.5)).json()["id"]
    site.work(Purpose.SCORE)
    for path in (first, second):
        overall = team.get(path)["scores"]["global"]
        assert overall["J&F-Mean"] > 0
        assert "T-Mean" not in overall
    assert "is measured after J and F" in team.browser.get(first).text
    assert len(site.anonymous.get(f"{PHASE}/leaderboard")["entries"]) == 1

    site.work(Purpose.STABILITY)
    by_sequence = organizer.get(f"{first}/analysis")["stability"]
    steady = {v.name for v in site.samples.scene().videos if not {"DEF", "OCC", "OV"} & set(v.attributes)}
    assert set(by_sequence) == steady
    (entry,) = site.anonymous.get(f"{PHASE}/leaderboard")["entries"]
    assert entry["scores"]["T-Mean"] == round(fmean(by_sequence.values()), 3)
    page = team.browser.get(first).text
    assert "Temporal instability by sequence" in page
    assert "is measured after J and F" not in page
    correlated = {(c["over"], *c["measures"]) for c in organizer.get(f"{PHASE}/analysis")["correlations"]}
    assert {(over, "J", "T") for over in ("frames", "sequences", "entries")} <= correlated


def test_two_submissions_are_compared_as_far_as_the_phase_allows(site):
    site.apply(detail="objects")
    team = member(site, "a")
    a = plant(site, "a", SPREAD + np.array([0.03] * 10 + [-0.01, 0.0002]), method="new")
    b = plant(site, "a", SPREAD, method="old")
    path = f"/submissions/{a}/comparison?with={b}"
    found = team.get(path)
    assert (found["wins"], found["losses"], found["ties"]) == (10, 1, 1)
    gap = found["difference"]
    assert 0 < gap["low"] < gap["value"] == 0.024 < gap["high"]
    assert gap["significant"]
    assert found["objects"]["s10_1"] == {"a": 0.895, "b": 0.905, "difference": -0.01, "outcome": "loss"}
    assert "A wins 10, loses 1 and ties 1" in team.browser.get(path).text

    site.apply(detail="global")
    found = team.get(path)
    gap = found["difference"]
    assert (found["wins"], found["objects"], gap["p_value"], gap["significant"]) == (None, {}, None, True)
    assert (gap["low"], gap["high"]) == (round(gap["low"], 2), round(gap["high"], 2))
    page = team.browser.get(path).text
    assert "A is ahead" in page
    assert "s10_1" not in page

    site.apply(decimals=1)
    assert team.get(path)["difference"] == dict.fromkeys(gap) | {"value": 0}
    assert "is ahead" not in team.browser.get(path).text


def test_only_an_organizer_compares_across_teams(site):
    site.apply(phases={"dev": {}, "final": {}})
    team, organizer = member(site, "a"), site.organizer()
    a, b = plant(site, "a", SPREAD), plant(site, "b", SPREAD - 0.1)
    path = f"/submissions/{a}/comparison"
    assert code(team.api.get(path, params={"with": b})) == (404, "not_found")
    assert "Nothing to compare it with yet" in team.browser.get(path).text
    assert f'value="{b}"' in organizer.browser.get(path).text
    assert organizer.get(path, **{"with": b})["difference"]["value"] == pytest.approx(0.1)

    elsewhere = team.submit(phase=PHASE.replace("dev", "final"))["id"]
    assert code(team.api.get(path, params={"with": elsewhere})) == (422, "invalid_input")
