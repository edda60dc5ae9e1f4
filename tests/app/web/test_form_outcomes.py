"""A form says what it did, and asks before it does what its sender cannot have meant."""

from tests.support.forms import form_of, send
from tests.support.mailbox import Mailbox
from tests.support.pages import words
from tests.support.paperwork import QUESTIONS, answering
from tests.support.samples import PHASE
from tests.support.site import PASSWORD

CHALLENGE = "/challenges/davis"


def test_upload_again_fills_the_form_in(site):
    site.apply(questions=QUESTIONS)
    team, typed = site.user("team-a"), {"method": "Mine", "description": "Long"} | answering(backbone="ViT")
    invalid = team.submit(site.samples.invalid(), **typed)["id"]
    team.submit(**answering(backbone="ResNet", gpus="8"))
    _, fields = form_of(team.browser.get(f"/submissions/{invalid}/again"), "Upload and score")
    assert fields.items() >= (typed | answering(gpus="")).items()


def test_a_removed_member_is_asked_before_becoming_a_team_of_one(site):
    site.apply()
    member = site.user("member")
    team = site.team("Amber", site.user("captain"), member)
    form, file = member.browser.get(PHASE), {"file": ("a.zip", site.samples.results().read_bytes())}
    member_id = next(
        m["id"] for m in member.get(f"{CHALLENGE}/team")["team"]["members"] if m["name"] == "member"
    )
    site.organizer().api.delete(f"{CHALLENGE}/teams/{team}/members/{member_id}").raise_for_status()

    asked = send(member, form, "Upload and score", files=file, method="Mine")
    assert "no longer in the team" in asked.text and member.get(f"{CHALLENGE}/team")["team"] is None
    sent = member.get(send(member, asked, "Go ahead", files=file).url.path)
    assert (sent["team"], sent["method"]) == ("member", "Mine")


def test_an_archived_entry_is_final_but_names_can_be_hidden(site):
    site.apply(questions=QUESTIONS)
    team, organizer = site.user("team-a"), site.organizer()
    path = f"/submissions/{team.submit(method='Final')['id']}"
    team.api.put(f"{CHALLENGE}/team/byline", json={"show_members": True}).raise_for_status()
    old_tab = team.browser.get(path)
    organizer.api.post(f"{CHALLENGE}/archive").raise_for_status()

    assert team.api.patch(path, json={"method": "Late"}).json()["code"] == "archived"
    refused = send(team, old_tab, "Save the answers", **answering(extra_data="no"))
    assert refused.status_code == 409 and "Save the answers" not in refused.text
    assert (team.get(path)["method"], team.get(path)["answers"]) == ("Final", {})
    assert team.api.put(f"{CHALLENGE}/team/byline", json={"show_members": False}).status_code == 200
    assert organizer.api.patch(path, json={"method": "Corrected"}).json()["method"] == "Corrected"


def test_an_address_whose_link_must_wait_is_said_to_be_saved(make_site):
    with Mailbox() as mailbox:
        person = make_site(**mailbox.settings).user("team-a")
        for number in range(4):
            typed = {"email": f"a{number}@example.org", "verify": "true", "password": PASSWORD}
            answer = person.post_form("/account/mail", **typed)
    assert answer.status_code == 200 and "address is saved, but no link was mailed" in words(answer)
    assert person.get("/account")["email"] == "a3@example.org"


def test_a_taken_short_name_marks_only_its_own_form(site):
    site.apply()
    admin = site.user("root", is_admin=True)
    refused = send(admin, admin.browser.get("/new-challenge"), "Create draft", title="Again", slug="davis")
    assert (refused.text.count("aria-invalid"), refused.text.count('value="davis" id=')) == (1, 1)


def test_making_a_competitor_an_organizer_needs_confirming(site):
    site.apply()
    organizer, path = site.organizer(), f"{CHALLENGE}/organizers"
    site.team("Amber", site.user("team-a"))
    assert organizer.api.post(path, json={"name": "team-a"}).json()["code"] == "needs_confirmation"
    asked = send(organizer, organizer.browser.get(path), "Add", name="team-a")
    assert "team-a competes in the team Amber" in words(asked) and len(organizer.get(path)["items"]) == 1
    assert "is an organizer now" in send(organizer, asked, "Go ahead").text
