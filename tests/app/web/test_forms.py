"""What every form gets from the shared macros: it acts once, keeps its text, and notices an old tab."""

import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import select

from maskboard.app.web.receipts import FormReceipt
from tests.support.forms import form_of, send
from tests.support.samples import PHASE
from tests.support.site import PASSWORD, Person

CHALLENGE = "/challenges/davis"
FROM_HERE = {"Origin": "http://testserver"}


def double_click(site, person, path, button, **typed):
    """Both copies leave with the same cookies, at once. Returns the answer, which must be the same."""
    action, fields = form_of(person.browser.get(path), button)

    def click(_):
        browser = site.client("http://testserver", cookies=dict(person.browser.cookies))
        return browser.post(action, data=fields | typed, follow_redirects=False)

    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(click, range(2))
    assert first.status_code in (200, 303), first.text
    assert (first.status_code, first.text) == (second.status_code, second.text)
    assert first.headers.get_list("Set-Cookie") == second.headers.get_list("Set-Cookie")
    return second


def test_a_double_click_acts_once_and_shows_the_success(site):
    site.apply()
    admin, user = site.user("admin", is_admin=True), site.user("team-a")
    signed_up = double_click(site, Person(site), "/signup", "Sign up", name="new", password=PASSWORD)
    assert "maskboard_session=" in signed_up.headers["Set-Cookie"]
    double_click(site, admin, "/new-challenge", "Create draft", title="Second", slug="second")
    double_click(site, user, f"{CHALLENGE}/team", "Create team", name="Amber")
    kept, other = site.team("Amber", user), site.team("Cobalt", site.user("team-b"))
    double_click(site, admin, f"{CHALLENGE}/teams/{kept}/merge?other={other}", "Merge the teams")

    shown = double_click(site, user, "/account", "Create token", label="cluster")
    assert [token["label"] for token in user.get("/account/tokens")["items"]].count("cluster") == 1
    with site.db() as db:
        stored = b"".join(db.scalars(select(FormReceipt.sealed_answer)))
    assert b"status" not in stored
    assert re.search(r"mb_\w+", shown.text)

    link = admin.api.post(f"/admin/users/{user.get('/account')['id']}/reset-link").json()["url"]
    button = re.findall(r"<button>(.*?)</button>", site.anonymous.browser.get(link).text)[-1]
    double_click(site, Person(site), link, button, new_password="nine herons on a wire")


def test_a_second_copy_logs_in_only_the_browser_that_sent_the_first(site):
    visitor, typed = Person(site), {"name": "new", "password": PASSWORD}
    form = visitor.browser.get("/signup")
    for _ in range(2):  # the second is sent with the new session's cookie
        assert "Log out" in send(visitor, form, "Sign up", **typed).text
    assert "Log out" not in send(Person(site), form, "Sign up", **typed).text


def test_a_refused_form_is_judged_afresh(site):
    site.apply()
    organizer = site.organizer()
    form = organizer.browser.get(f"{CHALLENGE}/organizers")
    button = re.findall(r"<button>(.*?)</button>", form.text)[-1]
    assert send(organizer, form, button, name="second").status_code == 422
    site.user("second")
    assert "is an organizer now" in send(organizer, form, button, name="second").text


def test_an_old_tab_is_told_what_changed_and_keeps_its_text(site):
    site.apply()
    team = site.user("team-a")
    path = f"/submissions/{team.submit(method='Old')['id']}"
    first, second = team.browser.get(path), team.browser.get(path)
    send(team, first, "Save", method="Renamed", description="From the first tab")
    refused = send(team, second, "Save", description="From the\r\nsecond tab")
    assert refused.status_code == 409
    assert "saved as “From the first tab”" in refused.text
    assert team.get(path)["description"] == "From the first tab"
    assert "Saved." in send(team, refused, "Save").text
    assert (team.get(path)["method"], team.get(path)["description"]) == ("Renamed", "From the\nsecond tab")


def test_an_old_tab_does_not_undo_a_grant(site):
    rules = {"max_submissions": 5, "closes_at": "2900-01-01T00:00:00Z"}
    site.apply(phases={"dev": rules, "final": rules})
    organizer = site.organizer()
    path = f"{CHALLENGE}/teams/{site.team('Amber', site.user('team-a'))}"
    first, second = organizer.browser.get(path), organizer.browser.get(path)
    asked = send(organizer, first, "Save the grant", extra_attempts="2", closes_at="2901-01-01T00:00")
    send(organizer, asked, "Go ahead")
    refused = send(organizer, second, "Save the grant", extra_attempts="7")
    assert "saved as “2”" in refused.text
    assert refused.text.count('value="7" id="extra-') == 1  # and not in the other phase's form
    send(organizer, send(organizer, refused, "Save the grant"), "Go ahead")
    granted = organizer.get(path)["phases"][0]
    assert (granted["extra_attempts"], granted["closes_at"]) == (7, "2901-01-01T00:00:00Z")


@pytest.mark.parametrize("cookie", ["gone", "revoked", "renewed"])
def test_text_outlives_the_log_in(site, cookie):
    site.apply()
    organizer = site.organizer()
    action, fields = form_of(organizer.browser.get(f"{CHALLENGE}/settings"), "Save")
    if cookie == "revoked":
        session = organizer.get("/account/sessions")["items"][0]["id"]
        organizer.api.delete(f"/account/sessions/{session}").raise_for_status()
    else:
        organizer.browser.cookies.clear()
    if cookie == "renewed":
        organizer.post_form("/login", name="organizer", password=PASSWORD)
    typed = fields | {"rules": '"Long" <rules>\r\n视频'}

    elsewhere = organizer.browser.post(action, data=typed, headers={"Origin": "http://example.org"})
    assert "Long" not in elsewhere.text
    page = organizer.browser.post(action, data=typed, headers=FROM_HERE)
    if cookie != "renewed":
        page = send(organizer, page, "Log in", password="a wrong one")
        page = send(organizer, page, "Log in", password=PASSWORD)
    assert "Saved." in send(organizer, page, "Send it again").text
    assert site.anonymous.get(CHALLENGE)["rules"] == '"Long" <rules>\n视频'


def test_a_change_to_an_unrounded_phase_is_not_taken_for_a_stale_one(site):
    site.apply(decimals="full", closes_at="2900-01-01T00:00:07Z", track={"protocol": "interactive"})
    organizer = site.organizer()
    typed = {"decimals": "2", "closes_at": "", "seconds_per_object": "2.5", "allow_shared_truth": "true"}
    assert "Saved." in send(organizer, organizer.browser.get(f"{PHASE}/settings"), "Save", **typed).text
