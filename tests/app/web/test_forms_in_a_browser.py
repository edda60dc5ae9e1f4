"""What forms.js adds, and the ways round a lapsed log-in, in Chromium."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.browser import log_in, serious_violations
from tests.support.pages import page_of, serve
from tests.support.samples import PHASE

pytestmark = pytest.mark.slow
SETTINGS = "/challenges/davis/settings"


def test_no_form_loses_its_text(site, deployment, browser, tmp_path):
    site.apply(max_submissions=1)
    site.organizer()
    deployment.serve("--no-worker", data_dir=site.settings.data_dir, database_url=site.settings.database_url)
    page = browser.new_page(base_url=deployment.url, viewport={"width": 390, "height": 800})
    asked = []
    page.on("dialog", lambda dialog: (asked.append(dialog.message), dialog.dismiss()))

    def press(name):
        page.get_by_role("button", name=name, exact=True).click()

    page.goto(SETTINGS)
    log_in(page, "organizer")
    page.get_by_label("Rules").fill("No test labels.")
    page.wait_for_load_state()
    press("Unpublish")
    assert ["not saved" in message for message in asked] == [True]

    page.context.clear_cookies()
    press("Save")
    log_in(page, "organizer")
    page.get_by_role("button", name="Send it again").dblclick()
    expect(page.get_by_label("Rules")).to_have_value("No test labels.")

    page.set_input_files("[name=file]", site.samples.challenge_file(tmp_path / "c.yaml", scores="own"))
    press("Preview the changes")
    expect(page.get_by_text("board goes from public to hidden")).to_be_visible()
    page.screenshot(path=tmp_path / "preview.png", full_page=True)
    assert serious_violations(page) == []
    press("Go back")
    expect(page.get_by_role("alert")).to_have_text("Nothing was changed.")

    page.goto(PHASE)
    page.get_by_label("Method name").fill("Typed once")
    page.set_input_files("[name=file]", site.samples.results())
    page.context.clear_cookies()
    press("Upload and score")
    page.get_by_role("link", name="Log in again").click()
    log_in(page, "organizer")
    expect(page.get_by_label("Method name")).to_have_value("Typed once")


def test_a_lost_answer_costs_nothing_and_a_redraw_keeps_the_focus(site, deployment, browser):
    site.apply(max_submissions=1, ranking="chosen")
    team, organizer, url = site.user("team-a"), site.organizer(), serve(site, deployment)

    def upload_and_lose_the_answer(person, path, field):
        page = page_of(browser, url, person)
        page.route(re.compile(r"\?form_key="), lambda route: (route.fetch(), route.abort()), times=1)
        page.goto(path)
        page.get_by_label(field).first.fill("Once")
        page.set_input_files("[name=file]", site.samples.results())
        page.get_by_role("button", name="Upload and score").click()
        expect(page).to_have_url(re.compile(r"/submissions/\w+$"))
        return page

    page = upload_and_lose_the_answer(team, PHASE, "Method name")
    dashboard = upload_and_lose_the_answer(organizer, "/challenges/davis/baselines", "Name")
    assert len(organizer.get(f"{PHASE}/submissions")["items"]) == 2

    site.work()
    asked = []
    page.on("dialog", lambda dialog: (asked.append(dialog.message), dialog.dismiss()))
    page.get_by_label("Description").fill("Not saved yet")  # in a form that the redraw brought
    page.get_by_role("button", name="Choose as our entry").click()
    assert ["not saved" in message for message in asked] == [True]
    expect(page.get_by_label("Description")).to_have_value("Not saved yet")

    dashboard.goto("/challenges/davis/dashboard")  # which flags the two, for having one file
    button = dashboard.get_by_role("button", name="Mark as dealt with")
    button.focus()
    site.user("team-b").upload(site.samples.results(seed=1))
    expect(dashboard.locator(".stat-value").first).to_have_text("1")
    expect(button).to_be_focused()
