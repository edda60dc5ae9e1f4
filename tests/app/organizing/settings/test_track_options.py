"""A track's `scored_frames` and `objects`, and what becomes of its truths when they change."""

import pytest
import yaml

import maskboard
from maskboard.app.kit.errors import InvalidInput
from maskboard.app.organizing.settings.apply import apply_file
from tests.support.forms import send
from tests.support.samples import PHASE

TRACK = "/challenges/davis/tracks/main"
OPTIONS = {"scored_frames": "all", "objects": "any-frame"}


def test_a_file_imports_the_truth_again_and_the_server_scores_by_the_options(site):
    site.apply(decimals="full")
    site.apply(decimals="full", track=OPTIONS)
    team, results, truth = site.user("team"), site.samples.results(), site.samples.truth()
    assert team.get(f"{PHASE}/manifest")["options"] == OPTIONS
    usual, chosen = (
        maskboard.score(results, truth, protocol="semi-supervised", **options).global_scores
        for options in ({}, OPTIONS)
    )
    assert team.submit(results)["scores"]["global"] == chosen != usual

    refused = site.organizer().api.patch(f"{TRACK}/settings", json={"scored_frames": "inner"})
    assert refused.status_code == 409 and "has submissions" in refused.json()["fields"]["scored_frames"]
    assert team.get(f"{PHASE}/manifest")["options"] == OPTIONS


def test_the_form_drops_the_truth_and_says_so(site):
    site.apply()
    organizer = site.organizer()
    asked = organizer.post_form(f"{TRACK}/settings", scored_frames="all")
    assert "Upload the truth again for: Dev." in send(organizer, asked, "Go ahead").text
    assert organizer.get(PHASE)["state"] == "preparing"
    (event,) = organizer.get("/challenges/davis/audit", action="phase.truth_dropped")["items"]
    assert event["details"]["changed"] == "scored_frames"

    organizer.post_form(f"{PHASE}/truth", files={"file": ("truth.zip", site.samples.truth().read_bytes())})
    assert organizer.get(f"{PHASE}/manifest")["options"] == {"scored_frames": "all"}


def test_an_exported_digest_does_not_bring_a_truth_of_other_options(site, tmp_path):
    site.apply()
    organizer = site.organizer()
    document = yaml.safe_load(organizer.api.get("/challenges/davis/file").text)
    document["tracks"][0]["scored_frames"] = "all"
    (file := tmp_path / "edited.yaml").write_text(yaml.safe_dump(document))

    with site.db() as db, pytest.raises(InvalidInput, match="protocol and options"):
        apply_file(db, file)
    outcome = organizer.api.post(
        "/challenges/davis/file?confirm=true", files={"file": ("c.yaml", file.read_bytes())}
    )
    assert outcome.json()["needs_truth"] == ["davis/main/dev"]


def test_an_import_warns_by_this_servers_limits(make_site):
    site = make_site(max_entries=5)
    site.apply()
    warnings = site.organizer().get(f"{PHASE}/truth")["current"]["warnings"]
    assert "too_many_frames" in [warning["code"] for warning in warnings]
