"""A protocol's own options, in the track's file, REST API and form."""

import json

import pytest
import yaml
from click.testing import CliRunner
from playwright.sync_api import expect

import maskboard
from maskboard.app.challenges import models
from maskboard.app.kit.errors import InvalidInput
from maskboard.cli import main
from maskboard.scoring.protocols import PROTOCOLS
from tests.support import with_options
from tests.support.browser import serious_violations
from tests.support.forms import form_of, send
from tests.support.pages import page_of, serve, words
from tests.support.samples import PHASE

CHALLENGE = "/challenges/davis"
SETTINGS = f"{CHALLENGE}/tracks/main/settings"
STEP = "options.sampled.step"
SAMPLED = {"protocol": "sampled", "options": {"step": 2, "scored_frames": "all"}}


@pytest.fixture(autouse=True)
def installed(monkeypatch):
    monkeypatch.setitem(PROTOCOLS, "sampled", with_options.Sampled())
    monkeypatch.setenv("MASKBOARD_PROTOCOL_PATH", with_options.__file__)


def stored_options(organizer):
    return [track["options"] for track in organizer.get(CHALLENGE)["tracks"]]


def test_the_server_scores_by_a_files_options_and_then_keeps_them(site, tmp_path):
    site.apply(decimals="full", track=SAMPLED)
    team, results, truth = site.user("team"), site.samples.results(), site.samples.truth()
    usual, chosen = (
        maskboard.score(results, truth, **keys).global_scores for keys in ({"protocol": "sampled"}, SAMPLED)
    )
    assert team.submit(results)["scores"]["global"] == chosen != usual
    assert "Step 2" in words(team.browser.get(PHASE))

    refused = site.organizer().api.patch(
        f"{SETTINGS}?confirm=true", json={"options": {"scored_frames": "all"}}
    )
    assert refused.status_code == 409 and "its step cannot change" in refused.json()["fields"]["options"]

    (manifest := tmp_path / "manifest.json").write_text(json.dumps(team.get(f"{PHASE}/manifest")))
    check = ["check", str(results), "--manifest", str(manifest), "--option"]
    assert CliRunner().invoke(main, [*check, "step=2"]).exit_code == 0
    assert "is scored with step: 2, not 1." in CliRunner().invoke(main, [*check, "step=1"]).output


def test_a_change_of_an_option_is_confirmed_as_a_change_of_protocol_is(site):
    site.apply(track=SAMPLED)
    organizer = site.organizer()
    option, protocol = (
        organizer.api.patch(SETTINGS, json=change).json()
        for change in ({"options": {"step": 3}}, {"protocol": "unsupervised", "options": {}})
    )
    assert option == protocol and "would lose its truth" in option["consequences"][0]
    assert organizer.api.patch(
        SETTINGS, json={"options": SAMPLED["options"] | {"count_from": "start"}}
    ).is_success
    assert organizer.get(PHASE)["state"] == "open"


def test_rest_replaces_all_options_or_one_by_its_own_key(site):
    site.apply(track=SAMPLED)
    organizer = site.organizer()

    def after(**change):
        track = organizer.api.patch(f"{SETTINGS}?confirm=true", json=change).json()
        return track["options"], track["scored_frames"]

    assert after(title="Renamed") == ({"scored_frames": "all", "step": "2"}, "all")
    assert after(scored_frames="inner") == ({"step": "2"}, "inner")
    assert after(options={"scored_frames": "all"}) == ({"scored_frames": "all"}, "all")
    assert after(options=None) == ({}, "inner")


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"options": {"step": "x"}}, "main.options: .* Give a whole number"),
        ({"options": {"size": "2"}}, "main.options: .* no option 'size'"),
        ({"scored_frames": "inner"}, "main.options: .* given twice"),
        ({"protocol": "semi-supervised"}, "no option 'step'"),
    ],
)
def test_the_protocol_refuses_a_wrong_option(site, keys, message):
    with pytest.raises(InvalidInput, match=message):
        site.apply(track=SAMPLED | keys)


