"""Submissions that run past the time or the memory limit."""

from datetime import timedelta

from sqlalchemy import select, update

from maskboard.app.accounts.models import Mail, User
from maskboard.app.kit.database import utcnow
from maskboard.app.submissions.models import Evaluation, Purpose
from maskboard.app.submissions.queue import claims, outcomes
from maskboard.scoring.problems.findings import Finding, InvalidSubmission
from maskboard.worker.evaluator import Evaluator
from maskboard.worker.sandbox import Sandbox
from tests.support.pages import words
from tests.support.samples import PHASE


def send(person, content):
    return person.api.post(f"{PHASE}/submissions", files={"file": ("results.zip", content)})


def overrun(site, person, content):
    submission = send(person, content).raise_for_status().json()["id"]
    with site.db() as db:
        lease = claims.claim(db, [Purpose.SCORE], "tests")
        outcomes.record_overrun(db, lease, Finding("time_limit", "Too slow."), "The setting is LIMIT=1.")
    return submission


def test_the_team_and_the_organizers_are_told(make_site):
    site = make_site(smtp_url="smtp://127.0.0.1", public_url="http://testserver")  # no worker sends them
    site.apply()
    team, organizer = site.user("team-a"), site.organizer()
    with site.db() as db:
        db.execute(update(User).values(email=User.name + "@example.org", wants_notices=True))
        db.commit()

    submission = overrun(site, team, b"slow")

    with site.db() as db:
        mails = {mail.recipient.partition("@")[0]: mail.body for mail in db.scalars(select(Mail))}
    page = team.browser.get(f"/submissions/{submission}").text
    for told in (mails["team-a"], page):
        assert "Too slow." in told
        assert "LIMIT=1" not in told
    assert "LIMIT=1" in mails["organizer"]
    assert "LIMIT=1" in organizer.browser.get(f"/submissions/{submission}").text


def test_repeats_are_limited_until_a_retry_or_the_next_day(site):
    site.apply()
    team, other = site.user("team-a"), site.user("team-b")
    first = overrun(site, team, b"slow")
    again = send(team, b"slow")
    assert (again.status_code, again.json()["id"]) == (200, first)
    overrun(site, team, b"slower")
    overrun(site, team, b"slowest")

    refusal = send(team, b"new")
    assert (refusal.status_code, refusal.json()["code"]) == (429, "too_many_overruns")
    assert 86_000 < int(refusal.headers["Retry-After"]) <= 86_401
    assert send(other, b"new").status_code == 202

    site.organizer().api.post(f"/submissions/{first}/retry").raise_for_status()
    assert send(team, b"new").status_code == 202
    with site.db() as db:
        db.execute(update(Evaluation).values(finished_at=utcnow() - timedelta(hours=25)))
        db.commit()
    assert send(team, b"slower").status_code == 202


def run_out_of_time(site):
    """A real evaluator, whose time limit passes while its scoring process starts."""
    evaluator = Evaluator(site.backend, "tests", [Purpose.SCORE])
    evaluator.sandbox = Sandbox(seconds=0.001, memory_bytes=2**31)
    evaluator.drain()
    evaluator.close()


def test_zips_that_were_queued_at_once_stop_running_at_the_limit(site):
    site.apply(max_submissions=12)
    team = site.user("team-a")
    sent = [team.upload(site.samples.results(seed=seed)).json()["id"] for seed in range(12)]

    run_out_of_time(site)

    causes = [team.get(f"/submissions/{one}")["problems"][0]["code"] for one in sent]
    assert causes == ["time_limit"] * 3 + ["too_many_overruns"] * 9
    assert team.get(f"{PHASE}/quota")["used"] == 0
    page = words(team.browser.get(f"/submissions/{sent[-1]}"))
    assert "Scoring was not started" in page
    assert "on 3 of your team's uploads" in send(team, b"new").json()["detail"]
    assert site.user("team-b").submit()["status"] == "finished"

    site.organizer().api.post(f"/submissions/{sent[-1]}/retry").raise_for_status()
    site.work()
    assert team.get(f"/submissions/{sent[-1]}")["status"] == "finished"


def test_many_workers_start_no_more_of_a_teams_runs_than_may_overrun(site):
    site.apply()
    team, other = site.user("team-a"), site.user("team-b")
    overrun(site, team, b"slow")
    sent = [send(team, b"%d" % number).json()["id"] for number in range(4)]
    others = [send(other, b"%d" % number).json()["id"] for number in range(3)]
    with site.db() as db:
        leases = {
            one.submission_id: one for one in iter(lambda: claims.claim(db, [Purpose.SCORE], "w"), None)
        }
        assert leases.keys() == {*sent[:2], *others}
        outcomes.record_invalid(db, leases[sent[0]], InvalidSubmission([Finding("not_zip", "No zip.")]))
        assert claims.claim(db, [Purpose.SCORE], "w").submission_id == sent[2]
