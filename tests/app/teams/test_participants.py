import csv
import io

from tests.support.forms import send
from tests.support.pages import words
from tests.support.samples import PHASE
from tests.support.site import PASSWORD, Person
from tests.support.world import readable

C = "/challenges/davis"
ZOE = {"full_name": "Zoë Quill", "affiliation": "=Marrowby, North", "email": "zoe@example.org"}


def rows(answer):
    return list(csv.DictReader(io.StringIO(answer.content.decode("utf-8-sig"))))


def test_a_profile_is_given_at_sign_up_and_changed_later(site):
    person = Person(site)
    person.post_form("/signup", name="zq", password=PASSWORD, full_name="Zoë Quill", affiliation="Marrowby")
    send(person, person.browser.get("/account"), "Save profile", affiliation="")
    account = person.browser.get("/api/v1/account").json()
    assert (account["full_name"], account["affiliation"]) == ("Zoë Quill", "")

    other = site.user("other", **ZOE)
    assert other.api.patch("/account", json={"affiliation": "South"}).json()["full_name"] == "Zoë Quill"
    for bad in ("two\nlines", "x" * 201, None):
        assert other.api.patch("/account", json={"full_name": bad}).status_code == 422


def test_organizers_see_who_takes_part_and_teammates_get_no_address(site):
    site.apply()
    organizer, zoe = site.organizer(), site.user("zq", **ZOE)
    early = site.user("early", email="early@example.org", email_is_private=True)
    site.user("bystander", email="bystander@example.org")
    site.team("Ours", zoe, early)
    listed = rows(organizer.api.get(f"{C}/participants.csv"))
    assert [[row[key] for key in ("team", "user", *ZOE, "email_verified")] for row in listed] == [
        ["Ours", "zq", "Zoë Quill", "'=Marrowby, North", "zoe@example.org", "false"],
        ["Ours", "early", "", "", "", "false"],
    ]
    [team] = organizer.get(f"{C}/teams", q="marrowby")["items"]
    assert ZOE.items() <= team["members"][0].items()
    for path in (f"{C}/teams", f"{C}/teams/{team['id']}"):
        assert "Zoë Quill · =Marrowby, North · zoe@example.org (not verified)" in words(
            organizer.browser.get(path)
        )
    for answer in (early.api.get(f"{C}/team"), early.browser.get(f"{C}/team")):
        assert "Zoë Quill" in answer.text
        assert "zoe@" not in answer.text

    early.api.put("/account/mail", json={"email": "early@example.org", "password": PASSWORD})
    assert rows(organizer.browser.get(f"{C}/participants.csv"))[1]["email"] == "early@example.org"


def test_every_way_in_says_what_organizers_will_see(site):
    site.apply()
    zoe, founder = site.user("zq", **ZOE), site.user("founder")
    link = founder.api.post(f"{C}/team", json={"name": "Ours"}).json()["invitation_url"]
    founder.api.put(f"{C}/team/byline", json={"show_members": True})
    for path in (f"{C}/team", PHASE, link):
        assert "For you, that is: zq · Zoë Quill · =Marrowby, North · zoe@example.org" in words(
            zoe.browser.get(path)
        )
    assert "This team shows its members' names on the leaderboards" in words(zoe.browser.get(link))
    assert zoe.get("/account/disclosure") == {"name": "zq", **ZOE}


def test_the_board_names_members_only_while_their_team_chooses_so(site):
    site.apply()
    organizer, zoe = site.organizer(), site.user("zq", **ZOE)
    team = site.team("Ours", zoe, site.user("mate", affiliation="=marrowby, north"))
    zoe.submit()

    def shown():
        boards = [site.anonymous.browser.get(f"{PHASE}/leaderboard{kind}") for kind in ("", ".csv", ".json")]
        texts = map(readable, [*boards, organizer.api.get(f"{C}/site.zip")])
        [everywhere] = {("Zoë Quill" in text, "Marrowby" in text, "zoe@" in text) for text in texts}
        return everywhere

    assert shown() == (False, False, False)
    send(zoe, zoe.browser.get(f"{C}/team"), "Save the choice", show_affiliation="true")
    assert shown() == (False, True, False)
    organizer.api.post(f"{C}/archive")
    zoe.api.put(f"{C}/team/byline", json={"show_members": True, "show_affiliation": True})
    assert shown() == (True, True, False)
    [entry] = site.anonymous.get(f"{PHASE}/leaderboard")["entries"]
    assert (entry["members"], entry["affiliations"]) == (["Zoë Quill", "mate"], ["=Marrowby, North"])
    organizer.api.post(f"{C}/teams/{team}/merge", json={"other": site.team("Shy", site.user("shy"))})
    assert shown() == (False, False, False)


def test_many_teams_are_decided_on_at_once_or_none_is(site):
    site.apply(challenge={"registration": "approval"}, registration="approval")
    organizer = site.organizer()
    a, b, c = (
        site.user(name).api.post(f"{C}/team", json={"name": name}).json()["team"]["id"] for name in "abc"
    )

    def approvals():
        listed = rows(organizer.api.get(f"{C}/participants.csv"))
        return [(row["approval"], row["approval main/dev"]) for row in listed]

    assert (
        organizer.api.post(f"{C}/approvals", json={"teams": [a, 999], "approval": "approved"}).status_code
        == 404
    )
    assert approvals() == [("pending", "")] * 3
    organizer.api.post(f"{PHASE}/approvals", json={"teams": [a, c, a], "approval": "approved"})
    page = organizer.browser.get(f"{C}/teams")
    assert "Tick at least one team" in send(organizer, page, "Approve the ticked").text
    done = send(organizer, page, "Approve the ticked", **{f"team.{a}": "on", f"team.{b}": "on"})
    assert "Approved 2 teams for the challenge." in done.text
    send(organizer, done, "Decline the ticked", scope="davis/main/dev", **{f"team.{c}": "on"})
    assert approvals() == [("approved", "approved"), ("approved", ""), ("pending", "rejected")]
