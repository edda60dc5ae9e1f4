import html
import re

from tests.app.teams.helpers import (
    CHALLENGE,
    FINAL,
    FUTURE,
    LATER,
    OWN,
    TEAMS,
    create,
    link_of,
    members,
    ok,
    organizers_links,
    standing,
)
from tests.support.forms import send
from tests.support.samples import PHASE
from tests.support.site import PASSWORD

MARKUP = "\"><img src=x onerror='1'>"


def shown(response, status=200):
    assert response.status_code == status, response.text
    return " ".join(html.unescape(response.text).split())


def faults(response):
    """The ids of the fields that have a message beside them."""
    return re.findall(r'class="fault" id="([\w-]+)-help"', response.text)


def test_a_team_forms_and_registers_by_forms_alone(site):
    site.apply(challenge={"registration": "approval", "terms": "Research only."}, registration="approval")
    first, second, organizer = site.user("user-a"), site.user("user-b"), site.organizer()
    assert "Research only." in shown(first.browser.get(OWN))
    refused = shown(first.post_form(OWN, name="team-a"), 422)
    assert 'value="team-a"' in refused and "Accept the challenge's terms to take part." in refused
    assert "awaiting approval" in shown(first.post_form(OWN, name="team-a", accept_terms="true"))
    assert "Ask for approval" not in shown(first.post_form(f"{PHASE}/registration"))

    team = first.get(OWN)["team"]["id"]
    assert shown(organizer.browser.get(TEAMS)).count("Asks to enter") == 2
    back = organizer.post_form(f"{TEAMS}/{team}/approval", approval="approved", next=f"{TEAMS}?q=team")
    assert (back.url.query, shown(back).count("Asks to enter")) == (b"q=team", 1)
    away = organizer.post_form(
        f"{PHASE}/teams/{team}/approval", approval="approved", next="//example.invalid"
    )
    assert away.url.host == "testserver" and standing(first)["admitted"]

    shown(organizer.post_form(f"{TEAMS}/{team}/members", user="user-b"))
    assert "terms not accepted" in shown(second.browser.get(OWN))
    assert "terms not accepted" not in shown(second.post_form(f"{OWN}/terms"))
    assert faults(second.post_form(f"{OWN}/name", name=" ")) == ["name"]
    assert "renamed" in shown(second.post_form(f"{OWN}/name", name="renamed"))
    old = link_of(first)
    assert old not in shown(first.post_form(f"{OWN}/invitation"))
    assert "ask its sender" in shown(second.browser.get(old), 404)
    shown(first.post_form(f"{OWN}/members/{first.get(OWN)['team']['members'][1]['id']}"))
    assert members(first) == ["user-a"]
    assert "You have no team yet" in shown(first.post_form(f"{OWN}/leave"))


def test_a_visitor_with_a_link_signs_up_comes_back_and_joins_by_post(site):
    site.apply()
    founder, visitor = site.user("user-a"), site.anonymous
    create(founder, "team-a")
    link = link_of(founder)
    card = visitor.browser.get(link).text.partition("You are invited")[2]
    signup = visitor.browser.get(html.unescape(re.search(r'href="(/signup[^"]+)"', card)[1]))
    target = re.search(r'name="next" value="([^"]+)"', signup.text)[1]
    back = visitor.post_form("/signup", name="user-b", password=PASSWORD, next=target)
    assert back.url.path == link and "Join the team" in shown(back)
    assert visitor.browser.post(link).status_code == 403  # no CSRF token
    assert members(founder) == ["user-a"]
    assert visitor.post_form(link).url.path == OWN
    assert members(founder) == ["user-a", "user-b"]
    assert "in this team already" in shown(visitor.browser.get(link))

    ok(founder.upload())
    late = site.user("user-c")
    assert "membership is locked" in shown(late.browser.get(link))
    assert "Join the team" not in shown(late.post_form(link), 409)


def test_an_organizers_link_makes_a_team_by_form(site):
    site.apply(challenge={"registration": "invite"}, registration="invite")
    person, organizer = site.user("user-a"), site.organizer()
    assert "By invitation only" in shown(person.browser.get(OWN))
    old = organizers_links(organizer)
    organizer.post_form(f"{CHALLENGE}/invitation")
    page = shown(organizer.post_form(f"{PHASE}/invitation"))
    links = organizers_links(organizer)
    assert [link in page for link in (*old.values(), *links.values())] == [False, False, True, True]
    assert faults(person.post_form(links[None])) == ["name"]
    assert "needs an invitation" in shown(person.post_form(links[None], name="team-a"))
    assert "needs an invitation" not in shown(person.post_form(links["davis/main/dev"]))


