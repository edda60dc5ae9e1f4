"""Masks that are numbered one frame off are valid, so `submit` must stop them before they cost an attempt."""

import json
import zipfile

import pytest

from tests.support.clips import write_zip
from tests.support.deployment import Deployment
from tests.support.samples import REFERENCE

pytestmark = pytest.mark.slow


def test_submit_stops_unless_told_to_go_on(tmp_path, samples):
    with zipfile.ZipFile(samples.results()) as honest:
        later = (name for name in honest.namelist() if name.endswith(".png") and "00000" not in name)
        files = {f"{name[:-9]}{int(name[-9:-4]) - 1:05d}.png": honest.read(name) for name in later}
    shifted = write_zip(tmp_path / "shifted.zip", files)
    with Deployment(tmp_path) as site:
        site.run("challenge", "apply", samples.challenge_file(tmp_path / "challenge.yaml", max_submissions=1))
        site.serve()
        team = {"url": site.url, "token": site.tokens("team-a")[0]}

        assert "frames_shifted" in site.run("check", REFERENCE, shifted, **team)
        stopped = site.command("submit", REFERENCE, shifted, **team)
        assert stopped.returncode == 2
        assert "add 1" in stopped.stderr and "--yes" in stopped.stderr
        sent = json.loads(site.run("submit", REFERENCE, shifted, "--yes", "--wait", "--json", **team))
        assert sent["notes"][0]["code"] == "frames_shifted"
        assert "one frame off" in sent["scores"]["caveats"][0]
