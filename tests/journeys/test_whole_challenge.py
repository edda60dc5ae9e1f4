"""One challenge from announcement to archive, by clicks alone, with axe-core on every page on the way."""

import zipfile

import pytest
from playwright.sync_api import expect

from tests.support.browser import serious_violations
from tests.support.site import PASSWORD
from tests.support.truths import corrected

pytestmark = [pytest.mark.slow, pytest.mark.parametrize("database", ["postgres"])]
CHALLENGE = "/challenges/shapes"
PHASE = f"{CHALLENGE}/tracks/semi-supervised/phases/test-challenge"
NAME = "Semi-supervised Test-Challenge"


class Visitor:
    def __init__(self, browser, url, faults):
        self.page, self._faults, self._checked = browser.new_context(base_url=url).new_page(), faults, set()
        self.page.set_default_timeout(60_000)
        self.page.on("dialog", lambda dialog: dialog.accept())
        self.page.on("pageerror", lambda error: faults.append(str(error)))
        self.page.on("console", lambda line: "Content Security" in line.text and faults.append(line.text))

    def go(self, path):
        self.page.goto(path)
        self._check()

    def follow(self, name):
        self._leave_by(self.page.get_by_role("link", name=name, exact=True).first)

    def press(self, name, **fields):
        for label, text in fields.items():
            self.page.get_by_label(label.replace("_", " ")).first.fill(text)
        self._leave_by(self.page.get_by_role("main").get_by_role("button", name=name).first)

    def upload(self, path, button, **fields):
        self.page.locator("input[type=file]").first.set_input_files(path)
        self.press(button, **fields)

    def submit(self, path):
        self.go(PHASE)
        self.upload(path, "Upload and score")
        self.sees("was scored. This phase hides scores")

    def sees(self, text):
        expect(self.page.get_by_role("main")).to_contain_text(text)

    def board(self):
        return self.page.locator("table.board").first.locator("tbody th > :first-child").all_inner_texts()

    def _leave_by(self, control):
        with self.page.expect_event("load"):
            control.click()
        self._check()

    def _check(self):
        if (title := self.page.title()) not in self._checked:
            self._checked.add(title)
            self._faults += [f"{self.page.url}: {fault}" for fault in serious_violations(self.page)]


def announce(organizer, samples):
    organizer.go("/login")
    organizer.press("Log in", User_name="organizer", Password=PASSWORD)
    organizer.follow("New challenge")
    organizer.press("Create draft", Title="Synthetic Shapes", Short_name="shapes")
    organizer.go(f"{CHALLENGE}/settings")
    organizer.press("Save", Overview="Segment the **shapes**.", Terms="Use no test labels.")
    organizer.follow("Tracks")
    organizer.follow(f"Upload truth of {NAME}")
    organizer.upload(samples.truth(), "Upload and check", Set="val")
    organizer.sees("The truth in use")
    organizer.follow("Settings")
    organizer.page.get_by_label("Scores before the reveal").select_option("hidden")
    organizer.press("Save", Closes="2999-01-01T00:00")
    organizer.go(f"{CHALLENGE}/settings")
    organizer.press("Publish")


def sign_up(visitor, name):
    visitor.follow("Sign up")
    visitor.press("Sign up", User_name=name, Password=PASSWORD)


def register(visitor, user, team):
    visitor.go("/")
    sign_up(visitor, user)
    visitor.follow("Synthetic Shapes")
    visitor.follow("Your team")
    visitor.page.get_by_label("I accept these terms").check()
    visitor.press("Create team", Team_name=team)
    visitor.press("Ask for approval")
    visitor.sees("awaiting approval")


def test_a_whole_challenge(deployment, browser, samples, tmp_path):
    deployment.run("user", "create", "organizer", "--admin", "--password-stdin", stdin=PASSWORD)
    deployment.serve()
    faults = []
    organizer, amber, teammate, cobalt, public = (Visitor(browser, deployment.url, faults) for _ in range(5))
    announce(organizer, samples)

    register(amber, "amber-1", "Amber")
    register(cobalt, "cobalt-1", "Cobalt")
    teammate.go(amber.page.get_by_role("textbox", name="Invitation link").input_value())
    sign_up(teammate, "amber-2")
    teammate.page.get_by_label("I accept these terms").check()
    teammate.press("Join the team")
    amber.go(PHASE)
    amber.sees("not yet approved")
    organizer.follow("Teams")
    for team in ("Amber", "Cobalt"):
        organizer.press(f"Approve {team} for {NAME}")

    for seed in range(5):
        (teammate if seed % 2 else amber).submit(samples.results(0.8, seed))
    cobalt.submit(samples.results(0.5, 7))
    amber.go(PHASE)
    amber.sees("used 5 of its 5 attempts")
    expect(amber.page.locator("input[type=file]")).to_have_count(0)

    organizer.follow("Amber")
    organizer.page.locator("summary", has_text="Grant extra attempts or a later deadline").click()
    organizer.press("Save the grant", Extra_attempts="1")
    organizer.press("Go ahead")
    amber.submit(samples.results(0.9, 5))
    amber.follow("Submissions")
    amber.sees("0 attempts left; 6 of 6 used")
    amber.follow("Leaderboard")
    amber.sees("This leaderboard is hidden")
    organizer.go(f"{PHASE}/leaderboard")
    assert organizer.board() == ["Amber", "Cobalt"]

    (tmp_path / "fixed.zip").write_bytes(corrected(samples))  # by which Cobalt's entry is perfect
    organizer.follow("Truth")
    organizer.upload(tmp_path / "fixed.zip", "Upload and rescore")
    organizer.sees("Submissions with a new score: 7 of 7")
    organizer.sees("up 1")
    organizer.press("Switch to the new truth")
    cobalt.go(PHASE)
    cobalt.sees("4 attempts left")

    organizer.go(f"{PHASE}/settings")
    organizer.press("Reveal now")
    organizer.sees("while they can submit")
    organizer.press("Go ahead")
    public.go(f"{PHASE}/leaderboard")
    assert public.board() == ["Cobalt", "Amber"]
    expect(public.page.locator("td.lead").first).to_contain_text("1.000")

    organizer.go(f"{CHALLENGE}/exports")
    organizer.press("Archive the challenge")
    with organizer.page.expect_download() as download:
        organizer.page.get_by_role("link", name="Download the site").click()
    zipfile.ZipFile(download.value.path()).extractall(tmp_path / "site")
    organizer.follow("Audit log")
    organizer.sees("archived")
    cobalt.go(PHASE)
    cobalt.sees("This challenge is over")

    public.go(next((tmp_path / "site").rglob("index.html")).as_uri())
    public.page.locator("a[href*='semi-supervised'][href*='test-challenge']").first.click()
    expect(public.page.locator("tbody tr").first).to_contain_text("Cobalt")
    assert faults == []
