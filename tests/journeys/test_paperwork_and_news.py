"""A team answers, reports and hears from the organizers, in a browser and a terminal, with a real worker."""

import pytest
from click.testing import CliRunner
from playwright.sync_api import expect
from sqlalchemy import update

from maskboard.app.accounts import credentials
from maskboard.app.accounts.models import CredentialKind, User
from maskboard.app.accounts.service import get_user
from maskboard.cli import main
from tests.support.browser import serious_violations
from tests.support.mailbox import Mailbox
from tests.support.paperwork import QUESTIONS, pdf
from tests.support.samples import PHASE, REFERENCE

LONG_NAME = "Laboratoire-de-Segmentation-Vidéo-et-d'Apprentissage-Profond"


@pytest.mark.slow
def test_from_the_questions_to_the_reminder(deployment, samples, browser, tmp_path):
    file = samples.challenge_file(tmp_path / "challenge.yaml", questions=QUESTIONS, report="required")
    deployment.run("challenge", "apply", file)
    (admin,), (_, in_terminal) = (
        deployment.tokens("admin", admin=True),
        deployment.tokens(LONG_NAME, "b"),
    )
    with deployment.backend() as backend, backend.session() as db:
        db.execute(update(User).filter_by(name="b").values(email="b@example.org", wants_notices=False))
        db.commit()
    (report := tmp_path / "report.pdf").write_bytes(pdf())

    def open_as(name):
        with deployment.backend() as backend, backend.session() as db:
            secret = credentials.issue(db, get_user(db, name), CredentialKind.SESSION)
        page = browser.new_page(base_url=deployment.url)
        page.context.add_cookies([{"name": "maskboard_session", "value": secret, "url": deployment.url}])
        return page

    def check_wide_and_narrow(page):
        assert serious_violations(page) == []
        page.set_viewport_size({"width": 390, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") <= 390, page.url
        page.set_viewport_size({"width": 1280, "height": 720})

    def run(*args):
        return CliRunner().invoke(main, [*map(str, args), "--url", deployment.url, "--token", in_terminal])

    with Mailbox() as mailbox:
        deployment.serve(**mailbox.settings | {"public_url": deployment.url})
        team = open_as(LONG_NAME)
        team.goto(PHASE)
        team.locator("input[type=file]").set_input_files(samples.results(0.9))
        team.get_by_label("Which backbone?").select_option("ViT")
        team.get_by_role("button", name="Upload and score").click()
        team.get_by_role("link", name="1 answer").click()
        team.get_by_label("extra training data").select_option("yes")
        team.get_by_role("link", name="See the leaderboard").wait_for()
        team.get_by_role("button", name="Save the answers").dblclick()
        expect(team.get_by_text("still need")).to_have_count(0)
        team.get_by_role("link", name="report", exact=True).click()
        team.locator("input[type=file]").set_input_files(report)
        team.get_by_role("button", name="Send the report").click()
        with team.expect_download() as downloading:
            team.get_by_role("link", name="Download").click()
        assert downloading.value.path().read_bytes() == report.read_bytes()
        check_wide_and_narrow(team)

        slip = run("submit", REFERENCE, samples.results(0.5), "--answer", "backbone=LSTM")
        assert (slip.exit_code, "[ResNet | ViT]" in slip.stderr) == (2, True)
        sent = run("submit", REFERENCE, samples.results(0.5), "--answer", "gpus=n=8", "--wait")
        assert (sent.exit_code, "extra_data: Did you" in sent.stderr, "owes a report" in sent.stderr) == (
            0,
            True,
            True,
        )
        [submission] = deployment.api(in_terminal).get(f"{PHASE}/submissions").json()["items"]
        assert "train on?\n  n=8" in run("answer", submission["id"], "extra_data=No").stdout
        team.goto(f"{PHASE}/leaderboard")
        team.get_by_label("Extra data").select_option("no")
        team.get_by_role("button", name="Filter").click()
        expect(team.locator(".board tbody th bdi:first-child").first).to_have_text("b")
        check_wide_and_narrow(team)

        organizer = open_as("admin")
        for path in (f"{PHASE}/questions", f"{PHASE}/reports"):
            organizer.goto(path)
            check_wide_and_narrow(organizer)
        organizer.goto("/challenges/davis/dashboard")
        expect(organizer.get_by_text("rank 2 in")).to_be_visible()
        organizer.get_by_role("link", name="Announcements").click()
        organizer.get_by_label("Title").fill("Reports are due on Friday")
        organizer.get_by_label("Text").fill("Two pages, **with** references.")
        organizer.get_by_label("Also mail it to").select_option("main/dev")
        organizer.get_by_role("button", name="Post").click()
        organizer.get_by_role("button", name="Mail it").dblclick()
        expect(organizer.get_by_text("1 sent")).to_be_visible()
        check_wide_and_narrow(organizer)
        [message] = mailbox.messages

    reader = browser.new_page()
    reader.goto(message.get_content().split()[-1])
    reader.get_by_role("button", name="Stop mailing me").click()
    expect(reader.get_by_text("You get no more")).to_be_visible()
    assert run("send-report", REFERENCE, report).exit_code == 0
    assert deployment.api(admin).get("/challenges/davis/dashboard").json()["owing"] == []
