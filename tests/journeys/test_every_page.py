"""Every page, in a real browser: accessible in both themes, and no wider than a phone."""

import pytest

from maskboard.app.web.paths import API
from tests.support.browser import serious_violations
from tests.support.deployment import Deployment
from tests.support.world import World

pytestmark = pytest.mark.slow
LOOKS = {
    "wide and light": {"viewport": {"width": 1280, "height": 800}, "color_scheme": "light"},
    "phone and dark": {"viewport": {"width": 360, "height": 740}, "color_scheme": "dark"},
}


def pages(world, roles):
    """Each page that has no redirect, for the first of these roles that may see it."""
    found = {}
    for role in roles:
        for pattern, answer in world.fetch_everything(role).items():
            is_page = answer.status_code == 200 and "text/html" in answer.headers["content-type"]
            if is_page and not pattern.startswith(API):
                found.setdefault(world.url(pattern), role)
    return found


@pytest.mark.parametrize("interactive", [False, True])
def test_every_page_is_accessible_and_fits(site, browser, tmp_path, interactive):
    world = World(site, interactive=interactive, text="W" * 51)  # names of 60 letters, with no space
    visits = pages(world, ["member", "admin"]) | {"/nowhere": "anonymous"}
    assert len(visits) > 30
    if interactive:  # the rest is the same as for zips
        visits = {
            path: role for path, role in visits.items() if "/phases/" in path or "/submissions/" in path
        }
    faults = []
    settings = {"data_dir": site.settings.data_dir, "database_url": site.settings.database_url}
    with Deployment(tmp_path / "served", **settings) as deployment:
        deployment.serve("--no-worker")
        for look, options in LOOKS.items():
            with browser.new_context(base_url=deployment.url, **options) as context:
                page = context.new_page()
                page.on("pageerror", lambda error: faults.append(str(error)))
                page.on("console", lambda line: "Content Security" in line.text and faults.append(line.text))
                for path, role in visits.items():
                    session = world.people[role].browser.cookies.get("maskboard_session", "none")
                    context.add_cookies(
                        [{"name": "maskboard_session", "value": session, "url": deployment.url}]
                    )
                    page.goto(path)
                    if path == "/docs":
                        page.locator(".opblock").first.wait_for()
                    faults.extend(f"{path}, {look}: {fault}" for fault in serious_violations(page))
                    if page.evaluate("document.documentElement.scrollWidth > innerWidth"):
                        faults.append(f"{path}, {look}: it scrolls sideways")
    assert faults == []
