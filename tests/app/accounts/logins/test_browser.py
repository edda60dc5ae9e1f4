import pytest
from playwright.sync_api import expect

from tests.support.browser import log_in, serious_violations
from tests.support.logins import Authenticator, OpenIdProvider
from tests.support.site import PASSWORD

pytestmark = pytest.mark.slow
ADMIN = "An admin with a long name: " + "w" * 37


def test_an_admin_sets_up_a_second_factor_links_and_comes_back(site, deployment, browser):
    site.user(ADMIN, is_admin=True)
    page = browser.new_context(base_url=deployment.url, viewport={"width": 390, "height": 800}).new_page()

    def arrive_at(heading):
        expect(page.get_by_role("heading", name=heading, level=1)).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") <= 390
        assert serious_violations(page) == []

    def log_in_at_provider(subject):
        page.get_by_label("Subject").fill(subject)
        page.get_by_role("button", name="Go").click()

    with OpenIdProvider(deployment.url) as provider:
        shared = {"data_dir": site.settings.data_dir, "database_url": site.settings.database_url}
        deployment.serve("--no-worker", require_second_factor=True, **shared, **provider.settings)
        page.goto("/admin")
        arrive_at("Log in")
        log_in(page, ADMIN)
        page.get_by_role("link", name="Set up a second factor").click()
        arrive_at("Set up a second factor")
        assert page.get_by_alt_text("A QR code").evaluate("image => image.naturalWidth") > 100
        app = Authenticator(page.locator("#app-key").inner_text())
        page.get_by_label("Your password").fill(PASSWORD)
        page.get_by_label("Code from the app").fill(app.code())
        page.get_by_role("button", name="Turn on").dblclick()
        arrive_at("Your recovery codes")
        recovery_codes = page.locator("#recovery-codes").inner_text().split()
        with page.expect_download() as download:
            page.get_by_role("link", name="Download").click()
        assert download.value.path().read_text().split() == recovery_codes
        page.reload()
        arrive_at("Second factor on")

        page.goto("/account")
        arrive_at(ADMIN)
        page.get_by_role("link", name="Single sign-on").click()
        page.get_by_label("Your password").fill(PASSWORD)
        page.get_by_role("button", name="Link").click()
        log_in_at_provider("s-1")
        expect(page.get_by_role("status")).to_have_text("You can now log in with Example University.")
        arrive_at("Single sign-on")

        page.get_by_role("button", name="Log out").click()
        expect(page.get_by_role("status")).to_have_text("You are logged out.")
        page.goto("/admin")
        page.get_by_role("link", name="Continue with Example University").click()
        arrive_at("Enter your code")
        page.get_by_label("Code").fill(recovery_codes[0])
        page.get_by_role("button", name="Log in").dblclick()
        arrive_at("Users")
        page.go_back()
        arrive_at("Users")

        page.context.clear_cookies()
        page.goto("/signup")
        page.get_by_role("link", name="Continue with Example University").click()
        log_in_at_provider("newcomer")
        arrive_at("Choose a user name")
        page.get_by_role("button", name="Create my account").dblclick()
        expect(page.get_by_role("link", name="newcomer")).to_be_visible()
