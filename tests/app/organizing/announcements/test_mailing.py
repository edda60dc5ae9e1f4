"""Announcements by mail, through a real mail server."""

import asyncio
import re
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import update

from maskboard.app.accounts.mail import MAX_TRIES
from maskboard.app.kit.database import utcnow
from maskboard.app.organizing.announcements import sending
from maskboard.app.organizing.announcements.models import Delivery
from tests.support.forms import send
from tests.support.mailbox import Mailbox
from tests.support.samples import PHASE
from tests.support.site import Person

NEWS = "/challenges/davis/announcements"


class FussyMailbox(Mailbox):
    """It answers the addresses in `replies` with those, and holds each mail while `open` is not set."""

    def __init__(self):
        super().__init__()
        self.replies, self.asked = {}, []
        self.open, self.holding = threading.Event(), threading.Event()
        self.open.set()

    async def handle_RCPT(self, _server, _session, envelope, address, _options):
        self.asked.append(address)
        envelope.rcpt_tos.append(address)
        return self.replies.get(address, "250 OK")

    async def handle_DATA(self, server, session, envelope):
        self.holding.set()
        await asyncio.to_thread(self.open.wait, 60)
        assert len(envelope.rcpt_tos) == 1
        return await super().handle_DATA(server, session, envelope)

    def take(self):
        taken, self.messages = self.messages, []
        return sorted(message["To"].partition("@")[0] for message in taken)


@pytest.fixture
def mailbox():
    with FussyMailbox() as running:
        yield running


@pytest.fixture
def site(make_site, mailbox):
    made = make_site(**mailbox.settings)
    made.apply()
    return made


def entrant(site, name, **columns):
    person = site.user(name, **{"email": f"{name}@example.org"} | columns)
    person.team_id = site.team(name, person)
    return person


def announce(organizer, title, mail_to="all"):
    posted = organizer.api.post(NEWS, json={"title": title, "text": "Größe", "mail_to": mail_to})
    return f"{NEWS}/{posted.raise_for_status().json()['id']}"


def deliver(site, *, later=False):
    with site.db() as db:
        if later:
            db.execute(update(Delivery).values(send_after=utcnow()))
            db.commit()
        sending.send_due(db)


def test_it_goes_once_to_each_member_of_all_teams_or_of_a_phases(site, mailbox):
    organizer = site.organizer()
    pair = [site.user(name, email=f"{name}@example.org") for name in ("one", "two")]
    site.team("Pair", *pair)
    pair[0].upload().raise_for_status()
    approved, _, declined, barred = (
        entrant(site, name) for name in ("approved", "idle", "declined", "barred")
    )
    entrant(site, "unknown", email=None)
    entrant(site, "disabled", is_disabled=True)
    site.user("teamless", email="teamless@example.org")
    for path, body in [
        (f"{PHASE}/teams/{approved.team_id}/approval", {"approval": "approved"}),
        (f"/challenges/davis/teams/{declined.team_id}/approval", {"approval": "rejected"}),
        (f"/challenges/davis/teams/{barred.team_id}/disqualification", {"reason": "Two accounts"}),
    ]:
        organizer.api.put(path, json=body).raise_for_status()

    mistyped = organizer.api.post(NEWS, json={"title": "News", "mail_to": "dev"})
    assert mistyped.json()["fields"] == {"mail_to": "Mail it to one of: all, main/dev."}
    path = announce(organizer, "Größere Frist", "main/dev")
    assert (mailbox.asked, organizer.get(path)["mail"]["waiting"]) == ([], 3)
    with ThreadPoolExecutor() as workers:
        list(workers.map(deliver, [site] * 3))
    assert mailbox.messages[0]["Subject"] == "[Synthetic DAVIS] Größere Frist"
    assert mailbox.messages[0].get_content().split()[:2] == ["Größe", f"http://testserver{path}"]
    assert mailbox.take() == ["approved", "one", "two"]

    organizer.api.post(f"{path}/mail", json={"mail_to": "all"})
    deliver(site, later=True)
    assert mailbox.take() == ["idle"]
    assert (organizer.get(path)["mail"], approved.get(path)["mail"]) == (
        {"waiting": 0, "sent": 4, "failed": 0},
        None,
    )


