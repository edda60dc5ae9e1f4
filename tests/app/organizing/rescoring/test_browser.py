import pytest
from playwright.sync_api import expect

from tests.support.browser import log_in, serious_violations
from tests.support.site import PASSWORD
from tests.support.truths import corrected

DEV = "/challenges/davis/tracks/semi-supervised/phases/test-dev"


@pytest.mark.slow
def test_an_organizer_uploads_a_truth_then_fixes_it(deployment, browser, samples, tmp_path):
    deployment.run("user", "create", "organizer", "--admin", "--password-stdin", stdin=PASSWORD)
    tokens = deployment.tokens("team-a", "team-b")
    deployment.serve("--no-worker")
    worker = deployment.worker()
    page = browser.new_page(base_url=deployment.url, timezone_id="Asia/Tokyo")
    page.set_default_timeout(60_000)
    page.on("dialog", lambda dialog: dialog.accept())

    def press(name):
        page.get_by_role("button", name=name, exact=True).click()

    def arrive(text):
        expect(page.get_by_text(text)).to_be_visible(timeout=60_000)
        assert serious_violations(page) == []

    page.goto("/new-challenge")
    log_in(page, "organizer")
    arrive("From a template")
    page.get_by_label("Title").fill("Synthetic DAVIS")
    page.get_by_label("Short name", exact=True).fill("davis")
    press("Create draft")
    press("Publish")
    arrive("Everyone can see it now")

    page.get_by_role("link", name="Upload the truth of Semi-supervised / Test-Dev").click()
    page.locator("[accept^='.zip']").set_input_files(samples.truth())
    press("Upload and check")
    arrive("needs ImageSets/2017/test-dev.txt")
    page.get_by_label("Set", exact=True).fill("val")
    press("Upload and check")
    arrive("4 sequences, 24 frames")

    page.goto(f"{DEV}/settings")
    page.get_by_label("Closes (UTC)").fill("2099-05-17T23:59")
    press("Save")
    arrive("Saved.")
    assert deployment.api().get(DEV).json()["closes_at"] == "2099-05-17T23:59:00Z"

    for token, results in zip(tokens, (samples.results(0.95), samples.results(0.5, 7)), strict=True):
        api = deployment.api(token)
        sent = api.post(f"{DEV}/submissions", files={"file": results.read_bytes()}).json()
        assert api.get(f"/submissions/{sent['id']}?wait=60").json()["status"] == "finished"
    worker.terminate()
    worker.wait()

    (tmp_path / "fixed.zip").write_bytes(corrected(samples))
    page.goto(f"{DEV}/truth")
    page.locator("[accept^='.zip']").set_input_files(tmp_path / "fixed.zip")
    press("Upload and rescore")
    arrive("0 of 2 submissions done")
    deployment.worker()
    arrive("The board after the switch")  # with no reload
    expect(page.get_by_role("row", name="team-b up 1")).to_be_visible()
    page.get_by_role("link", name="1.000").click()
    arrive("the one that counts")
    page.get_by_role("link", name="Back to the rescore").click()
    press("Switch to the new truth")
    expect(page.get_by_text("Switched.")).to_be_visible()
    assert deployment.api().get(f"{DEV}/leaderboard").json()["entries"][0]["team"] == "team-b"
