"""The upload form, in a real browser."""

import pytest
from playwright.sync_api import expect

from tests.support.samples import PHASE
from tests.support.site import PASSWORD

pytestmark = pytest.mark.slow
DROP = """(zone, bytes) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([new Uint8Array(bytes)], "dropped.zip"));
    zone.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
}"""


def sign_up(deployment, samples, context, **settings):
    deployment.run(
        "challenge", "apply", samples.challenge_file(deployment.folder / "c.yaml", max_submissions=5)
    )
    deployment.serve("--no-worker", **settings)
    page = context.new_page()
    page.goto(deployment.url + PHASE)
    page.get_by_role("main").get_by_role("link", name="sign up").click()
    page.get_by_label("User name").fill("team-a")
    page.get_by_label("Password").fill(PASSWORD)
    page.keyboard.press("Enter")
    expect(page.locator(".attempts")).to_contain_text("5 attempts left")
    return page


def test_a_dropped_zip_goes_from_queued_to_its_scores_without_a_reload(
    deployment, samples, browser, tmp_path
):
    with browser.new_context(timezone_id="Asia/Tokyo") as context:
        page = sign_up(deployment, samples, context, max_upload_bytes=10**6)
        faults = []
        page.on("pageerror", faults.append)
        (tmp_path / "big.zip").write_bytes(bytes(2 * 10**6))
        page.locator("input[type=file]").set_input_files(tmp_path / "big.zip")
        page.get_by_role("button", name="Upload and score").click()
        expect(page.get_by_role("alert")).to_contain_text("the limit is 1.0 MiB")

        page.locator(".dropzone").evaluate(DROP, list(samples.results().read_bytes()))
        page.get_by_role("button", name="Upload and score").click()
        expect(page.locator("#live")).to_contain_text("Number 1 in the queue")
        expect(page.locator("#live time").first).to_contain_text("your time")
        page.evaluate("window.neverReloaded = true")
        deployment.worker()
        expect(page.locator("#live")).to_have_attribute("data-status", "finished")
        expect(page.locator(".stat-value").first).to_contain_text("0.")
        assert page.evaluate("window.neverReloaded")

        page.goto(deployment.url + PHASE)
        page.locator("input[type=file]").set_input_files(samples.invalid())
        page.get_by_role("button", name="Upload and score").click()
        expect(page.locator(".problems")).to_contain_text("00002")
        page.get_by_role("link", name="Upload again").click()
        expect(page.locator(".attempts")).to_contain_text("4 attempts left")
        assert faults == []


def test_it_works_without_javascript(deployment, samples, browser):
    with browser.new_context(java_script_enabled=False) as context:
        page = sign_up(deployment, samples, context)
        deployment.worker()
        page.locator("input[type=file]").set_input_files(samples.results())
        page.get_by_role("button", name="Upload and score").click()
        expect(page.locator("#live")).to_have_attribute("data-status", "finished")
