"""Confirming a form and an upload in Chromium, at a phone's width."""

import pytest
from playwright.sync_api import expect

from tests.support.browser import log_in, serious_violations
from tests.support.samples import PHASE
from tests.support.truths import corrected

pytestmark = pytest.mark.slow


def test_a_form_and_an_upload_ask_first(site, deployment, browser, tmp_path):
    site.apply(scores="hidden", truth={"public": True})
    organizer = site.organizer()
    deployment.serve("--no-worker", data_dir=site.settings.data_dir, database_url=site.settings.database_url)
    page = browser.new_page(base_url=deployment.url, viewport={"width": 390, "height": 800})

    def press(name):
        page.get_by_role("button", name=name, exact=True).click()

    page.goto(f"{PHASE}/settings")
    log_in(page, "organizer")
    press("Reveal now")
    expect(page.get_by_text("would be public at once")).to_be_visible()
    assert serious_violations(page) == []
    page.screenshot(path=tmp_path / "question.png")
    page.get_by_role("button", name="Go ahead").dblclick()
    expect(page.get_by_text("Revealed.")).to_be_visible()

    before = organizer.get(f"{PHASE}/truth")
    (tmp_path / "new.zip").write_bytes(corrected(site.samples))
    page.goto(f"{PHASE}/truth")
    page.locator("[accept^='.zip']").set_input_files(tmp_path / "new.zip")
    press("Upload and check")
    expect(page.get_by_text("would count as public")).to_be_visible()
    assert organizer.get(f"{PHASE}/truth") == before
    page.get_by_role("button", name="Go ahead").scroll_into_view_if_needed()
    page.screenshot(path=tmp_path / "upload.png")
    press("Go ahead")
    expect(page.get_by_text("The truth passed its check")).to_be_visible()
    assert organizer.get(f"{PHASE}/truth") != before
