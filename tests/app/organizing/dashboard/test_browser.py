import pytest

from tests.support.browser import serious_violations
from tests.support.samples import PHASE


@pytest.mark.slow
def test_the_dashboard_redraws_itself_and_organizers_pages_pass_axe(deployment, samples, browser, tmp_path):
    deployment.run("challenge", "apply", samples.challenge_file(tmp_path / "challenge.yaml"))
    (admin,), teams = deployment.tokens("admin", admin=True), deployment.tokens("team-a", "team-b")
    deployment.serve("--no-worker")
    page = browser.new_page(base_url=deployment.url, extra_http_headers={"Authorization": f"Bearer {admin}"})
    page.goto("/challenges/davis/dashboard")
    assert page.get_by_text("No worker is running").is_visible()

    files = {"file": samples.results().read_bytes()}
    for team in teams:
        assert deployment.api(team).post(f"{PHASE}/submissions", files=files).status_code == 202
    assert deployment.api(admin).post(f"{PHASE}/baselines", files=files, data={"name": "Flow"}).is_success
    page.get_by_text("from 3 teams").wait_for()
    assert page.locator(".stat-value").first.inner_text() == "3"

    assert serious_violations(page) == []
    for path in ("/challenges/davis/audit", "/challenges/davis/baselines", "/challenges/davis/exports"):
        assert page.goto(path).ok
        assert serious_violations(page) == []
