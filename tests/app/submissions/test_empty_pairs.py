"""SA-Co on a server: which phrases name nothing is a yes-or-no secret."""

import json

import pytest

from maskboard.app.kit.errors import InvalidInput
from tests.support.hota import phrases_example
from tests.support.samples import PHASE


def test_a_team_learns_only_global_scores_of_a_withheld_truth(site, tmp_path):
    case, sent = phrases_example(tmp_path), tmp_path / "results.json"
    keys = {
        "track": {"protocol": "sa-co"},
        "truth": {"path": str(case["truth"]), "set": None, "public": False},
    }
    with pytest.raises(InvalidInput, match="which phrases name nothing"):
        site.apply(**keys, detail="objects")
    site.apply(**keys)
    team = site.user("team-a")

    manifest = team.get(f"{PHASE}/manifest")
    assert "num_masklets" not in json.dumps(manifest)
    for video in manifest["sequences"]:
        assert list(video["public"]["phrases"].items()) == [(str(k), f"thing {k}") for k in range(1, 5)]

    sent.write_text(json.dumps(case["good"]))
    path = f"/submissions/{team.submit(sent)['id']}"
    assert team.get(path)["scores"]["global"]["cgF1"] > 0
    for shown in (team.api.get(path).text, team.browser.get(path).text):
        assert not any(text in shown for text in ("set/clip", *case["explains"]))
