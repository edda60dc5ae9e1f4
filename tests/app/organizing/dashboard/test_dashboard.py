from datetime import timedelta

from sqlalchemy import event, select, update

from maskboard.app.kit.database import utcnow
from maskboard.app.submissions.models import Evaluation, Purpose, Status, Submission
from maskboard.app.submissions.queue import claims, outcomes, workers
from maskboard.app.submissions.queue.workers import WorkerPresence
from maskboard.app.teams.models import Approval, Participation, Team
from tests.support.samples import PHASE, REFERENCE

DAVIS = "/challenges/davis"
OTHER = "/challenges/other/tracks/main/phases/dev"
CAUSE = "Traceback\nMemoryError: <too big>"


def crash(site, purpose=Purpose.SCORE):
    """The next run crashes until it is given up on."""
    with site.db() as db:
        for _ in range(outcomes.MAX_TRIES):
            db.execute(update(Evaluation).values(not_before=None))
            outcomes.record_crash(db, claims.claim(db, [purpose], "tests"), CAUSE)


def failed_upload(site, person, seed=0):
    id_ = person.upload(site.samples.results(seed=seed)).json()["id"]
    crash(site)
    return id_


def test_the_queue_counts_only_this_challenges_uploads(site):
    site.apply()
    site.apply(challenge={"slug": "other"})
    organizer, team = site.organizer(), site.user("team-a")
    assert organizer.get(f"{DAVIS}/dashboard")["queue"]["oldest_wait_seconds"] is None
    for seed in range(4):
        team.upload(site.samples.results(seed=seed))
    team.upload(phase=OTHER)
    with site.db() as db:
        claims.claim(db, [Purpose.SCORE], "tests")
        for id_, values in (
            (2, {"created_at": utcnow() - timedelta(minutes=10)}),
            (4, {"purpose": Purpose.SESSION, "status": Status.RUNNING}),
            (5, {"created_at": utcnow() - timedelta(days=1)}),
        ):
            db.execute(update(Evaluation).filter_by(id=id_).values(values))
        db.commit()
    shown = organizer.get(f"{DAVIS}/dashboard")["queue"]
    assert (shown["waiting"], shown["running"], shown["background"]) == (2, 1, 0)
    assert 600 <= shown["oldest_wait_seconds"] < 660
    assert "10 min" in organizer.browser.get(f"{DAVIS}/dashboard").text


def test_it_warns_unless_a_worker_is_alive(site):
    site.apply()
    organizer, warning = site.organizer(), "No worker is running"
    with site.db() as db:
        db.add(WorkerPresence(name="silent", seen_at=utcnow() - timedelta(minutes=5)))
        db.commit()
        assert warning in organizer.browser.get(f"{DAVIS}/dashboard").text
        workers.announce(db, "alive")
    assert warning not in organizer.browser.get(f"{DAVIS}/dashboard").text
    assert [worker["name"] for worker in organizer.get(f"{DAVIS}/dashboard")["workers"]] == ["alive"]


def test_submissions_are_counted_by_utc_day(site):
    site.apply()
    organizer, team = site.organizer(), site.user("team-a")
    midnight = utcnow().replace(year=2026, month=3, day=2, hour=0, minute=0, second=0, microsecond=0)
    with site.db() as db:
        for seed, seconds in enumerate((-1, 0, 86_399)):
            id_ = team.upload(site.samples.results(seed=seed)).json()["id"]
            arrived = midnight + timedelta(seconds=seconds)
            db.execute(update(Submission).filter_by(public_id=id_).values(created_at=arrived))
            db.commit()
    assert organizer.get(f"{DAVIS}/dashboard")["days"] == [
        {"day": "2026-03-01", "submissions": 1},
        {"day": "2026-03-02", "submissions": 2},
    ]
    assert "2026-03-02" in organizer.browser.get(f"{DAVIS}/dashboard").text


def test_teams_that_wait_for_approval_are_listed(site):
    site.apply()
    ids = [site.team(name, site.user(name)) for name in ("team-a", "team-b", "team-c")]
    with site.db() as db:
        db.get(Team, ids[0]).approval = Approval.PENDING
        db.add(Participation(phase_id=site.phase(db).id, team_id=ids[1], approval=Approval.PENDING))
        db.commit()
    state = site.organizer().get(f"{DAVIS}/dashboard")
    assert state["applicants"] == [{"team": "team-a", "phase": None}, {"team": "team-b", "phase": REFERENCE}]
    assert state["applicants_total"] == 2


