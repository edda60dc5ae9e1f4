"""What is typed while an upload's bar runs, in Chromium."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.browser import log_in
from tests.support.pages import page_of, serve
from tests.support.paperwork import QUESTIONS
from tests.support.samples import PHASE

pytestmark = pytest.mark.slow


def hold(page, address):
    """Keep the next such request on its way. The function that is returned waits for it, and gives it."""
    held = []
    page.route(re.compile(address), lambda route: held.append(route), times=1)

    def wait():
        while not held:
            page.wait_for_timeout(20)
        return held[0]

    return wait


def test_text_counts_until_the_form_is_sent_and_then_none_can_be_typed(site, deployment, browser, tmp_path):
    site.apply(questions=QUESTIONS)
    team = site.user("team-a")
    page = page_of(browser, serve(site, deployment), team, viewport={"width": 390, "height": 800})
    page.goto(PHASE)
    part, form = hold(page, r"/uploads/\w+"), hold(page, r"\?form_key=")
    page.set_input_files("[name=file]", site.samples.results())
    page.get_by_role("button", name="Upload and score").click()

    on_its_way = part()
    page.get_by_label("Method name").fill("Typed meanwhile")
    page.get_by_label("Which backbone?").select_option("ViT")
    may_choose_another_file = page.locator("[name=file]").is_enabled()
    on_its_way.continue_()
    on_its_way = form()
    may_type = page.get_by_label("Description").is_editable()
    page.screenshot(path=tmp_path / "sending.png", full_page=True)
    on_its_way.continue_()

    expect(page).to_have_url(re.compile(r"/submissions/\w+$"))
    [sent] = team.get(f"{PHASE}/submissions")["items"]
    assert (sent["method"], sent["answers"]) == ("Typed meanwhile", {"backbone": "ViT"})
    assert (may_choose_another_file, may_type) == (False, False)

    page.goto(PHASE)
    part = hold(page, r"/uploads/\w+")
    page.set_input_files("[name=file]", site.samples.results(seed=1))
    page.get_by_role("button", name="Upload and score").click()
    on_its_way = part()
    page.context.clear_cookies()
    on_its_way.continue_()
    page.get_by_role("link", name="Log in again").wait_for()
    page.get_by_label("Which backbone?").select_option("ResNet")
    page.get_by_role("link", name="Log in again").click()
    log_in(page, "team-a")
    expect(page.get_by_label("Which backbone?")).to_have_value("ResNet")


def test_an_upload_that_ends_asks_before_it_drops_another_forms_text(site, deployment, browser):
    site.apply()
    page = page_of(browser, serve(site, deployment), site.user("admin", is_admin=True))
    asked = []
    page.on("dialog", lambda dialog: (asked.append(dialog.message), dialog.dismiss()))
    page.goto("/new-challenge")
    form = hold(page, r"/challenge-files\?")
    upload = page.locator("form[action*='/challenge-files']")
    file = site.organizer().api.get("/challenges/davis/file").content
    upload.get_by_label("Another short name").fill("copy")
    upload.locator("[name=file]").set_input_files({"name": "c.yaml", "mimeType": "text/yaml", "buffer": file})
    upload.get_by_role("button", name="Import as a draft").click()
    on_its_way = form()
    assert not upload.get_by_label("Another short name").is_editable()
    page.get_by_label("Title").fill("Typed meanwhile")
    on_its_way.continue_()

    expect(upload.get_by_role("link", name="Go on")).to_be_visible()
    assert ["not saved" in message for message in asked] == [True]
    expect(page.get_by_label("Title")).to_have_value("Typed meanwhile")
