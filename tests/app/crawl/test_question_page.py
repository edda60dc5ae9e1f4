"""The question page in a browser: both ways back, a double click, and two tabs."""

import pytest
from playwright.sync_api import expect

from tests.support.pages import page_of, serve
from tests.support.samples import PHASE

pytestmark = pytest.mark.slow
CAP = "Attempts a team, in total"


def press(page, button):
    page.get_by_role("button", name=button, exact=True).click()


def ask_to_allow(page, attempts):
    page.get_by_label(CAP).fill(attempts)
    press(page, "Save")
    expect(page.get_by_text(f"would have {attempts} attempts")).to_be_visible()


def test_only_a_yes_to_the_present_settings_changes_them(site, deployment, browser):
    site.apply(max_submissions=1)
    organizer = site.organizer()
    page = page_of(browser, serve(site, deployment), organizer)
    old_tab = page.context.new_page()
    for tab, attempts in ((old_tab, "9"), (page, "7")):
        tab.goto(f"{PHASE}/settings")
        ask_to_allow(tab, attempts)

    page.go_back()
    ask_to_allow(page, "5")
    press(page, "Go back")
    expect(page.get_by_label(CAP)).to_have_value("5")
    assert organizer.get(PHASE)["max_submissions"] == 1

    press(page, "Save")
    page.get_by_role("button", name="Go ahead").dblclick()
    expect(page.get_by_text("Saved.")).to_be_visible()
    press(old_tab, "Go ahead")
    expect(old_tab.get_by_text("This was changed after you opened the page")).to_be_visible()
    assert organizer.get(PHASE)["max_submissions"] == 5