def test_each_way_to_opt_out_stops_even_the_mail_that_is_waiting(site, mailbox):
    organizer = site.organizer()
    *_, logged_in, _ = (entrant(site, name) for name in ("link", "button", "page", "stays"))
    announce(organizer, "First")
    deliver(site)
    by_link, by_button = mailbox.messages[:2]
    mailbox.take()
    announce(organizer, "Second")

    visitor = Person(site)
    page = visitor.browser.get(re.search(r"\S+/unsubscribe/\S+", by_link.get_content())[0])
    opted_out = send(visitor, page, "Stop mailing me")
    one_click = dict(by_button.raw_items())["List-Unsubscribe"].strip("<>")
    assert "Stop mailing me" in visitor.browser.get(one_click).text
    form = dict([by_button["List-Unsubscribe-Post"].split("=")])
    assert Person(site).browser.post(one_click, data=form).status_code == 204
    send(logged_in, logged_in.browser.get(NEWS), "Stop mailing me")
    deliver(site)
    assert mailbox.take() == ["stays"]

    send(visitor, opted_out, "Mail me again")
    logged_in.api.put("/challenges/davis/subscription", json={"subscribed": True})
    announce(organizer, "Third")
    deliver(site)
    assert mailbox.take() == ["link", "page", "stays"]


def test_a_passing_refusal_is_retried_and_holds_nobody_else_up(site, mailbox):
    organizer = site.organizer()
    for name in ("gone", "full", "fine"):
        entrant(site, name)
    mailbox.replies = {"gone@example.org": "550 No such user", "full@example.org": "452 Try later"}
    path = announce(organizer, "News")
    deliver(site)
    deliver(site)
    assert (len(mailbox.asked), organizer.get(path)["mail"]) == (3, {"waiting": 1, "sent": 1, "failed": 1})
    for _ in range(MAX_TRIES):
        deliver(site, later=True)
    assert [mailbox.asked.count(address) for address in mailbox.replies] == [1, MAX_TRIES]
    assert (mailbox.take(), organizer.get(path)["mail"]["failed"]) == (["fine"], 2)

    mailbox.replies = {}
    question = send(organizer, organizer.browser.get(path), "Mail")
    assert "All teams: “News” goes to 2 people" in question.text
    send(organizer, question, "Mail it")
    deliver(site)
    assert mailbox.take() == ["full", "gone"]


def test_mail_waits_for_a_dead_server_unless_its_announcement_is_removed(make_site):
    mailbox = Mailbox()
    site = make_site(**mailbox.settings)
    site.apply()
    organizer, _ = site.organizer(), entrant(site, "team-a")
    announce(organizer, "Kept")
    mistake = announce(organizer, "A mistake")
    deliver(site)
    organizer.api.delete(mistake).raise_for_status()
    with mailbox:
        deliver(site, later=True)
    assert [message["Subject"] for message in mailbox.messages] == ["[Synthetic DAVIS] Kept"]


def test_a_title_arrives_in_the_subject_as_it_was_typed(site, mailbox):
    organizer, _ = site.organizer(), entrant(site, "team-a")
    titles = ["On =?utf-8?q?one=0Atwo?= in titles", "Long, plain; " * 14 + "end", "截止日期 " * 30 + "🙂"]
    for title in titles:
        announce(organizer, title)
    deliver(site)
    assert [message["Subject"] for message in mailbox.messages] == [f"[Synthetic DAVIS] {t}" for t in titles]


def test_pages_and_scoring_go_on_while_the_mail_server_stalls(site, mailbox):
    organizer, team = site.organizer(), entrant(site, "team-a")
    path = announce(organizer, "News")
    mailbox.open.clear()
    with ThreadPoolExecutor() as worker:
        stalled = worker.submit(deliver, site)
        assert mailbox.holding.wait(30)
        assert site.backend.engine.pool.checkedout() == 0
        assert team.submit()["status"] == "finished"
        assert "1 waiting" in organizer.browser.get(path).text
        assert not stalled.done()
        mailbox.open.set()
    assert organizer.get(path)["mail"]["sent"] == 1