def test_a_failure_shows_its_cause_and_a_retry_scores_it(site):
    site.apply(max_submissions=1)
    organizer, team = site.organizer(), site.user("team-a")
    id_ = failed_upload(site, team)
    (failure,) = organizer.get(f"{DAVIS}/dashboard")["failures"]
    assert (failure["submission_id"], failure["error"], failure["tries"]) == (id_, CAUSE, 3)
    assert failure["can_retry"] and failure["needs_attempt"]
    assert "MemoryError: &lt;too big&gt;" in organizer.browser.get(f"{DAVIS}/dashboard").text

    assert team.api.post(f"/submissions/{id_}/retry").status_code == 403
    assert team.post_form(f"/submissions/{id_}/retry").status_code == 403
    assert site.user("rival").api.post(f"/submissions/{id_}/retry").status_code == 404
    assert "in the queue again" in organizer.post_form(f"/submissions/{id_}/retry").text
    assert organizer.api.post(f"/submissions/{id_}/retry").status_code == 409
    site.work()
    assert team.get(f"/submissions/{id_}")["status"] == "finished"
    assert team.get(f"{PHASE}/quota")["remaining"] == 0
    assert organizer.get(f"{DAVIS}/dashboard")["failures_total"] == 0


def test_a_retry_buys_no_extra_score(site):
    site.apply(max_submissions=1)
    organizer, team = site.organizer(), site.user("team-a")
    id_ = failed_upload(site, team)
    team.submit(site.samples.results(seed=1))
    assert organizer.api.post(f"/submissions/{id_}/retry").json()["code"] == "quota_exceeded"
    page = organizer.post_form(f"/submissions/{id_}/retry")
    assert page.status_code == 403 and "Grant the team an extra one" in page.text
    assert team.get(f"/submissions/{id_}")["status"] == "failed"


def test_a_failed_stability_run_is_listed_until_it_is_run_again(site):
    truth = {"path": str(site.samples.results(1)), "set": None}
    site.apply(track={"protocol": "single-object", "stability": True}, truth=truth)
    organizer = site.organizer()
    site.user("team-a").upload()
    site.work(Purpose.SCORE)
    assert organizer.get(f"{DAVIS}/dashboard")["queue"]["background"] == 1
    crash(site, Purpose.STABILITY)
    (failure,) = organizer.get(f"{DAVIS}/failures")["items"]
    assert (failure["purpose"], failure["can_retry"]) == ("stability", False)
    with site.db() as db:
        claims.enqueue(db, db.scalar(select(Submission)), Purpose.STABILITY)
        db.commit()
    assert organizer.get(f"{DAVIS}/failures")["items"] == []


def test_more_teams_failures_and_flags_take_no_more_queries(site):
    site.apply()
    organizer = site.organizer()

    def queries_after_adding(numbers):
        for number in numbers:
            team = site.user(f"team-{number}")
            failed_upload(site, team, seed=number)
            team.submit(site.samples.results(quality=1))
        statements = []

        def record(*args):
            statements.append(args[2])

        event.listen(site.backend.engine, "before_cursor_execute", record)
        assert organizer.browser.get(f"{DAVIS}/dashboard").status_code == 200
        event.remove(site.backend.engine, "before_cursor_execute", record)
        return len(statements)

    assert queries_after_adding([0]) >= queries_after_adding(range(1, 7))
    state = organizer.get(f"{DAVIS}/dashboard")
    assert (len(state["failures"]), state["failures_total"]) == (5, 7)
    assert (len(state["flags"]), state["flags_total"]) == (5, 8)
    for name, total in (("failures", 7), ("flags", 8)):
        first = organizer.get(f"{DAVIS}/{name}", limit=5)
        rest = organizer.api.get(first["next"]).json()
        assert (len(first["items"] + rest["items"]), rest["next"]) == (total, None)
        assert "team-0" in organizer.browser.get(f"{DAVIS}/{name}").text


def test_only_organizers_get_in(site):
    site.apply()
    site.apply(challenge={"slug": "other"})
    outsiders = site.user("team-a"), site.organizer("elsewhere", challenge="other")
    names = ("dashboard", "failures", "flags", "audit", "baselines", "exports", "site.zip")
    for path in [f"{DAVIS}/{name}" for name in names] + [f"{PHASE}/submissions.csv", f"{PHASE}/entries.zip"]:
        assert site.anonymous.api.get(path).status_code == 401, path
        assert site.anonymous.browser.get(path).url.path == "/login", path
        for outsider in outsiders:
            assert outsider.api.get(path).status_code == outsider.browser.get(path).status_code == 403, path
