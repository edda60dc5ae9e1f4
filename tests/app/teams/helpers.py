"""Shorthand for the tests of teams."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from urllib.parse import urlsplit

from sqlalchemy import select

from maskboard.app.audit.models import AuditEvent
from maskboard.app.audit.views import with_names
from maskboard.app.teams.models import Team
from tests.support.samples import PHASE

CHALLENGE = "/challenges/davis"
OWN = f"{CHALLENGE}/team"
TEAMS = f"{CHALLENGE}/teams"
FINAL = f"{CHALLENGE}/tracks/main/phases/final"
PAST, FUTURE, LATER = "2020-01-01T00:00:00Z", "2100-01-01T00:00:00Z", "2101-01-01T00:00:00Z"


def ok(response):
    assert response.is_success, response.text
    return response.json() if response.content else None


def refusal(response):
    assert not response.is_success, response.text
    return response.status_code, response.json()["code"]


def create(person, name, **more):
    return ok(person.api.post(OWN, json={"name": name, **more}))


def link_of(person):
    """The path of their team's invitation."""
    return urlsplit(person.get(OWN)["invitation_url"]).path


def organizers_links(organizer):
    listed = organizer.get(f"{CHALLENGE}/invitations")["items"]
    return {link["phase"]: urlsplit(link["url"]).path for link in listed}


def members(person):
    return [member["name"] for member in person.get(OWN)["team"]["members"]]


def standing(person, index=0):
    return person.get(OWN)["team"]["phases"][index]


def board(person):
    return [
        (entry["team"], entry["submission_id"]) for entry in person.get(f"{PHASE}/leaderboard")["entries"]
    ]


def merge(organizer, kept, absorbed):
    return organizer.api.post(f"{TEAMS}/{kept}/merge", json={"other": absorbed})


def grant(organizer, team, phase=PHASE, **given):
    return organizer.api.put(f"{phase}/teams/{team}/grant", json=given)


def decide(organizer, team, approval, scope=CHALLENGE):
    return organizer.api.put(f"{scope}/teams/{team}/approval", json={"approval": approval})


def send(site, person, seed, **options):
    """Each seed is another valid zip."""
    return person.upload(site.samples.results(seed=seed), **options)


def events(site, action=None):
    with site.db() as db:
        every = with_names(db, db.scalars(select(AuditEvent).order_by(AuditEvent.id)).all())
        return [event for event in every if action in (None, event.action)]


def baseline(site):
    """Its id, and the path that its invitation would have."""
    with site.db() as db:
        challenge = site.phase(db).challenge
        team = Team(challenge=challenge, name="base", name_key="base", approval="approved", is_baseline=True)
        db.add(team)
        db.commit()
        return team.id, f"{CHALLENGE}/invitations/{team.invite_code}"


def together(*calls):
    """Start them at one instant, each in a thread, and return what they return."""
    start = threading.Barrier(len(calls))

    def run(call):
        start.wait(30)
        return call()

    with ThreadPoolExecutor(len(calls)) as pool:
        return list(pool.map(run, calls))


@contextmanager
def held_at(owner, step, call):
    """Run `call` in a thread, and keep it from returning from `owner.step` while the block runs."""
    reached, resume, real = threading.Event(), threading.Event(), getattr(owner, step)

    def pausing(*args):
        setattr(owner, step, real)
        result = real(*args)
        reached.set()
        resume.wait(30)
        return result

    setattr(owner, step, pausing)
    with ThreadPoolExecutor(1) as pool:
        outcome = pool.submit(call)
        try:
            assert reached.wait(30)
            yield outcome
        finally:
            resume.set()
