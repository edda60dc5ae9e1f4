"""A team's machine need not have the organizers' protocol."""

import json

import pytest

from tests.support.deployment import Deployment
from tests.support.samples import REFERENCE

pytestmark = pytest.mark.slow

CELLS = "from maskboard.protocols import SemiSupervised\nclass Cells(SemiSupervised):\n    name = 'cells'\n"


def test_a_client_without_the_protocol_submits_and_a_server_without_it_keeps_the_board(tmp_path, samples):
    (tmp_path / "cells.py").write_text(CELLS)
    own = {"protocol_path": "cells.py"}
    with Deployment(tmp_path) as site:
        site.forks = False  # A forked process has looked for protocols already.
        file = samples.challenge_file(tmp_path / "challenge.yaml", track={"protocol": "cells"})
        site.run("challenge", "apply", file, **own)
        server = site.serve(**own)
        team = {"url": site.url, "token": site.tokens("team-a")[0]}

        checked = site.command("check", REFERENCE, samples.results(), **team)
        assert checked.returncode == 2
        assert "`maskboard submit` works without it" in checked.stderr
        assert site.command("submit", REFERENCE, samples.invalid(), "--wait", **team).returncode == 1
        sent = site.command("submit", REFERENCE, samples.results(), "--wait", **team)
        assert sent.returncode == 0
        assert "not installed here" in sent.stderr
        assert "not official" in sent.stdout
        (entry,) = json.loads(site.run("leaderboard", REFERENCE, "--json", **team))["entries"]

        server.terminate()
        server.wait(60)
        site.serve("--no-worker")
        with site.api() as api:
            assert api.get(f"{site.url}/").status_code == 200
            assert api.get("/challenges").json()["items"][0]["tracks"][0]["protocol"] == "cells"
        (kept,) = json.loads(site.run("leaderboard", REFERENCE, "--json", **team))["entries"]
        assert kept["scores"] == entry["scores"]
        refused = site.command("submit", REFERENCE, samples.results(0.5), **team)
        assert refused.returncode == 2
        assert "not installed on this server" in refused.stderr
        site.run("backup", tmp_path / "backup.zip")
