"""A page says what holds for the team that reads it, and what holds now."""

from datetime import timedelta

import pytest
from playwright.sync_api import expect

from maskboard.app.kit.database import utcnow
from tests.support.interactive import INTERACTIVE, Player
from tests.support.pages import page_of, serve, words
from tests.support.planted import member, plant
from tests.support.samples import PHASE

DAVIS = "/challenges/davis"


def test_a_team_with_a_later_deadline_is_told_that_the_phase_is_open(site):
    site.apply(closes_at=utcnow() - timedelta(days=1))
    late, other = site.user("late"), member(site, "other")
    grant = {"closes_at": (utcnow() + timedelta(days=1)).isoformat()}
    site.organizer().api.put(f"{PHASE}/teams/{site.team('Late', late)}/grant", json=grant).raise_for_status()
    for path in ("/", DAVIS, PHASE, f"{PHASE}/leaderboard", f"{PHASE}/submissions"):
        page = words(late.browser.get(path))
        assert "Dev open" in page and "Closes for your team" in page and "losed" not in page, path
        assert "Dev closed" in words(other.browser.get(path)), path


def test_the_daily_limit_is_said_to_renew_only_if_that_gives_an_attempt(site):
    site.apply(max_submissions=2, max_per_day=1)
    team = site.user("team-a")
    team.upload()
    paths = (PHASE, f"{PHASE}/submissions", f"{DAVIS}/team")
    assert all("daily limit renews" in words(team.browser.get(path)) for path in paths)
    for spent in ({"max_submissions": 1}, {"closes_at": utcnow().replace(hour=23, minute=59, second=59)}):
        site.apply(max_per_day=1, **spent)
        assert not any("daily limit renews" in words(team.browser.get(path)) for path in paths), spent
    site.apply(max_submissions=1, max_per_day=1)
    assert team.get(f"{PHASE}/quota")["resets_at"] is None


def test_a_team_is_warned_that_its_first_submission_locks_its_members(site):
    site.apply()
    team = member(site, "Ours")
    assert "first submission locks" in words(team.browser.get(PHASE))
    team.upload()
    assert "first submission locks" not in words(team.browser.get(PHASE))


def test_the_board_shows_t_with_its_caveat(site):
    truth = {"path": str(site.samples.results(1)), "set": None}
    site.apply(track={"protocol": "single-object", "stability": True}, truth=truth)
    plant(site, "Still", 0.2, stability={"s0": 0.0})
    board = words(site.anonymous.browser.get(f"{PHASE}/leaderboard"))
    assert "a mask that never moves gets a perfect 0" in board


def test_a_sessions_curve_has_a_legend_and_one_dot_an_interaction(site):
    site.apply(track=INTERACTIVE, max_interactions=2)
    for name, timing in (("quick", 5), ("slow", 20)):
        person = site.user(name)
        player = Player(site, person).ready(method=f"{name} method")
        player.play(1, timing=timing)
        player.play(2, timing=timing, masks=player.masks(rows=10))
        player.finish()
        (session,) = person.get(f"{PHASE}/submissions")["items"]
        own = person.browser.get(f"/submissions/{session['id']}").text
        assert own.count("<circle") == 2 and f"</svg><bdi>{name} method</bdi></li>" in own
    curves = person.browser.get(f"{PHASE}/leaderboard").text.partition("Best score over time")[0]
    assert curves.count("<circle") == 4
    start = words(person.browser.get(PHASE))
    assert "pip install" in start and 'method="My method"' in start


@pytest.mark.slow
def test_pages_follow_what_happens_elsewhere_or_say_that_they_cannot(site, deployment, browser):
    site.apply(max_submissions=3)
    team, url = member(site, "Ours"), serve(site, deployment)
    page = page_of(browser, url, team)
    page.clock.install()

    def expect_soon(text):
        page.clock.fast_forward("00:31")
        expect(page.get_by_text(text)).to_be_visible()

    page.goto(PHASE)
    page.get_by_label("Method name").fill("Half typed")
    team.upload()
    expect_soon("2 attempts left")
    expect(page.get_by_label("Method name")).to_have_value("Half typed")

    page.goto(f"{PHASE}/submissions")
    page.get_by_role("row").get_by_role("link").focus()
    site.work()
    expect(page.get_by_role("cell", name="finished")).to_be_visible()
    expect(page.get_by_role("row").get_by_role("link")).to_be_focused()

    page.context.set_offline(True)
    expect_soon("The server does not answer. This is how it stood at")
    page.context.set_offline(False)
    team.upload(site.samples.results(seed=1))
    expect_soon("1 attempt left")
    expect(page.locator("#stale")).to_have_count(0)
    page.context.clear_cookies()
    expect_soon("You are no longer logged in")

    plain = page_of(browser, url, team, java_script_enabled=False)
    plain.goto(PHASE)
    assert "Reload for the latest" in plain.inner_text("main")


@pytest.mark.slow
def test_an_open_sessions_page_follows_its_interactions(site, deployment, browser):
    site.apply(track=INTERACTIVE, max_interactions=2)
    team = site.user("team-a")
    player = Player(site, team).ready()
    player.play(1)
    page = page_of(browser, serve(site, deployment), team)
    page.goto("/submissions/" + team.get(f"{PHASE}/submissions")["items"][0]["id"])
    page.get_by_text("Every interaction", exact=True).click()
    player.play(2)
    expect(page.get_by_text("2 of 24 interactions")).to_be_visible()
    expect(page.get_by_role("region", name="Every interaction's time").get_by_role("row")).to_have_count(3)
