import pytest
from playwright.sync_api import expect

from tests.support.browser import log_in, serious_violations
from tests.support.deployment import Deployment
from tests.support.samples import PHASE
from tests.support.site import PASSWORD

CELLS = """from maskboard.protocols import SemiSupervised
class Cells(SemiSupervised):
    name = "cells"
    version = {}
"""


@pytest.mark.slow
def test_an_organizer_rescores_after_the_operator_raises_a_version(browser, samples, tmp_path):
    for version in (1, 2):
        (tmp_path / f"cells_{version}.py").write_text(CELLS.format(version))
    with (
        Deployment(tmp_path, protocol_path="cells_1.py") as site,
        browser.new_page(base_url=site.url) as page,
    ):
        site.forks = False  # A forked process has looked for protocols already.
        site.run(
            "challenge", "apply", samples.challenge_file(tmp_path / "c.yaml", track={"protocol": "cells"})
        )
        site.run("user", "create", "organizer", "--admin", "--password-stdin", stdin=PASSWORD)
        server = site.serve()
        with site.api(*site.tokens("team-a")) as api:
            sent = api.post(f"{PHASE}/submissions", files={"file": samples.results().read_bytes()})
            assert api.get(sent.headers["Location"], params={"wait": 60}).json()["status"] == "finished"
        server.terminate()
        server.wait(60)
        site.serve(protocol_path="cells_2.py")

        def arrive(text):
            expect(page.get_by_text(text, exact=True).first).to_be_visible()
            for width in (1280, 360):
                page.set_viewport_size({"width": width, "height": 800})
                assert not page.evaluate("document.documentElement.scrollWidth > innerWidth")
            assert serious_violations(page) == []

        page.on("dialog", lambda dialog: dialog.accept())
        page.goto(f"{PHASE}/leaderboard")
        arrive("version 1")
        page.goto("/challenges/davis/dashboard")
        log_in(page, "organizer")
        arrive("Preview a rescore")
        page.get_by_role("link", name="Preview a rescore").click()
        arrive("The protocol has changed")
        page.get_by_role("button", name="Rescore and preview").dblclick()
        arrive("The board after the switch")
        page.get_by_role("button", name="Switch to the new version").click()
        expect(page.get_by_text("Every score is by the new version now")).to_be_visible()
        expect(page.get_by_text("version 1")).to_have_count(0)
