"""The report, `finish`, the curves and the pages tell no more than the phase allows."""

import re

import pytest

from maskboard.app.interactive import views
from maskboard.scoring.interactive.measuring import frame_scores
from tests.support.interactive import INTERACTIVE, Player
from tests.support.samples import PHASE

SECRET = ("object_id", "frame", "jaccard", "contour", "j_and_f")


def played(site, person, rows=20):
    player = Player(site, person).ready()
    player.play(masks=player.masks(rows=rows))
    return player


def charts(person, path=f"{PHASE}/leaderboard"):
    figures = re.findall(r"<figure.*?</figure>", person.browser.get(path).text, re.DOTALL)
    return [figure for figure in figures if "J&amp;F against time" in figure]


def exact_scores(player):
    return frame_scores(player.truth[player.samples[0][0]], player.masks(), 3)


def test_global_detail_reports_timings_alone_and_rounds_the_summary(site):
    site.apply(track=INTERACTIVE, decimals=2)
    person = site.user("team-a")
    player = played(site, person)
    summary, report = player.finish(), player.report()
    assert (report["interaction"], report["timing"]) == ([1], [10])
    assert all(report[name] == [None] for name in SECRET)

    path = f"/submissions/{summary['submission_id']}"
    exact = site.organizer().get(f"{path}/session")["summary"]
    assert summary["auc"] == round(exact["auc"], 2) != exact["auc"]
    assert summary["metric_at_threshold"]["J_AND_F"] == round(exact["metric_at_threshold"]["J_AND_F"], 2)
    assert summary["curve"]["J_AND_F"] == [round(value, 2) for value in exact["curve"]["J_AND_F"]]
    assert person.get(f"{path}/session")["summary"] == summary
    assert person.get(path)["scores"]["objects"] == {}
    assert site.anonymous.get(f"{PHASE}/interactive/curves")["items"][0]["curve"] == summary["curve"]
    assert site.user("team-b").api.get(f"{path}/session").status_code == 404


def test_object_detail_reports_each_objects_means(site):
    site.apply(track=INTERACTIVE, detail="objects")
    person = site.user("team-a")
    player = played(site, person)
    report, (j, f) = player.report(), exact_scores(player)
    assert (report["object_id"], report["frame"]) == ([1, 2, 3], [None] * 3)
    assert report["jaccard"] == j.mean(axis=1).round(3).tolist()
    assert report["j_and_f"] == ((j + f) / 2).mean(axis=1).round(3).tolist()
    path, name = f"/submissions/{player.finish()['submission_id']}", f"{player.samples[0][0]}_2"
    final = round(f[1].mean() / 3, 3)  # one sample of three
    assert person.get(path)["scores"]["objects"][name]["F-Mean"] == final
    assert re.search(rf"{name}<.*?>{final:.3f}<", person.browser.get(path).text, re.DOTALL)


def test_frame_detail_reports_frames_except_in_a_long_running_report(site, monkeypatch):
    site.apply(track=INTERACTIVE, detail="frames", decimals="full", truth={"public": True})
    player = played(site, site.user("team-a"))
    report = player.report()
    assert report["frame"] == [0, 1, 2, 3, 4, 5] * 3
    assert [report["jaccard"], report["contour"]] == [each.ravel().tolist() for each in exact_scores(player)]
    monkeypatch.setattr(views, "MAX_RUNNING_ROWS", 17)
    assert player.report()["frame"] == [None] * 3
    player.finish()
    assert player.report() == report


@pytest.mark.parametrize("scores", ["own", "hidden"])
def test_blind_phases_show_nothing_until_the_reveal(site, scores):
    rules = {"track": INTERACTIVE, "scores": scores, "detail": "objects"}
    site.apply(**rules)
    person, own = site.user("team-a"), scores == "own"
    player = played(site, person)
    summary = player.finish()
    told = [summary["auc"], summary["metric_at_threshold"]["J_AND_F"], summary["curve"]["J_AND_F"]]
    assert [bool(value) for value in (*told, any(player.report()["jaccard"]))] == [own] * 4
    assert len(charts(person, f"/submissions/{summary['submission_id']}")) == own
    assert person.get(f"{PHASE}/interactive/curves")["items"] == []
    assert charts(person) == []

    site.apply(**rules, reveal_at="2001-01-01T00:00:00Z")
    assert player.finish()["auc"] > 0
    assert len(site.anonymous.get(f"{PHASE}/interactive/curves")["items"]) == 1


def test_the_leaderboard_ranks_by_auc_and_plots_every_entry(site, monkeypatch):
    monkeypatch.setattr(views, "LINES_A_CHART", 2)
    site.apply(track=INTERACTIVE)
    for name, timing, rows in (("slow", 700, 0), ("quick", 1, 20), ("poor", 1, 45)):
        player = Player(site, site.user(name)).ready()
        for sample in player.samples[:3]:
            player.start(sample)
            player.play(1, sample, masks=player.masks(rows=rows), timing=timing)
        player.finish()
    board = site.anonymous.get(f"{PHASE}/leaderboard")
    assert board["columns"] == ["AUC", "J&F@60s"]
    areas = [entry["scores"]["AUC"] for entry in board["entries"]]
    assert areas == sorted(set(areas), reverse=True) and len(areas) == 3
    plotted = [set(re.findall(r"<title>(\w+): ", chart)) for chart in charts(site.anonymous)]
    teams = [entry["team"] for entry in board["entries"]]
    assert plotted == [set(teams[:2]), set(teams[2:])]


def test_a_chart_cannot_tell_apart_what_the_decimals_do_not(site):
    site.apply(track=INTERACTIVE, decimals=1)
    for name, rows in (("team-a", 0), ("team-b", 12)):
        played(site, site.user(name), rows).finish()

    def lines(person):
        [chart] = charts(person)
        return set(re.findall(r'preserveAspectRatio="none"><path [^>]*d="([^"]+)"', chart))

    assert (len(lines(site.anonymous)), len(lines(site.organizer()))) == (1, 2)


def test_the_phase_says_when_the_robot_drew_the_starting_scribbles(site):
    site.apply(track=INTERACTIVE)
    facts = site.anonymous.get(f"{PHASE}/interactive")
    assert facts["drawn_by_robot"] == sorted(video.name for video in site.samples.scene().videos)
    assert (facts["max_interactions"], facts["seconds_per_object"]) == (8, 30)
    page = site.anonymous.browser.get(f"{PHASE}/interactive/").text
    assert "drawn by the robot" in page and facts["host"] in page
