"""The unmodified davisinteractive client, and the official figures, against the server."""

import json
import subprocess
from collections import defaultdict
from pathlib import Path

import numpy as np
import pytest

from maskboard.app.interactive import referee
from maskboard.app.interactive.interactions import TurnResult
from maskboard.scoring.interactive.summary import Row, summarize
from tests.support.deployment import clean_environment
from tests.support.interactive import INTERACTIVE, Player, ok, true_masks
from tests.support.needs import real_data
from tests.support.official_client import official_python
from tests.support.samples import PHASE

pytestmark = pytest.mark.slow
OBJECTS = {"bike-packing": 2, "blackswan": 1, "dogs-jump": 3}
SAMPLES = [(sequence, index) for sequence in OBJECTS for index in (1, 2, 3)]


def run_official_client(deployment, samples, prefix, **rules):
    """Its summary and its report, and the token that it ran with."""
    python, folder, truth = official_python(), deployment.folder, real_data() / "truth/interactive.zip"
    keys = {"path": str(truth), "public": True}
    file = samples.challenge_file(folder / "challenge.yaml", track=INTERACTIVE, truth=keys, **rules)
    deployment.run("challenge", "apply", file)
    [token] = deployment.tokens("team-a")
    deployment.serve("--no-worker")
    for name, masks in true_masks(truth).items():
        np.save(folder / f"{name}.npy", masks)
    script, host = (
        Path(__file__).with_name("official_session.py"),
        f"{deployment.url}{prefix}{PHASE}/interactive/",
    )
    done = subprocess.run(
        [python, "-P", script, host, token],
        cwd=folder,
        env=clean_environment(),
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr[-3000:]
    assert "This session was finished" in (folder / "error.txt").read_text()
    return *(json.loads((folder / name).read_text()) for name in ("summary.json", "report.json")), token


def test_it_completes_a_session(deployment, samples):
    rules = {"max_interactions": 3, "detail": "frames", "decimals": "full"}
    summary, report, token = run_official_client(deployment, samples, "/api/v1", **rules)
    assert len(report) == 3 * 3 * (69 * 2 + 50 + 66 * 3)
    curve = summary["curve"]["J_AND_F"]
    assert 0.1 < curve[1] < curve[2] < curve[3] < 1
    rows = [Row(*(row[name] for name in Row._fields)) for row in report]
    again = summarize(rows, SAMPLES, OBJECTS, max_seconds_per_object=90, max_interactions=3)
    assert summary["auc"] == pytest.approx(again.auc, abs=1e-9)
    with deployment.api(token) as api:
        [entry] = api.get(f"{PHASE}/leaderboard").json()["entries"]
        assert entry["scores"]["AUC"] == summary["auc"]
        assert api.get(f"{PHASE}/interactive").json()["drawn_by_robot"] == []
    assert "drawn by the robot" not in deployment.api().get(f"{deployment.url}{PHASE}").text


def test_it_reads_a_blind_phase_at_the_pages_address(deployment, samples):
    summary, report, _ = run_official_client(deployment, samples, "", max_interactions=1, scores="hidden")
    assert summary["auc"] is None and summary["curve"] == {"time": [], "J_AND_F": []}
    assert [row["j_and_f"] for row in report] == [None] * 9


def test_the_official_table_gives_the_official_summary(site, monkeypatch):
    """No masks are known that give the table's J and F, so it stands in for the measuring, and only that."""
    expected = json.loads((real_data() / "expected/interactive.json").read_text())
    table = defaultdict(list)
    for row in map(Row._make, expected["rows"]):
        table[row.sequence, row.scribble_idx, row.interaction].append(row)

    def look_up(_backend, task):
        sent = task.move.sent
        rows = table[sent.sequence, sent.scribble_idx, sent.interaction]
        return TurnResult({}, 0, {"j": [row.jaccard for row in rows], "f": [row.contour for row in rows]})

    monkeypatch.setattr(referee, "judge", look_up)
    truth = {"path": str(real_data() / "truth/interactive.zip")}
    site.apply(track=INTERACTIVE, truth=truth, decimals="full", network_allowance=60)
    player = Player(site, site.user("team-a"))
    assert ok(player.open())[1:] == [expected["max_seconds_per_object"], expected["max_interactions"]]
    for (sequence, index, interaction), rows in table.items():
        ok(player.start((sequence, index)))
        player.play(interaction, sequence=sequence, scribble_idx=index, timing=rows[0].timing)

    summary, official = player.finish(), expected["summary"]
    assert summary["curve"] == {key: pytest.approx(line, abs=1e-9) for key, line in official["curve"].items()}
    scores = {"AUC": official["auc"], "J&F@60s": official["metric_at_threshold"]["J_AND_F"]}
    assert site.anonymous.get(f"{PHASE}/leaderboard")["entries"][0]["scores"] == pytest.approx(
        scores, abs=1e-9
    )
    assert [summary["auc"], summary["metric_at_threshold"]["J_AND_F"]] == pytest.approx(
        list(scores.values()), abs=1e-9
    )
