import pytest
from playwright.sync_api import expect

from tests.support.pages import page_of, serve
from tests.support.planted import member, plant
from tests.support.samples import PHASE

pytestmark = pytest.mark.slow
LONG = "W" * 60
PHONE = {"width": 390, "height": 740}


def test_rank_team_and_header_stay_in_view_and_long_names_fit(site, deployment, browser):
    site.apply(challenge={"title": LONG}, track={"title": LONG}, title=LONG)
    team = member(site, LONG)
    plant(site, LONG, 0.5, method=LONG)
    for place in range(20):
        plant(site, f"team-{place}", 0.9 - place / 100, method="A method")
    page = page_of(browser, serve(site, deployment), team, viewport=PHONE)

    page.goto(f"{PHASE}/leaderboard")
    frame = page.get_by_role("region", name="Leaderboard", exact=True)
    frame.evaluate("frame => { frame.scrollIntoView(); frame.scrollTo(9999, 9999); }")
    for cell in (".own > td:first-child", ".own > th", "thead th:first-child", "thead th:nth-child(2)"):
        expect(frame.locator(cell)).to_be_in_viewport(ratio=0.95)

    for path in ("/", "/challenges/davis", "/challenges/davis/team", PHASE, f"{PHASE}/submissions", page.url):
        page.goto(path)
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"], path

    page.goto(f"{PHASE}/leaderboard?sort=-F-Mean&limit=15")
    for left in (0, 9999):
        frame.evaluate("(frame, left) => { frame.scrollIntoView(); frame.scrollTo(left, 200); }", left)
        expect(frame.locator("[aria-sort]")).to_be_in_viewport(ratio=0.95)
        expect(frame.locator("td.pinned").nth(6)).to_be_in_viewport(ratio=0.95)
    page.get_by_role("link", name="Go to your row").click()
    expect(page.locator("#own > th")).to_be_in_viewport()
