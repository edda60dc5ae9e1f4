"""How each door confirms, and that no door can leave the comparison out."""

import os
import pty
import subprocess
import sys

import pytest
from click.testing import CliRunner

from maskboard.app.organizing.settings import service
from maskboard.cli import main
from tests.support.forms import send
from tests.support.samples import PHASE

CHALLENGE = "/challenges/davis"


def environment(site):
    return {
        "MASKBOARD_DATA_DIR": str(site.settings.data_dir),
        "MASKBOARD_DATABASE_URL": site.settings.database.render_as_string(hide_password=False),
    }


def is_hidden(site):
    return site.anonymous.get(f"{PHASE}/leaderboard")["hidden"]


def test_a_command_lists_the_consequences_and_needs_yes(site, samples, tmp_path):
    site.apply(scores="hidden", max_submissions=1)
    organizer = site.organizer()
    organizer.api.post(f"{CHALLENGE}/unpublish").raise_for_status()
    command = ["challenge", "apply", str(samples.challenge_file(tmp_path / "c.yaml"))]
    refused = CliRunner().invoke(main, command, input="y\n", env=environment(site))
    assert refused.exit_code == 2
    for words in ("would be published", "would be public at once", "unlimited attempts", "--yes"):
        assert words in refused.stderr
    assert site.anonymous.api.get(CHALLENGE).status_code == 404
    assert CliRunner().invoke(main, [*command, "--yes"], env=environment(site)).exit_code == 0
    assert not is_hidden(site)


@pytest.mark.slow
def test_at_a_terminal_a_command_asks(site, samples, tmp_path):
    site.apply(scores="hidden")
    file = samples.challenge_file(tmp_path / "c.yaml")
    for typed, status in ((b"n\n", 2), (b"y\n", 0)):
        keyboard, terminal = pty.openpty()
        os.write(keyboard, typed)
        done = subprocess.run(
            [sys.executable, "-m", "maskboard", "challenge", "apply", file],
            stdin=terminal,
            env=os.environ | environment(site),
            capture_output=True,
            text=True,
        )
        os.close(keyboard)
        os.close(terminal)
        assert "would be public at once.\nGo ahead? [y/N]" in done.stdout
        assert (done.returncode, is_hidden(site)) == (status, status == 2)


def test_going_back_changes_nothing_even_if_there_is_no_longer_anything_to_confirm(site):
    site.apply(max_submissions=1)
    organizer, settings = site.organizer(), f"{PHASE}/settings"
    asked = organizer.post_form(settings, max_submissions="2")
    site.apply(max_submissions=3)
    assert "Nothing was changed." in send(organizer, asked, "Go back").text
    assert organizer.get(settings)["max_submissions"] == 3


def test_a_route_that_leaves_out_the_comparison_fails(site, monkeypatch):
    def reveal_unasked(db, _actor, phase):
        phase.scores = "public"
        db.commit()

    site.apply(scores="hidden")
    monkeypatch.setattr(service, "reveal", reveal_unasked)
    assert site.organizer().api.post(f"{PHASE}/reveal").status_code == 500
    assert is_hidden(site)


def test_the_spec_offers_confirm_where_a_challenge_changes(site):
    paths = site.anonymous.browser.get("/openapi.json").json()["paths"]
    offered = {
        operation["operationId"]
        for methods in paths.values()
        for operation in methods.values()
        if [parameter["name"] for parameter in operation.get("parameters", [])].count("confirm") == 1
    }
    assert {"change_phase", "apply_challenge_file", "upload_truth", "merge_teams", "switch_truth"} <= offered
    assert offered.isdisjoint({"get_phase_settings", "submit"})
