"""From signing up to leaving, in Chromium, from a real server."""

import re

import pytest
from playwright.sync_api import expect
from sqlalchemy import select

from maskboard.app.accounts.models import Mail
from tests.app.privacy.searching import in_database
from tests.support.browser import serious_violations
from tests.support.pages import page_of
from tests.support.samples import PHASE
from tests.support.site import PASSWORD

pytestmark = pytest.mark.slow
C = "/challenges/davis"
AFFILIATION = "Marrowby Polytechnic, Department of " + "Verylongword" * 5


def check(page):
    assert serious_violations(page) == []
    assert not page.evaluate("document.documentElement.scrollWidth > innerWidth")


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def test_a_person_joins_is_approved_is_named_on_the_board_and_leaves(site, deployment, browser):
    site.apply(challenge={"registration": "approval"})
    organizer = site.organizer()
    site.user("early").api.post(f"{C}/team", json={"name": "Early birds"})
    organizer.api.patch(f"{C}/settings", json={"require_verified_email": True})
    shared = {"data_dir": site.settings.data_dir, "database_url": site.settings.database_url}
    # With no worker, mail stays in the outbox.
    deployment.serve("--no-worker", smtp_url="smtp://mail.invalid", public_url=deployment.url, **shared)
    page = browser.new_context(base_url=deployment.url, viewport={"width": 390, "height": 800}).new_page()

    page.goto(f"/signup?next={C}/team")
    typed = {
        "User name": "zquill",
        "Password": PASSWORD,
        "Full name": "Zoë Quill",
        "Affiliation": AFFILIATION,
    }
    for label, text in typed.items():
        page.get_by_label(label).fill(text)
    press(page, "Sign up")
    expect(page.get_by_text("For you, that is: zquill · Zoë Quill")).to_be_visible()
    check(page)
    page.get_by_role("link", name="Verify yours").click()
    page.get_by_label("Address").fill("z@marrowby.example")
    page.locator("#mail-password").fill(PASSWORD)
    press(page, "Save")
    expect(page.get_by_text("not verified")).to_be_visible()
    check(page)
    with site.db() as db:
        page.goto(re.search(r"/verify/\w+", db.scalar(select(Mail.body)))[0])
    check(page)
    press(page, "Verify")
    expect(page.get_by_text("Your address is verified")).to_be_visible()
    page.goto(f"{C}/team")
    page.get_by_label("Team name").fill("Quill Lab")
    press(page, "Create team and ask for approval")
    page.get_by_label("Show our members' names").check()
    page.get_by_label("Show our affiliations").check()
    press(page, "Save the choice")
    expect(page.get_by_text("now show what you chose")).to_be_visible()

    desk = page_of(browser, deployment.url, organizer)
    desk.goto(f"{C}/teams")
    press(desk, "Tick those that wait")
    check(desk)
    desk.get_by_role("button", name="Approve the ticked").dblclick()
    expect(desk.get_by_text("Approved 2 teams for the challenge")).to_be_visible()

    page.goto(PHASE)
    page.locator("input[type=file]").set_input_files(site.samples.results())
    press(page, "Upload and score")
    page.wait_for_url("**/submissions/*")
    site.work()
    page.goto(f"{PHASE}/leaderboard")
    expect(page.get_by_role("row", name="Quill Lab")).to_contain_text("Zoë Quill")
    check(page)

    page.goto("/account")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download your data").click()
    assert AFFILIATION in download.value.path().read_text(encoding="utf-8")
    page.get_by_role("link", name="Delete your account").click()
    expect(page.get_by_text("Quill Lab")).to_be_visible()
    check(page)
    page.get_by_label("Your password").fill(PASSWORD)
    page.get_by_role("button", name="Delete my account").dblclick()
    expect(page.get_by_text("Your account is deleted")).to_be_visible()
    desk.goto(f"{PHASE}/leaderboard")
    expect(desk.get_by_role("row", name="Team 2")).to_be_visible()
    assert in_database(site, "quill", "marrowby", "127.0.0.1") == set()
