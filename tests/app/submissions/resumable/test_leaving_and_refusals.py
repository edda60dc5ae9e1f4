"""An upload that is left or refused, in Chromium."""

import re

import pytest
from playwright.sync_api import expect

from tests.app.submissions.resumable.test_typing_meanwhile import hold
from tests.support.browser import log_in, serious_violations
from tests.support.pages import page_of, serve
from tests.support.paperwork import QUESTIONS
from tests.support.samples import PHASE

pytestmark = pytest.mark.slow
OFFER = "Choose the same file"


def upload(page, file):
    form = page.locator("form:has([data-resume-at])")
    form.locator("[name=file]").set_input_files(file)
    form.get_by_role("button", name="Upload and").click()


def open_and_list(page, path):
    with page.expect_response(re.compile(r"/uploads$")) as listing:
        page.goto(path)
    listing.value.finished()
    page.evaluate("new Promise(requestAnimationFrame)")


def test_a_left_upload_warns_and_its_fields_return(site, deployment, browser, tmp_path):
    site.apply(questions=QUESTIONS, max_submissions=1)
    team, url = site.user("team-a"), serve(site, deployment)
    page, asked = page_of(browser, url, team, viewport={"width": 390, "height": 800}), []
    page.on("dialog", lambda dialog: (asked.append(dialog.type), dialog.accept()))
    page.goto(PHASE)
    page.get_by_label("Method name").fill("Mine")
    page.get_by_label("Which backbone?").select_option("ViT")

    def expect_the_fields():
        expect(page.get_by_label("Method name")).to_have_value("Mine")
        expect(page.get_by_label("Which backbone?")).to_have_value("ViT")

    part, invalid = hold(page, r"/uploads/\w+"), site.samples.invalid()
    upload(page, invalid)
    part()
    page.get_by_role("link", name="Privacy").click()
    expect(page.get_by_role("link", name="Go back to the upload")).to_be_visible()
    page.screenshot(path=tmp_path / "left.png")
    assert (asked, serious_violations(page)) == (["beforeunload"], [])
    page.get_by_role("link", name="Go back to the upload").click()
    expect(page.get_by_text(OFFER)).to_contain_text("0 KiB of the")
    expect_the_fields()

    page.context.clear_cookies()
    upload(page, invalid)
    page.get_by_role("link", name="Log in again").click()
    log_in(page, "team-a")
    expect_the_fields()

    upload(page, invalid)
    expect(page).to_have_url(re.compile(r"/submissions/\w+$"))
    site.work()
    page.get_by_role("link", name="Upload again").click()
    expect_the_fields()
    open_and_list(page, PHASE)
    expect(page.get_by_label("Method name")).to_have_value("")
    expect(page.get_by_text("You left a page")).to_have_count(0)

    form = hold(page, r"\?form_key=")
    upload(page, site.samples.results())
    on_its_way = form()
    team.upload(site.samples.results(seed=1)).raise_for_status()  # takes the last attempt
    on_its_way.continue_()
    expect(page.get_by_role("alert")).to_contain_text("used 1 of its 1 attempt")
    expect(page.locator(".attempts")).to_contain_text("0 attempts left", timeout=5000)
    page.screenshot(path=tmp_path / "refused.png", full_page=True)
    assert (page.get_by_text(OFFER).count(), asked) == (0, ["beforeunload"])


def test_a_refused_truth_is_not_offered_and_a_cut_one_only_on_its_form(site, deployment, browser):
    site.apply()
    organizer = site.organizer()
    page, baselines = page_of(browser, serve(site, deployment), organizer), "/challenges/davis/baselines"
    page.goto(f"{PHASE}/truth")
    upload(page, {"name": "words.zip", "mimeType": "application/zip", "buffer": b"words"})
    expect(page.locator("[data-fault]:visible")).to_contain_text("zip")
    with page.expect_response(re.compile(r"/uploads$")):
        page.reload()
    expect(page.get_by_text(OFFER)).to_have_count(0)

    part = hold(page, r"/uploads/\w+")
    upload(page, site.samples.truth(scene=2))
    part()
    open_and_list(page, baselines)
    expect(page.get_by_text(OFFER)).to_have_count(0)
    page.get_by_role("link", name="Go back to the upload").click()
    expect(page.get_by_text(OFFER)).to_have_count(1)
    assert [one["offset"] for one in organizer.get(f"{PHASE}/uploads")["items"]] == [0]
