import re

import pytest
from pydantic import ValidationError
from sqlalchemy import update

from maskboard.app.accounts import mail
from maskboard.app.accounts.models import Mail, User
from maskboard.app.kit.database import utcnow
from maskboard.app.kit.settings import Settings
from tests.support.mailbox import Mailbox
from tests.support.samples import PHASE
from tests.support.services import wait_until
from tests.support.site import PASSWORD, Person


def deliver(site):
    with site.db() as db:
        mail.send_due(db)


def test_a_reset_link_is_mailed_and_leads_to_the_public_address(make_site):
    with Mailbox() as mailbox:
        site = make_site(**mailbox.settings)
        site.user("team-a").post_form("/account/mail", email="a@example.org", password=PASSWORD)
        forged = {"Host": "elsewhere.example"}
        answers = [
            site.anonymous.api.post("/reset", json={"name": n}, headers=forged) for n in ("team-a", "x")
        ]
        deliver(site)
    assert [answer.status_code for answer in answers] == [204, 204]
    [message] = mailbox.messages
    assert message["To"] == "a@example.org"
    link = re.search(r"http://testserver/reset/\w+", message.get_content())[0]
    assert "you are logged in" in Person(site).post_form(link, new_password="a different long phrase").text


def test_notices_go_to_those_who_want_them(make_site):
    with Mailbox() as mailbox:
        site = make_site(**mailbox.settings)
        site.apply(track={"scale": "percent"})
        keen = site.user("keen", email="keen@example.org")
        scored = keen.submit()
        keen.submit(site.samples.invalid())
        site.user("quiet", email="quiet@example.org", wants_notices=False).submit()
        deliver(site)
        deliver(site)
    first, second = mailbox.messages
    assert first["Subject"] == "Your submission to davis/main/dev was scored"
    assert f"J&F-Mean: {100 * scored['scores']['global']['J&F-Mean']:.1f}%" in first.get_content()
    assert f"/submissions/{scored['id']}" in first.get_content()
    assert "invalid" in second["Subject"]


def test_mail_waits_out_an_outage(make_site):
    mailbox = Mailbox()
    site = make_site(**mailbox.settings)
    site.apply()
    assert site.user("team-a", email="a@example.org").submit()["status"] == "finished"
    deliver(site)
    with mailbox, site.db() as db:
        db.execute(update(Mail).values(send_after=utcnow()))
        db.commit()
        deliver(site)
    assert len(mailbox.messages) == 1


@pytest.mark.parametrize(
    "address", ["a@example.org, b@example.org", "a@example.org\nBcc: b@example.org", "a"]
)
def test_only_one_plain_address_is_taken(site, address):
    answer = site.user("team-a").api.put("/account/mail", json={"email": address, "password": PASSWORD})
    assert list(answer.json()["fields"]) == ["email"]


def test_mail_needs_the_public_address():
    with pytest.raises(ValidationError, match="MASKBOARD_PUBLIC_URL"):
        Settings(smtp_url="smtp://127.0.0.1:1")


@pytest.mark.slow
@pytest.mark.both_databases
def test_a_real_worker_sends_the_notice(deployment, samples):
    deployment.run("challenge", "apply", samples.challenge_file(deployment.folder / "challenge.yaml"))
    [token] = deployment.tokens("team-a")
    with deployment.backend() as backend, backend.session() as db:
        db.execute(update(User).values(email="a@example.org"))
        db.commit()
    with Mailbox() as mailbox:
        deployment.serve(**mailbox.settings)
        deployment.api(token).post(f"{PHASE}/submissions", files={"file": samples.results().read_bytes()})
        [message] = wait_until(lambda: mailbox.messages, 90)
    assert "was scored" in message["Subject"]