def test_an_export_names_each_option_once_and_changes_nothing_when_applied(site):
    site.apply(track=SAMPLED)
    organizer = site.organizer()
    file = organizer.api.get(f"{CHALLENGE}/file").text
    (track,) = yaml.safe_load(file)["tracks"]
    assert (track["scored_frames"], track["objects"], track["options"]) == (
        "all",
        "first-frame",
        {"step": "2"},
    )
    assert (
        organizer.api.post(f"{CHALLENGE}/file", files={"file": ("c.yaml", file)}).json()["needs_truth"] == []
    )
    assert stored_options(organizer) == [{"scored_frames": "all", "step": "2"}]


def test_the_form_reads_only_the_chosen_protocols_fields(site):
    site.apply()
    organizer = site.organizer()
    typed = {
        "slug": "new",
        "title": "New",
        "protocol": "sampled",
        "options.semi-supervised.scored_frames": "all",
    }
    refused = send(
        organizer, organizer.browser.get(f"{CHALLENGE}/tracks"), "Add track", **typed, **{STEP: "x"}
    )
    assert refused.status_code == 422 and f'name="{STEP}" aria-invalid="true"' in refused.text
    send(organizer, refused, "Add track", **{STEP: " 3 "})
    assert stored_options(organizer) == [{}, {"step": "3"}]

    form = f"{CHALLENGE}/tracks/new/settings"
    assert "Saved." in send(organizer, organizer.browser.get(form), "Save", title="Renamed").text
    assert stored_options(organizer) == [{}, {"step": "3"}]
    assert "Saved." in send(organizer, organizer.browser.get(form), "Save", protocol="mose").text
    assert stored_options(organizer) == [{}, {}]


def test_an_old_tab_does_not_put_an_option_back(site):
    site.apply(track=SAMPLED)
    organizer = site.organizer()
    first, second = organizer.browser.get(SETTINGS), organizer.browser.get(SETTINGS)
    assert "Saved." in send(organizer, send(organizer, first, "Save", **{STEP: "3"}), "Go ahead").text
    refused = send(organizer, second, "Save", title="Renamed")
    assert refused.status_code == 409 and "This was changed meanwhile" in refused.text
    assert "Saved." in send(organizer, refused, "Save").text
    assert stored_options(organizer) == [{"scored_frames": "all", "step": "3"}]


class WithoutStep(with_options.Sampled):
    choices = with_options.Sampled.choices[:1]


@pytest.mark.parametrize(("later", "cause"), [(WithoutStep(), "no option 'step'"), (None, "not installed")])
def test_a_track_outlives_its_protocols_option(site, monkeypatch, later, cause):
    site.apply(track=SAMPLED)
    organizer, team = site.organizer(), site.user("team")
    team.submit()
    board = team.get(f"{PHASE}/leaderboard")["entries"]
    monkeypatch.delitem(PROTOCOLS, "sampled")
    if later:
        monkeypatch.setitem(PROTOCOLS, "sampled", later)
    models._with_options.cache_clear()  # as a restart does

    for path in ("/", PHASE, f"{PHASE}/leaderboard", f"{PHASE}/truth", f"{CHALLENGE}/tracks"):
        assert organizer.browser.get(path).status_code == 200, path
    assert [one["scores"] for one in team.get(f"{PHASE}/leaderboard")["entries"]] == [board[0]["scores"]]
    refused = team.upload()
    assert refused.status_code == 409 and cause in refused.text
    assert form_of(organizer.browser.get(SETTINGS), "Save")[1]["protocol"] == "sampled"
    assert stored_options(organizer) == [{"scored_frames": "all", "step": "2"}]


@pytest.mark.slow
def test_a_browser_shows_the_options_of_the_chosen_protocol(site, deployment, browser):
    site.apply()
    organizer = site.organizer()
    deployment.forks = False  # A forked server has found its protocols already.
    deployment.settings["protocol_path"] = with_options.__file__
    page = page_of(browser, serve(site, deployment), organizer)
    page.goto(SETTINGS)
    expect(page.get_by_role("group")).to_have_count(1)
    expect(page.get_by_label("Step")).to_be_hidden()
    page.get_by_label("Protocol", exact=True).select_option("sampled")
    page.get_by_label("Step").fill("2")
    assert serious_violations(page) == []
    page.get_by_role("button", name="Save").click()
    page.get_by_role("button", name="Go ahead").click()
    expect(page.get_by_role("status")).to_contain_text("Saved.")
    assert stored_options(organizer) == [{"step": "2"}]
