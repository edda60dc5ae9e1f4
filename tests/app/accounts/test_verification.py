import re

from maskboard.app.accounts import mail
from tests.support.mailbox import Mailbox
from tests.support.site import PASSWORD

C = "/challenges/davis"


def mailed_link(site, mailbox):
    with site.db() as db:
        mail.send_due(db)
    return re.search(r"http://testserver(/verify/\w+)", mailbox.messages[-1].get_content())[1]


def test_a_link_verifies_only_the_address_that_it_went_to(make_site):
    with Mailbox() as mailbox:
        site = make_site(**mailbox.settings)
        person = site.user("team-a")
        assert person.api.post("/account/verification").json()["code"] == "no_address"
        person.post_form("/account/mail", email="a@example.org", verify="true", password=PASSWORD)
        link = mailed_link(site, mailbox)
    assert mailbox.messages[0]["To"] == "a@example.org"
    assert "a@example.org" in site.anonymous.browser.get(link).text
    assert not person.get("/account")["email_verified"]
    assert (
        site.anonymous.api.post(link.replace("verify", "reset"), json={"new_password": PASSWORD}).status_code
        == 404
    )
    for _ in range(2):
        assert "Your address is verified" in site.anonymous.post_form(link).text
    assert person.get("/account")["email_verified"]

    for address, verified in (("a@example.org", True), ("b@example.org", False), ("a@example.org", False)):
        saved = person.api.put("/account/mail", json={"email": address, "password": PASSWORD})
        assert saved.json()["email_verified"] == verified
    assert site.anonymous.api.post(link).json()["code"] == "link_expired"


def test_one_mailbox_gets_few_links_however_many_accounts_ask(make_site):
    with Mailbox() as mailbox:
        site = make_site(**mailbox.settings)
    people = [site.user(name, email="someone@example.org") for name in "abcd"]
    assert [person.api.post("/account/verification").status_code for person in people] == [204, 204, 204, 429]


def test_a_challenge_can_require_it_and_an_admin_can_vouch(site):
    site.apply(challenge={"require_verified_email": True})
    admin, founder, joiner = (
        site.user("admin", is_admin=True),
        *(site.user(n, email=f"{n}@example.org") for n in "ab"),
    )
    assert "require_verified_email: true" in admin.browser.get(f"{C}/file").text
    assert founder.api.post("/account/verification").json()["code"] == "no_mail"
    assert "needs a verified email address" in founder.browser.get(f"{C}/team").text
    for refused in (founder.upload(), founder.api.post(f"{C}/team", json={"name": "Ours"})):
        assert (refused.status_code, refused.json()["code"]) == (403, "email_not_verified")

    vouch = f"/admin/users/{founder.get('/account')['id']}/verification"
    assert admin.api.post(vouch, json={"email": "other@example.org"}).json()["code"] == "address_changed"
    assert admin.api.post(vouch, json={"email": "a@example.org"}).json()["email_verified"]
    invitation = founder.api.post(f"{C}/team", json={"name": "Ours"}).json()["invitation_url"]
    assert (
        joiner.api.post(invitation.removeprefix("http://testserver")).json()["code"] == "email_not_verified"
    )
    site.team("Ours", joiner)
    assert [person.upload().status_code for person in (joiner, founder)] == [403, 202]
