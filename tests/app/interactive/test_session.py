"""The calls of a session: their order, their repeats, and their refusals."""

import json
import shutil
import zipfile

import numpy as np
import pytest

from maskboard.app.interactive import service
from maskboard.app.interactive.wire import MAX_BODY_BYTES
from maskboard.app.kit.errors import AppError
from maskboard.scoring.interactive.interaction import interact
from tests.support.interactive import INTERACTIVE, Player, ok, refusal
from tests.support.samples import PHASE


@pytest.fixture
def person(site):
    site.apply(track=INTERACTIVE, max_interactions=2, decimals="full")
    return site.user("team-a")


@pytest.fixture
def player(site, person):
    return Player(site, person)


@pytest.mark.parametrize("prefix", ["/api/v1", ""])
def test_a_whole_session_is_scored_and_ranked(site, person, prefix):
    player = Player(site, person, prefix=prefix)
    assert ok(player.open(method="Two steps")) == [[list(sample) for sample in player.samples], 60, 2]
    for sample in player.samples:
        truth = player.truth[sample[0]]
        assert any(ok(player.start(sample))["scribbles"])
        player.play(1, sample, masks=np.zeros_like(truth))
        assert not any(player.play(2, sample, masks=truth)["scribbles"])
    summary = player.finish()

    end = 60 * np.mean([truth.max() for truth in player.truth.values()])
    assert summary["curve"]["time"] == pytest.approx([0, 10, 20, end])
    empty = summary["curve"]["J_AND_F"][1]  # an object that is out of view is rightly left out
    assert empty < 0.2 and summary["curve"]["J_AND_F"] == [0, empty, 1, 1]
    assert summary["auc"] == pytest.approx((10 * empty + 5 + end - 20) / end)
    [entry] = site.anonymous.get(f"{PHASE}/leaderboard")["entries"]
    assert (entry["method"], entry["submission_id"]) == ("Two steps", summary["submission_id"])
    assert entry["scores"] == {"AUC": summary["auc"], "J&F@60s": 1}


def test_the_robot_avoids_used_frames_and_keeps_to_candidates(player):
    sequence, body = player.samples[0][0], player.ready().body()
    first = interact(sequence, player.truth[sequence], 3, body["pred_masks"])
    second = interact(sequence, player.truth[sequence], 3, body["pred_masks"], used_frames=[first.frame])
    assert first.frame != second.frame
    assert [player.play(1), player.play(2, next_scribble_frame_candidates=[])] == [
        first.scribble,
        second.scribble,
    ]
    player.start(other := player.samples[1])
    answer = player.play(1, other, next_scribble_frame_candidates=[2, -1, 99])
    assert [frame for frame, strokes in enumerate(answer["scribbles"]) if strokes] == [2]


def test_a_repeated_request_gets_the_same_answer_from_any_process(player, person, make_site):
    answers = [ok(player.open()), ok(player.start()), player.play(1), player.play(2)]
    again = Player(make_site(), person, key=player.key)
    assert [ok(again.open()), ok(again.start()), again.play(1, timing=1), again.play(2)] == answers
    assert again.report()["timing"] == [10, 10]
    assert player.finish() == again.finish()
    assert again.play(1) == answers[2]
    assert person.get(f"{PHASE}/quota")["used"] == 1


def test_a_request_out_of_order_says_what_is_expected(player):
    def advice(response):
        assert refusal(response) == (400, "out_of_order")
        return response.json()["detail"]

    assert "api/dataset/samples" in advice(player.send())
    player.open()
    assert "starting scribble first" in advice(player.send())
    player.start()
    assert "The next one is 1" in advice(player.send(2))
    player.play(1)
    assert "answered already" in advice(player.send(1, masks=player.masks(rows=40)))
    player.play(2)
    assert "at most 2" in advice(player.send(3))
    player.start(player.samples[1])
    player.finish()
    assert refusal(player.send(1, player.samples[1])) == (400, "session_closed")
    assert refusal(player.start(player.samples[2])) == (400, "session_closed")


def test_bad_input_is_refused_at_no_cost(player, person):
    def post(content):
        return refusal(player.http.post("/evaluation/interaction", content=content))

    good = player.ready().body()
    for timing in (-1, float("nan"), float("inf"), 1e300, "3", None, True):
        assert post(json.dumps(good | {"timing": timing})) == (400, "invalid_input"), timing
    for content in (b"", b"[]", b"{", b"\xff", b"[" * 5000, json.dumps(good | {"sequence": "\ud800"})):
        assert post(content) == (400, "invalid_input")
    for sequence in ("__import__('os')", "a\0b"):
        assert post(json.dumps(good | {"sequence": sequence})) == (404, "not_found")
    huge = good["pred_masks"] | {"size": [6, 10**9, 10**9]}
    assert post(json.dumps(good | {"pred_masks": huge})) == (400, "wrong_size")
    garbled = good["pred_masks"] | {"frames": [[{"object_id": 1, "counts": "ooooooo0"}]] * 6}
    assert post(json.dumps(good | {"pred_masks": garbled})) == (400, "bad_masks")
    assert post(b" " * (MAX_BODY_BYTES + 1)) == (413, "too_large")
    assert post(b"[" + b"[]," * 10**6 + b"[]]") == (413, "too_large")
    assert refusal(player.start((good["sequence"], 4))) == (404, "not_found")
    assert refusal(player.http.get("/dataset/scribbles/a/first")) == (400, "invalid_input")
    assert person.get(f"{PHASE}/quota")["used"] == 0
    padded = json.dumps(good).encode().ljust(MAX_BODY_BYTES)
    assert ok(player.http.post("/evaluation/interaction", content=padded))


