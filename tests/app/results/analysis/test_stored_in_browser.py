import pytest
from playwright.sync_api import expect

from tests.app.results.analysis.test_browser import page_of
from tests.app.results.analysis.test_stored import OPEN, LargePhase
from tests.support.browser import serious_violations

pytestmark = pytest.mark.slow


def test_a_large_result_appears_by_itself_and_its_table_is_searched(site, deployment, browser):
    large = LargePhase(site, **OPEN)
    same_data = {"data_dir": site.settings.data_dir, "database_url": site.settings.database_url}
    deployment.serve("--no-worker", **same_data)
    page = page_of(browser, deployment.url, large.team, viewport={"width": 390, "height": 800})
    page.goto(large.own)
    expect(page.get_by_text("still preparing")).to_be_visible()
    deployment.worker(**same_data)

    page.get_by_role("searchbox", name="Search scores by object").fill("video-001", timeout=90_000)
    page.keyboard.press("Enter")
    expect(page.get_by_text("20 found")).to_be_visible(timeout=30_000)
    objects = page.get_by_role("region", name="Scores by object")
    objects.get_by_role("link", name="J&F").click()
    page.wait_for_url("**objects_sort*")
    scores = [float(text) for text in objects.locator("td.score-bar").all_inner_texts()]
    assert (len(scores), scores) == (20, sorted(scores))
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    assert serious_violations(page) == []
