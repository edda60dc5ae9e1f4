"""The header tells the truth about the log-in, and Log out works from any tab."""

import pytest
from playwright.sync_api import expect

from tests.support.browser import log_in
from tests.support.pages import page_of, serve, words


@pytest.mark.slow
def test_log_out_in_an_old_tab_ends_the_newer_session(site, deployment, browser):
    old_tab = page_of(browser, serve(site, deployment), site.user("team-a"))
    old_tab.goto("/")
    new_tab = old_tab.context.new_page()
    new_tab.goto("/login")
    log_in(new_tab, "team-a")
    new_tab.wait_for_url("/")
    [session] = [one for one in old_tab.context.cookies() if one["name"] == "maskboard_session"]

    old_tab.get_by_role("button", name="Log out").click()

    expect(old_tab.get_by_role("link", name="Log in")).to_be_visible()
    old_tab.context.add_cookies([session])
    assert new_tab.goto("/api/v1/account").status == 401
    expect(old_tab.get_by_role("status")).to_have_text("You are logged out.")


@pytest.mark.parametrize(
    "headers", [{}, {"Sec-Fetch-Site": "cross-site"}, {"Origin": "http://elsewhere.example"}]
)
@pytest.mark.parametrize("path", ["/logout", "/account/tokens"])
def test_a_refused_form_leaves_the_user_logged_in_and_shows_it(site, path, headers):
    person = site.user("team-a")
    refusal = person.browser.post(path, data={"csrf_token": "outdated"}, headers=headers)
    assert (refusal.status_code, "team-a Log out" in words(refusal)) == (403, True)
    assert person.browser.get("/api/v1/account").status_code == 200


def test_a_page_that_cannot_know_the_user_does_not_claim_a_log_out(site):
    refusal = site.user("team-a").browser.get("/?q=%00")
    assert (refusal.status_code, "Log in" in words(refusal)) == (422, False)