@pytest.mark.parametrize("prefix", ["/api/v1", ""])
def test_only_a_token_opens_a_session_and_it_is_checked_before_the_body(site, person, player, prefix):
    base, key = f"{prefix}{PHASE}/interactive/api", {"Session-Key": player.ready().key}
    assert ok(site.anonymous.browser.get(f"{base}/healthcheck"))
    for headers in (key, key | {"User-Key": "mb_unknown"}, {}):  # this browser has the owner's cookie
        for path in ("dataset/samples", "dataset/scribbles/a/001", "evaluation/report"):
            assert refusal(person.browser.get(f"{base}/{path}", headers=headers)) == (401, "unauthenticated")
        for path in ("evaluation/interaction", "evaluation/finish"):
            response = person.browser.post(f"{base}/{path}", headers=headers, content=b" " * 2**24)
            assert refusal(response) == (401, "unauthenticated")
    keyless = person.browser.get(f"{base}/dataset/samples", headers={"User-Key": person.token})
    assert refusal(keyless) == (400, "invalid_input")


def test_a_session_key_opens_nothing_for_another_user(site, player):
    player.ready().play()
    other = Player(site, site.user("team-b"), key=player.key)
    assert refusal(other.http.get("/evaluation/report")) == (400, "out_of_order")
    assert other.ready().report()["sequence"] == []


def test_a_phase_for_zips_says_so(site):
    site.apply()
    assert refusal(Player(site, site.user("team-a")).open()) == (404, "not_interactive")


def test_a_method_name_is_checked_at_the_start(player):
    for method in ("x" * 101, "two\nlines"):
        assert refusal(player.open(method=method)) == (400, "invalid_input")


def test_a_team_can_name_its_method_afterwards(player, person):
    player.ready().play()
    path = f"/submissions/{player.finish()['submission_id']}"
    ok(person.api.patch(path, json={"method": "Named later"}))
    assert person.get(f"{PHASE}/leaderboard")["entries"][0]["method"] == "Named later"


def test_a_truths_own_scribbles_are_checked_at_import_and_then_served(site, tmp_path):
    sequence = min(video.name for video in site.samples.scene().videos)
    stroke = {"path": [[0.1, 0.2], [0.3, 0.4]], "object_id": 1, "start_time": 1, "end_time": 2}

    def apply(frames):
        path = shutil.copy(site.samples.truth(), tmp_path / f"{frames}.zip")
        scribble = {"sequence": sequence, "scribbles": [[stroke]] * frames}
        with zipfile.ZipFile(path, "a") as archive:
            archive.writestr(f"DAVIS/Scribbles/{sequence}/007.json", json.dumps(scribble))
        site.apply(track=INTERACTIVE, truth={"path": str(path)})
        return scribble

    with pytest.raises(AppError, match=r"007\.json is not a usable scribble"):
        apply(5)
    scribble, player = apply(6), Player(site, site.user("team-a"))
    assert [index for name, index in ok(player.open())[0] if name == sequence] == [7]
    assert ok(player.start((sequence, 7))) == scribble
    assert "not by people, in 3 of the videos" in site.anonymous.browser.get(PHASE).text


def test_free_sessions_are_limited(site, person, monkeypatch):
    monkeypatch.setattr(service, "UNSCORED_SESSIONS", 2)
    Player(site, person).ready().play()
    assert [Player(site, person).open().status_code for _ in range(3)] == [200, 200, 429]


def test_a_session_keeps_the_settings_of_its_start(site, person, player):
    player.ready().play()
    site.apply(track=INTERACTIVE, max_interactions=1, seconds_per_object=1, decimals="full")
    assert any(player.play(2)["scribbles"])
    assert len(player.finish()["curve"]["time"]) == 4
    assert ok(Player(site, person).open())[1:] == [1, 1]


def test_an_unscored_session_holds_neither_its_truth_nor_its_phase(site, player):
    player.ready()
    site.apply(track=INTERACTIVE, truth={"path": str(site.samples.truth(2))})
    assert refusal(player.send()) == (400, "session_closed")
    site.apply(track=INTERACTIVE, phases={"other": {}})
    assert refusal(player.send()) == (404, "not_found")
