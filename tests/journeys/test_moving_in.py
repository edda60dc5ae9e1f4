"""The move from another platform, by the manual's own commands and in the browser."""

import re
import shlex

import pytest
from click.testing import CliRunner
from playwright.sync_api import expect

from maskboard.cli import main
from tests.support.browser import log_in, serious_violations
from tests.support.bundles import CODABENCH, bundle_files
from tests.support.clips import write_zip
from tests.support.needs import PROJECT
from tests.support.site import PASSWORD

LEADERBOARD = "submission_pk,User,b'J&F-Mean'\r\n7,team-a,0.990 (1),\r\n9,team-b,0.100 (2),\r\n"


@pytest.fixture
def bundle(samples, tmp_path):
    settings = CODABENCH + "registration_auto_approve: true"
    return write_zip(tmp_path / "bundle.zip", bundle_files(settings, samples.truth().read_bytes()))


def test_the_manuals_steps_move_a_competition(site, database_url, bundle, monkeypatch):
    monkeypatch.chdir(bundle.parent)
    bundle.with_name("leaderboard.csv").write_bytes(LEADERBOARD.encode())
    steps = (PROJECT / "docs/how-to/move-in.md").read_text(encoding="utf-8").partition("### Past results")[0]
    settings = {"MASKBOARD_DATA_DIR": str(site.settings.data_dir), "MASKBOARD_DATABASE_URL": database_url}
    phase = "/challenges/my-challenge/tracks/semi-supervised/phases/dev"

    def run(line):
        ran = CliRunner().invoke(main, shlex.split(line), env=settings)
        assert ran.exit_code == 0, ran.output
        return site.anonymous.api.get(f"{phase}/leaderboard").json().get("total")

    assert list(map(run, re.findall(r"^maskboard (.*)", steps, re.MULTILINE))) == [None, 0, 0, 2]
    team = site.user("team-c")
    team.api.post("/challenges/my-challenge/team/terms", json={}).raise_for_status()
    team.submit(phase=phase)
    assert [entry["team"] for entry in team.get(f"{phase}/leaderboard")["entries"]] == [
        "team-a",
        "team-c",
        "team-b",
    ]
    pasted = "http://localhost/challenges/my-challenge/tracks/semi-supervised/phases/dev/leaderboard"
    assert run(f"challenge past-results {pasted} --undo") == 1


@pytest.mark.slow
@pytest.mark.both_databases
def test_the_move_in_a_browser(deployment, browser, bundle, samples):
    deployment.run("user", "create", "root", "--admin", "--password-stdin", stdin=PASSWORD)
    deployment.serve()
    page = browser.new_context(base_url=deployment.url, viewport={"width": 390, "height": 800}).new_page()

    def is_usable():
        assert page.evaluate("document.documentElement.scrollWidth") <= 390
        assert serious_violations(page) == []

    page.goto("/new-challenge")
    log_in(page, "root")
    page.get_by_label("Drop the bundle").set_input_files(bundle)
    page.get_by_role("button", name="Convert into a draft").dblclick()
    expect(page.get_by_role("heading", name="No counterpart")).to_be_visible()
    is_usable()

    page.goto("/challenges/moving-boxes/tracks/semi-supervised/phases/dev/settings")
    page.get_by_role("link", name="Past results").click()
    old = {
        "name": "old.csv",
        "mimeType": "text/csv",
        "buffer": f"team;Score\n{'W' * 60};81,2\nteam-b;0,9".encode(),
    }
    page.get_by_label("Drop a CSV").set_input_files(old)
    page.get_by_role("button", name="Preview").click()
    expect(page.get_by_role("alert").first).to_contain_text("Say which column is J&F-Mean")
    page.get_by_label("Score", exact=True).select_option("J&F-Mean")
    page.get_by_label("Scores are written").select_option("percent")
    page.get_by_role("button", name="Update the preview").click()
    expect(page.get_by_role("row", name="team-b")).to_contain_text("0.009")
    is_usable()
    page.get_by_role("button", name="Import these entries").dblclick()
    expect(page.get_by_text("Entries imported: 2")).to_be_visible()
    is_usable()

    page.get_by_role("link", name="Score its zip").first.click()
    page.get_by_label("Drop a zip").set_input_files(samples.results())
    page.get_by_role("button", name="Upload and score").click()
    expect(page.get_by_role("heading", name="A past result's zip")).to_be_visible()
    page.get_by_role("link", name="See the leaderboard").click()
    expect(page.get_by_role("row", name="WWW")).to_contain_text("past entry")
    is_usable()
    page.get_by_role("link", name="Hide them").click()
    expect(page.get_by_role("row", name="team-b")).to_have_count(0)
