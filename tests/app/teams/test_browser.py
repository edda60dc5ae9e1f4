"""The pages of teams in Chromium, from a real server."""

import pytest

from tests.app.teams.helpers import (
    CHALLENGE,
    FINAL,
    FUTURE,
    LATER,
    OWN,
    TEAMS,
    create,
    grant,
    link_of,
    members,
    ok,
)
from tests.support.browser import log_in, serious_violations

pytestmark = pytest.mark.slow


@pytest.fixture
def server(site, deployment):
    """Its URL. It shares the database and the files of `site`."""
    deployment.serve("--no-worker", data_dir=site.settings.data_dir, database_url=site.settings.database_url)
    return deployment.url


def become(page, server, person):
    cookies = person.browser.cookies.jar
    page.context.add_cookies([{"name": each.name, "value": each.value, "url": server} for each in cookies])


def populate(site):
    """Someone and a path for each kind of page, with as much on it as it can hold."""
    shared = {"allow_shared_truth": True}
    final = {"registration": "approval", "max_submissions": 5, "max_per_day": 2, "closes_at": FUTURE}
    site.apply(
        challenge={"registration": "approval", "max_team_size": 4, "terms": "# Terms\n\nResearch only."},
        phases={"dev": shared, "final": final, "extra": shared | {"registration": "invite"}},
    )
    first, second, third, guest = (site.user(f"user-{letter}") for letter in "abcd")
    organizer, kept = site.organizer(), site.team("team-a", first, second)
    other = create(third, "视频分割-" + "w" * 50, accept_terms=True)["team"]["id"]
    ok(third.api.post(f"{FINAL}/registration"))
    ok(first.api.post(f"{OWN}/terms"))
    ok(grant(organizer, kept, FINAL, extra_attempts=1, closes_at=LATER))
    sent = ok(first.upload(phase=FINAL, method="Synthetic"))["id"]
    ok(organizer.api.put(f"/submissions/{sent}/disqualification", json={"reason": "It breaks rule 3."}))
    return [
        (guest, OWN),
        (guest, link_of(third)),
        (second, OWN),
        (third, OWN),
        (organizer, TEAMS),
        (organizer, f"{TEAMS}/{kept}"),
        (organizer, f"{TEAMS}/{kept}/merge?other={other}"),
    ]


def test_the_pages_fit_a_phone_and_pass_axe_and_a_link_leads_through_log_in(site, server, browser):
    pages = populate(site)
    phone, clipboard = {"width": 360, "height": 740}, ["clipboard-read", "clipboard-write"]
    page = browser.new_page(base_url=server, viewport=phone, permissions=clipboard)
    for index, (person, path) in enumerate(pages):
        become(page, server, person)
        page.emulate_media(color_scheme=("light", "dark")[index % 2])
        assert page.goto(path).ok
        page.evaluate("document.querySelectorAll('details').forEach(part => part.open = true)")
        assert serious_violations(page) == [], path
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, path

    (guest, link), (host, _) = pages[1], pages[3]
    become(page, server, host)
    page.goto(OWN)
    page.get_by_role("button", name="Copy").click()
    page.get_by_role("button", name="Copied").wait_for()
    assert page.evaluate("navigator.clipboard.readText()") == server + link

    page = browser.new_page(base_url=server, java_script_enabled=False)
    page.goto(link)
    page.get_by_role("main").get_by_role("link", name="Log in").click()
    log_in(page, guest.name)
    page.get_by_label("I accept these terms").check()
    page.get_by_role("button", name="Join the team").click()
    page.wait_for_url(f"**{CHALLENGE}/team")
    assert members(host) == [host.name, guest.name]
