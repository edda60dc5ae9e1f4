import pytest

from maskboard import InteractiveSession
from tests.support.browser import serious_violations
from tests.support.interactive import INTERACTIVE, true_masks
from tests.support.samples import PHASE, REFERENCE


@pytest.mark.slow
def test_pages_are_accessible_and_fit_a_phone(deployment, samples, browser):
    file = samples.challenge_file(deployment.folder / "c.yaml", track=INTERACTIVE, max_interactions=1)
    deployment.run("challenge", "apply", file)
    [token] = deployment.tokens("team-a")
    deployment.serve("--no-worker")
    with InteractiveSession(deployment.url, token, REFERENCE, method="<b>Oracle</b>") as session:
        session.submit(true_masks(samples.truth())[next(iter(session)).sequence])
    headers = {"Authorization": f"Bearer {token}"}
    page = browser.new_page(viewport={"width": 360, "height": 700}, extra_http_headers=headers)
    for path, text in (
        (PHASE, "Run a session"),
        (f"{PHASE}/leaderboard", "J&F against time"),
        (f"/submissions/{session.summary['submission_id']}", "Server saw"),
    ):
        page.goto(deployment.url + path)
        page.evaluate("document.querySelectorAll('main details').forEach(each => each.open = true)")
        assert text in page.inner_text("main")
        assert serious_violations(page) == []
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
