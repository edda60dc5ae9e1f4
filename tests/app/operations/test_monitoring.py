"""/healthz, /readyz, /metrics and the logs."""

import json
import shutil
from datetime import timedelta

import pytest
from prometheus_client.parser import text_string_to_metric_families
from sqlalchemy import update

from maskboard.app.kit.database import utcnow
from maskboard.app.kit.logs import configure_logging
from maskboard.app.submissions.models import Evaluation
from maskboard.app.submissions.queue import workers
from tests.support.samples import PHASE


def scrape(site, token):
    return site.anonymous.browser.get("/metrics", headers={"Authorization": f"Bearer {token}".encode()})


def samples_of(site):
    families = text_string_to_metric_families(scrape(site, "for-prometheus").raise_for_status().text)
    return {(s.name, *s.labels.values()): s.value for family in families for s in family.samples}


def test_readiness_names_what_is_out_of_reach(site):
    get = site.anonymous.browser.get
    assert (get("/readyz").status_code, set(get("/readyz").json().values())) == (200, {"ok"})

    shutil.rmtree(site.settings.data_dir / "files")

    assert get("/readyz").status_code == 503
    assert get("/readyz").json() == {"database": "ok", "broker": "ok", "storage": "unreachable"}
    assert get("/healthz").json() == {"status": "ok"}


@pytest.mark.parametrize("metrics_token", [None, "for-prometheus"])
def test_metrics_are_not_public(make_site, metrics_token):
    site = make_site(metrics_token=metrics_token)
    site.apply()
    admin = site.user("admin", is_admin=True)

    assert site.anonymous.browser.get("/metrics", follow_redirects=False).status_code == 401
    for token in ("", "None", "for-prometheu", "für-prometheus"):
        assert scrape(site, token).status_code == 401
    assert scrape(site, site.organizer().token).status_code == 403
    assert scrape(site, admin.token).status_code == 200
    assert scrape(site, "for-prometheus").status_code == (200 if metrics_token else 401)


def test_metrics_follow_the_work(make_site):
    site = make_site(metrics_token="for-prometheus")
    site.apply()
    team, before = site.user("team-a"), samples_of(site)
    team.submit()
    team.submit(site.samples.invalid())
    for seed in (1, 2):
        team.upload(site.samples.results(seed=seed))
    with site.db() as db:
        now, change = utcnow(), update(Evaluation)
        db.execute(change.filter_by(status="queued").values(created_at=now - timedelta(hours=1)))
        db.execute(
            change.filter_by(status="finished").values(started_at=now - timedelta(seconds=7), finished_at=now)
        )
        workers.announce(db, "worker")

    after = samples_of(site)

    expected = {
        ("maskboard_workers",): 1,
        ("maskboard_queue_depth", "score"): 2,
        ("maskboard_outcomes", "score", "finished"): 1,
        ("maskboard_outcomes", "score", "invalid"): 1,
        ("maskboard_oldest_wait_seconds", "score"): pytest.approx(3600, abs=120),
    }
    assert {key: after[key] for key in expected} == expected
    assert {before[key] for key in expected} == {0}
    assert after["maskboard_scoring_seconds", "0.5"] == 7
    route = "/api/v1/challenges/{challenge}/tracks/{track}/phases/{phase}/submissions"
    uploads = ("maskboard_request_seconds_count", "POST", route, "202")
    assert after[uploads] - before.get(uploads, 0) == 4


def test_logs_tie_a_request_to_its_submission_and_hold_no_secret(site, capsys):
    site.apply()
    team = site.user("team-a")
    configure_logging()  # onto the captured stream
    try:
        response = team.upload(method='"}\\n{"event": "forged"}')
        site.work()
        team.api.get(f"{PHASE}%0A%7B%22event%22:%22forged%22%7D")
        text = capsys.readouterr().err
    finally:
        with capsys.disabled():
            configure_logging()

    entries = [json.loads(line) for line in text.splitlines()]
    request_id, submission_id = response.headers["X-Request-ID"], response.json()["id"]
    assert [e["event"] for e in entries if e.get("request_id") == request_id] == [
        "submission_accepted",
        "request",
    ]
    assert [e["event"] for e in entries if e.get("submission_id") == submission_id] == [
        "submission_accepted",
        "scoring_started",
        "submission_ended",
    ]
    assert all(entry["timestamp"] and entry["level"] and entry["event"] != "forged" for entry in entries)
    assert team.token not in text