def test_an_organizer_adds_grants_merges_and_disqualifies_by_forms_alone(site):
    site.apply(phases={slug: {"max_submissions": 5, "closes_at": FUTURE} for slug in ("dev", "final")})
    first, _, second, organizer = *map(site.user, ("user-a", "a, b", "user-c")), site.organizer()
    assert "No teams yet" in shown(organizer.browser.get(TEAMS))
    for typed in ("nobody", " \r\n", "x" * 65):
        assert faults(organizer.post_form(TEAMS, name="team-a", members=typed)) == ["members"]
    path = organizer.post_form(TEAMS, name="team-a", members=" user-a \r\n\r\na, b\r\n").url.path
    assert members(first) == ["user-a", "a, b"]
    other = site.team("team-b", second)
    assert faults(organizer.post_form(f"{path}/members", user="user-c")) == ["user"]
    assert faults(organizer.post_form(f"{path}/name", name="team-b")) == ["name"]
    shown(organizer.post_form(f"{path}/members/{first.get(OWN)['team']['members'][1]['id']}"))

    granting = f"{FINAL}/teams/{path.rpartition('/')[2]}/grant"
    refused = organizer.post_form(granting, extra_attempts="77", closes_at="2099-01-01T00:00")
    assert len(faults(refused)) == refused.text.count('value="77"') == 1
    asked = organizer.post_form(granting, extra_attempts="2", closes_at="2101-01-01T00:00")
    assert 'value="2101-01-01T00:00"' in shown(send(organizer, asked, "Go ahead"))
    assert (standing(first, 1)["limit"], standing(first, 1)["closes_at"]) == (7, LATER)
    assert all(
        text in shown(first.browser.get(OWN)) for text in ("7 left", "2 extra", "2101-01-01 00:00 UTC")
    )

    assert "cannot be undone" in shown(organizer.browser.get(f"{path}/merge", params={"other": other}))
    shown(organizer.post_form(f"{path}/merge", other=other))
    assert "no such team" in shown(organizer.post_form(f"{path}/merge", other=other), 404)
    assert members(first) == ["user-a", "user-c"]

    sent = f"/submissions/{first.submit()['id']}"
    for target in (path, sent):
        assert organizer.post_form(f"{target}/disqualification", reason="").status_code == 422
        assert "Against rule 3." in shown(
            organizer.post_form(f"{target}/disqualification", reason="Against rule 3.")
        )
        assert "Against rule 3." in shown(first.browser.get(OWN))
        shown(organizer.post_form(f"{target}/disqualification", undo="true"))
        assert "Against rule 3." not in shown(first.browser.get(OWN))


def test_organizers_alone_are_offered_a_submission_s_disqualification(site):
    site.apply()
    person, organizer = site.user("user-a"), site.organizer()
    path = f"/submissions/{person.submit()['id']}"
    assert "Disqualify the submission" in shown(organizer.browser.get(path))
    assert faults(organizer.post_form(f"{path}/disqualification")) == ["disqualification-reason"]
    assert "Reinstate the submission" in shown(
        organizer.post_form(f"{path}/disqualification", reason="Late.")
    )
    assert "/disqualification" not in shown(person.browser.get(path))


def test_names_and_reasons_in_any_script_stay_text(site):
    titled = {"title": f"phase{MARKUP}", "max_submissions": 5}
    site.apply(
        phases={
            "dev": titled,
            "final": titled | {"registration": "approval"},
            "third": titled | {"registration": "invite"},
        }
    )
    first, second, guest, organizer = (
        *map(site.user, (f"a{MARKUP}", f"b{MARKUP}", f"c{MARKUP}")),
        site.organizer(),
    )
    names = [f"视频分割 فريق{MARKUP}", f"Команда 🎬 {{{{7*7}}}}{MARKUP}"]
    kept, absorbed = (
        create(who, name)["team"]["id"] for who, name in zip((first, guest), names, strict=True)
    )
    link = link_of(first)
    ok(second.api.post(link))
    ok(first.api.post(f"{FINAL}/registration"))
    pages = [first.browser.get(OWN), guest.browser.get(link), organizer.browser.get(f"{TEAMS}/{kept}")]
    pages.append(organizer.browser.get(TEAMS, params={"q": MARKUP}))
    sent = ok(first.upload(method=MARKUP))["id"]
    pages += [
        organizer.post_form(f"/submissions/{sent}/disqualification", reason=MARKUP),
        organizer.post_form(f"{TEAMS}/{kept}/disqualification", reason=MARKUP),
        organizer.post_form(f"{FINAL}/teams/{kept}/approval", approval="rejected"),
        organizer.browser.get(f"{TEAMS}/{kept}/merge", params={"other": absorbed}),
        guest.post_form(f"{OWN}/name", name=names[0]),
        guest.browser.get(link),
        first.browser.get(OWN),
    ]
    for page in pages:
        assert names[0] in html.unescape(page.text), page.url
        assert "<img src=x" not in page.text and "&amp;lt;" not in page.text, page.url
    assert names[1] in html.unescape(pages[3].text)
