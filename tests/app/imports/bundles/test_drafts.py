"""A bundle that is sent to a server."""

import pytest

from tests.support.bundles import CODABENCH, CODALAB, bundle_files, convert
from tests.support.clips import files_of, true_clips, write_zip
from tests.support.truths import send_truth


def bundle(folder, settings=CODALAB):
    truth = write_zip(folder / "truth.zip", files_of(true_clips())).read_bytes()
    return write_zip(folder / "bundle.zip", bundle_files(settings, truth))


def test_the_browser_makes_a_draft_and_shows_the_commands_report(site, tmp_path):
    admin, sent = site.user("root", is_admin=True), bundle(tmp_path, CODALAB + "'<b>key</b>': 1")
    files = {"file": sent.read_bytes()}
    page = admin.post_form("/challenge-bundles", files=files, protocol="semi-supervised", slug="")
    assert (page.status_code, page.url.path) == (200, "/challenges/moving-boxes/conversion")
    assert "&lt;b&gt;key" in page.text and "Organizers approve each team." in page.text
    assert site.anonymous.api.get("/challenges/moving-boxes").status_code == 404
    assert "Follow <strong>every</strong> box." in admin.browser.get("/challenges/moving-boxes").text
    assert admin.browser.get("/challenges/moving-boxes/images/logo.png").status_code == 200

    answer = admin.api.post(
        "/challenge-bundles", files=files, data={"protocol": "semi-supervised", "slug": "b"}
    )
    assert (answer.status_code, answer.json()["needs_truth"]) == (201, [])
    printed = convert(sent, tmp_path / "out", "--slug", "b").said.splitlines()
    lines = [line for section in answer.json()["report"].values() for line in section]
    assert lines == [line.removeprefix("  - ") for line in printed if line.startswith("  - ")]


@pytest.mark.parametrize(
    ("dev_rules", "final_rules", "freer", "guarded"),
    [
        ("max_submissions: 9", "max_submissions: 3", "dev", "final"),
        ("max_submissions: 3", "max_submissions: 9", "final", "dev"),
        ("max_submissions: 9, max_submissions_per_day: 1", "max_submissions: 3", "dev", "final"),
    ],
)
def test_a_truth_that_another_phase_would_give_away_is_left_out(
    site, tmp_path, dev_rules, final_rules, freer, guarded
):
    settings = CODALAB.replace("Dev,", f"Dev, {dev_rules},").replace("Final,", f"Final, {final_rules},")
    admin, files = site.user("root", is_admin=True), {"file": bundle(tmp_path, settings).read_bytes()}
    answer = admin.api.post("/challenge-bundles", files=files, data={"protocol": "mose"}).json()
    assert answer["needs_truth"] == [f"moving-boxes/mose/{guarded}"]
    assert any("mose/dev and mose/final have the same" in line for line in answer["report"]["assumed"])
    left_out = answer["report"]["no_counterpart"][-1]
    assert left_out.startswith(f"The truth of mose/{guarded}.")
    assert f"settings of moving-boxes/mose/{freer} (allow_shared_truth)" in left_out
    events = admin.get("/challenges/moving-boxes/audit", action="phase.truth_set")["items"]
    assert [event["subject"] for event in events] == [f"moving-boxes/mose/{freer}"]

    page = admin.post_form("/challenge-bundles", files=files, protocol="mose", slug="b")
    assert page.url.path == "/challenges/b/conversion" and f"The truth of mose/{guarded}." in page.text

    phases, truth = "/challenges/b/tracks/mose/phases", (tmp_path / "truth.zip").read_bytes()
    assert send_truth(admin, truth, f"{phases}/{guarded}").json()["code"] == "truth_shared"
    for phase in (freer, guarded):
        admin.api.patch(f"{phases}/{phase}/settings", json={"allow_shared_truth": True}).raise_for_status()
    send_truth(admin, truth, f"{phases}/{guarded}").raise_for_status()


def test_reference_data_that_is_no_truth_still_gives_a_draft(site, tmp_path):
    admin = site.user("root", is_admin=True)
    files = {"file": write_zip(tmp_path / "bundle.zip", bundle_files(CODABENCH)).read_bytes()}
    answer = admin.api.post("/challenge-bundles", files=files, data={"protocol": "mose"}).json()
    assert answer["needs_truth"] == ["moving-boxes/mose/dev"]
    assert "not a zip" in answer["report"]["no_counterpart"][-1]
    again = admin.api.post("/challenge-bundles", files=files, data={"protocol": "mose"})
    assert again.status_code == 409
    refused = admin.api.post("/challenge-bundles", files={"file": b"words"}, data={"protocol": "mose"})
    assert (refused.status_code, refused.json()["code"]) == (422, "unusable_bundle")
    assert not list(site.settings.scratch_dir.iterdir())
