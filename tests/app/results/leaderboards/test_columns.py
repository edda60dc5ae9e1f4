"""A track's `columns`, `rank_by` and `scale`."""

import json
import re

import pytest
from click.testing import CliRunner
from sqlalchemy import func, select

from maskboard.app.submissions.models import Evaluation
from maskboard.cli import main
from maskboard.scoring.contract.scale import Scale
from tests.support.samples import PHASE

TRACK = "/challenges/davis/tracks/main"


def change(organizer, **keys):
    return organizer.api.patch(f"{TRACK}/settings", json=keys)


def test_a_new_rank_by_picks_entries_and_ranks_with_no_rescore(site):
    site.apply(decimals=6)
    organizer, ada, bo = site.organizer(), site.user("ada"), site.user("bo")
    sent = [(ada, 0.95), (ada, 0.3), (ada, 0.6), (bo, 0.8), (bo, 0.45)]
    scored = [person.submit(site.samples.results(quality)) for person, quality in sent]

    def expected(column, sign):
        ordered = sorted(scored, key=lambda s: -sign * s["scores"]["global"][column])
        return list(
            {s["team"]: next(t["id"] for t in ordered if t["team"] == s["team"]) for s in ordered}.values()
        )

    def board():
        return [entry["submission_id"] for entry in site.anonymous.get(f"{PHASE}/leaderboard")["entries"]]

    assert board() == expected("J&F-Mean", 1) != expected("F-Decay", 1)
    change(organizer, rank_by="F-Decay").raise_for_status()
    assert board() == expected("F-Decay", -1) != expected("F-Decay", 1)
    scored.append(bo.submit(site.samples.results(0.2)))
    assert board() == expected("F-Decay", -1)
    first = site.anonymous.get(f"{PHASE}/leaderboard")["entries"][0]
    assert first["interval"]["low"] <= first["scores"]["F-Decay"] <= first["interval"]["high"] < 0.5
    assert "lowest first" in site.anonymous.browser.get(f"{PHASE}/leaderboard").text

    site.apply(decimals=6)  # The file has no rank_by, so the protocol's own column ranks again.
    assert board() == expected("J&F-Mean", 1)
    with site.db() as db:
        assert db.scalar(select(func.count(Evaluation.id))) == len(scored)
    events = organizer.get("/challenges/davis/audit", action="track.changed")["items"]
    assert [event["details"] for event in events] == [
        {"rank_by": ["F-Decay", None]},
        {"rank_by": [None, "F-Decay"]},
    ]


def test_columns_come_in_order_and_percent_shows_the_same_digits(site):
    site.apply(
        track={"columns": ["F-Mean", "J-Mean"], "rank_by": "J-Mean", "scale": "percent"}, detail="objects"
    )
    ada = site.user("ada")
    submission = ada.submit()
    score = submission["scores"]["global"]["J-Mean"]
    percent, fraction = f"{100 * score:.1f}", f"{score:.3f}"
    board = ada.get(f"{PHASE}/leaderboard")
    assert (board["columns"], board["ranked_by"]) == (["F-Mean", "J-Mean"], "J-Mean")
    assert board["entries"][0]["scores"]["J-Mean"] == score < 1
    assert f",{score}," in ada.api.get(f"{PHASE}/leaderboard.csv").text

    pages = ("/leaderboard", "/leaderboard.tex", "/submissions")
    for path in (*(PHASE + page for page in pages), "/challenges/davis", f"/submissions/{submission['id']}"):
        text = re.sub(r"<[^>]*>", " ", ada.browser.get(path).text)
        assert re.search(rf"\s{percent}\s", text), path
        assert fraction not in text and not re.search(r"\s0\.\d{3}", text), path
    assert "J-Recall" not in ada.browser.get(f"{PHASE}/leaderboard").text

    change(site.organizer(), rank_by="J-Recall").raise_for_status()
    assert ada.get(f"{PHASE}/leaderboard")["columns"] == ["J-Recall", "F-Mean", "J-Mean"]


@pytest.mark.parametrize(
    ("value", "decimals", "fraction", "percent"),
    [
        (0.8624, 3, "0.862", "86.2"),
        (0.8624, 2, "0.86", "86"),
        (0.8624, 1, "0.9", "90"),
        (-0.0001, 3, "0.000", "0.0"),
        (0.0005, 3, "0.001", "0.1"),
        (1.0, None, "1.0", "100"),
        (0.07, None, "0.07", "7"),
    ],
)
def test_both_scales_write_the_same_digits(value, decimals, fraction, percent):
    assert [scale.text(value, decimals) for scale in Scale] == [fraction, percent]


def test_a_column_that_cannot_be_is_refused_by_name(site):
    site.apply()
    organizer = site.organizer()
    organizer.api.patch(
        f"{TRACK}/settings?confirm=true", json={"protocol": "single-object"}
    ).raise_for_status()
    for keys, words in (
        ({"rank_by": "Final"}, "It has J&F-Mean, J-Mean"),
        ({"columns": ["J-Mean", "J-Mean"]}, "twice"),
        ({"columns": ["T-Mean"]}, "`stability` is on"),
        ({"stability": True, "rank_by": "T-Mean"}, "cannot rank"),
        ({"objects": "any-frame"}, "takes objects: first-frame"),
    ):
        refused = change(organizer, **keys)
        assert refused.status_code == 422 and words in refused.json()["fields"][list(keys)[-1]]


def test_the_form_sets_and_clears_them(site):
    site.apply()
    organizer = site.organizer()
    for sent, kept in (
        (("J-Mean, F-Mean,", "F-Mean", "percent"), [["J-Mean", "F-Mean"], "F-Mean", "percent"]),
        (("", "", "fraction"), [None, None, "fraction"]),
    ):
        keys = dict(zip(("columns", "rank_by", "scale"), sent, strict=True))
        assert "Saved." in organizer.post_form(f"{TRACK}/settings", **keys).text
        assert [organizer.get("/challenges/davis")["tracks"][0][key] for key in keys] == kept
        assert f'value="{sent[1]}" selected' in organizer.browser.get(f"{TRACK}/settings").text


def test_the_protocols_are_listed(site):
    listed = {protocol["name"]: protocol for protocol in site.anonymous.get("/protocols")["items"]}
    davis = listed["semi-supervised"]
    assert (davis["official"], davis["ranked_by"], len(davis["columns"])) == (True, "J&F-Mean", 7)
    assert (listed["mevis-v2"]["official"], listed["mevis-v2"]["ranked_by"]) == (False, "Final")
    assert json.loads(CliRunner().invoke(main, ["protocols", "--json"]).stdout)["items"] == list(
        listed.values()
    )
    assert CliRunner().invoke(main, ["protocols"]).stdout.count("not official") == 6
