"""What a page says to someone who slips up, or comes at the wrong time."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.browser import log_in
from tests.support.samples import PHASE
from tests.support.site import PASSWORD

CHALLENGE = "/challenges/davis"


def test_a_refusal_names_no_key_and_no_path(site):
    site.apply(registration="approval")
    dates = {"opens_at": "2030-05-03T00:00", "closes_at": "2030-05-02T00:00"}
    refused = site.organizer().post_form(f"{PHASE}/settings", **dates)
    assert 'role="alert">The phase must close after it opens.<' in refused.text
    notice = re.search(r'class="notice warn">(.*?)<', site.user("team-a").browser.get(PHASE).text)[1]
    assert "Your team" in notice
    assert CHALLENGE not in notice


def test_the_address_of_a_button_leads_back(site):
    site.apply()
    page = site.organizer().browser.get(f"{CHALLENGE}/publish")
    assert page.status_code == 405
    assert "no page of its own" in page.text
    assert f'href="{CHALLENGE}">Back to the challenge' in page.text


def test_a_phase_says_that_its_challenge_is_a_draft(site):
    site.apply()
    organizer = site.organizer()
    assert ">draft<" not in organizer.browser.get(PHASE).text
    organizer.post_form(f"{CHALLENGE}/unpublish")
    assert ">draft<" in organizer.browser.get(PHASE).text


def test_an_archived_challenge_counts_down_to_nothing(site):
    site.apply(closes_at="2099-01-01T00:00:00Z")
    visitor = site.anonymous.browser
    assert "Submit<" in visitor.get(CHALLENGE).text
    site.organizer().post_form(f"{CHALLENGE}/archive")
    assert "Submit<" not in visitor.get(CHALLENGE).text
    for path in ("/", CHALLENGE, f"{PHASE}/leaderboard"):
        page = visitor.get(path).text
        assert "Closed <time" in page
        assert "2099-01-01" not in page
    assert "data-countdown" not in site.user("team-a").browser.get(f"{CHALLENGE}/team").text


@pytest.mark.slow
def test_an_upload_after_the_login_lapsed_leads_to_the_login_and_back(deployment, browser, samples, tmp_path):
    deployment.run("user", "create", "team-a", "--password-stdin", stdin=PASSWORD)
    deployment.run("challenge", "apply", str(samples.challenge_file(tmp_path / "challenge.yaml")))
    deployment.serve("--no-worker")
    page = browser.new_page(base_url=deployment.url)
    page.set_default_timeout(60_000)

    def log_in_to_the_form():
        log_in(page, "team-a")
        expect(page.get_by_role("button", name="Upload and score")).to_be_visible()

    page.goto(f"/login?next={PHASE}")
    log_in_to_the_form()
    page.context.clear_cookies()
    page.set_input_files("[name=file]", samples.results())
    page.get_by_role("button", name="Upload and score").click()
    page.get_by_role("link", name="Log in again").click()
    log_in_to_the_form()


@pytest.mark.parametrize(("path", "status"), [("/no/such/page", 404), ("/account/tokens", 405)])
def test_an_address_without_a_page_still_knows_who_is_logged_in(site, path, status):
    page = site.user("team-a").browser.get(path)
    assert page.status_code == status
    assert "<bdi>team-a</bdi>" in page.text
    assert "log in" not in page.text.lower()
    stranger = site.anonymous.browser.get(path, headers={"Authorization": "Bearer revoked"})
    assert stranger.status_code == status
    assert "Log in" in stranger.text


@pytest.mark.slow
def test_reloading_a_secret_that_is_shown_once_makes_no_second(deployment, browser):
    deployment.run("user", "create", "admin-a", "--admin", "--password-stdin", stdin=PASSWORD)
    deployment.serve("--no-worker")
    page = browser.new_page(base_url=deployment.url)
    page.set_default_timeout(60_000)
    page.goto("/login?next=/account")
    log_in(page, "admin-a")
    page.fill("[name=label]", "cluster")

    def make_and_reload(button, secret):
        page.get_by_role("button", name=button).click()
        expect(page.locator(secret)).to_be_visible()
        page.wait_for_load_state()
        reloaded = page.reload()
        assert (reloaded.request.method, reloaded.status) == ("GET", 200)
        assert page.locator(secret).count() == 0

    make_and_reload("Create token", "#new-token")
    assert page.locator("li", has_text="cluster").count() == 1
    page.goto("/admin/users/1")
    make_and_reload("Issue a reset link", "#reset-link")
