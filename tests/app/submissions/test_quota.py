from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from sqlalchemy import update

from maskboard.app.kit.database import utcnow
from maskboard.app.submissions.models import Purpose, Submission
from maskboard.app.submissions.queue import claims, outcomes
from tests.support.samples import PHASE
from tests.support.services import free_port

pytestmark = pytest.mark.both_databases


def upload(site, person, seed):
    return person.upload(site.samples.results(seed=seed))


def test_the_sixth_is_refused_whatever_the_team_hides(site):
    site.apply(max_submissions=5)
    person = site.user("team-a")
    for seed in range(5):
        done = person.submit(site.samples.results(seed=seed))
        person.api.patch(f"/submissions/{done['id']}", json={"listed": False}).raise_for_status()
        assert person.api.delete(f"/submissions/{done['id']}").status_code == 405
        assert person.api.post(f"/submissions/{done['id']}/cancel").status_code == 409
    sixth = upload(site, person, 5)
    assert (sixth.status_code, sixth.json()["code"]) == (403, "quota_exceeded")
    quota = person.get(f"{PHASE}/quota")
    assert (quota["used"], quota["remaining"], quota["resets_at"]) == (5, 0, None)


def test_without_a_limit_nothing_remains_to_count(site):
    site.apply()
    person = site.user("team-a")
    assert [upload(site, person, seed).status_code for seed in range(7)] == [202] * 7
    quota = person.get(f"{PHASE}/quota")
    assert (quota["used"], quota["remaining"]) == (7, None)


def test_the_daily_limit_renews_at_utc_midnight(site):
    site.apply(max_per_day=1, max_submissions=2)
    person = site.user("team-a")
    upload(site, person, 0)
    refused = upload(site, person, 1)
    midnight = utcnow().replace(hour=0, minute=0, second=0, microsecond=0)
    assert (refused.status_code, refused.json()["code"]) == (429, "daily_limit")
    left = (midnight + timedelta(days=1) - utcnow()).total_seconds()
    assert int(refused.headers["Retry-After"]) == pytest.approx(left, abs=60)
    with site.db() as db:
        db.execute(update(Submission).values(created_at=midnight - timedelta(seconds=1)))
        db.commit()
    assert upload(site, person, 1).status_code == 202
    assert upload(site, person, 2).json()["code"] == "quota_exceeded"


@pytest.mark.parametrize(
    "window", [{"opens_at": "2999-01-01T00:00:00Z"}, {"closes_at": "2001-01-01T00:00:00Z"}]
)
def test_outside_its_window_a_phase_is_closed(site, window):
    site.apply(**window)
    answer = site.user("team-a").upload()
    assert (answer.status_code, answer.json()["code"]) == (403, "phase_closed")
    assert next(iter(window.values()))[:10] in answer.json()["detail"]


def test_what_arrived_in_time_is_scored_after_the_deadline(site):
    site.apply()
    person = site.user("team-a")
    sent = person.upload().json()["id"]
    site.apply(closes_at=utcnow().isoformat())
    site.work()
    assert person.get(f"{PHASE}/leaderboard")["entries"][0]["submission_id"] == sent


def test_invalid_uploads_are_rate_limited_by_team(make_site):
    site = make_site(invalid_uploads_per_team=2)
    site.apply()
    person = site.user("team-a")
    for seed in range(2):
        person.submit(site.samples.invalid(seed))
    refused = person.upload()
    assert (refused.status_code, "Retry-After" in refused.headers) == (429, True)
    assert site.user("same-lab").upload().status_code == 202


def test_parallel_first_uploads_make_one_team_and_five_submissions(site):
    site.apply(max_submissions=5)
    person = site.user("team-a")
    files = [site.samples.results(seed=seed) for seed in range(12)]
    with ThreadPoolExecutor(12) as pool:
        answers = list(pool.map(person.upload, files))
    assert Counter(answer.status_code for answer in answers) == {202: 5, 403: 7}
    assert {answer.json()["team"] for answer in answers if answer.is_success} == {"team-a"}


def test_parallel_copies_of_one_upload_count_once(site):
    site.apply()
    person, results = site.user("team-a"), site.samples.results()
    with ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(person.upload, [results] * 8))
    assert Counter(answer.status_code for answer in answers) == {202: 1, 200: 7}
    assert len({answer.json()["id"] for answer in answers}) == 1


def test_cancelling_as_the_worker_starts_gives_a_refund_or_a_score_but_never_both(site):
    site.apply()
    person = site.user("team-a")
    endings = Counter()
    for seed in range(1, 13):
        path = f"/submissions/{upload(site, person, seed).json()['id']}"
        with ThreadPoolExecutor(2) as pool:
            cancelling, working = pool.submit(person.api.post, f"{path}/cancel"), pool.submit(site.work)
        working.result()
        end = person.get(path)
        endings[cancelling.result().status_code, end["status"], end["counts"], end["scores"] is not None] += 1
    assert endings.keys() <= {(200, "cancelled", False, False), (409, "finished", True, True)}


def test_a_running_submission_cannot_be_cancelled(site):
    site.apply()
    person = site.user("team-a")
    path = f"/submissions/{person.upload().json()['id']}"
    with site.db() as db:
        lease = claims.claim(db, [Purpose.SCORE], "elsewhere")
        assert person.api.post(f"{path}/cancel").json()["code"] == "already_started"
        outcomes.release(db, lease)
    assert person.api.post(f"{path}/cancel").json()["status"] == "cancelled"


@pytest.mark.slow
def test_fifty_uploads_at_once_through_two_web_processes_leave_five(deployment, samples):
    file = samples.challenge_file(deployment.folder / "challenge.yaml", max_submissions=5)
    deployment.run("challenge", "apply", file)
    tokens = deployment.tokens("a", "b", "c")
    deployment.run("team", "add", "davis", "Trio", "a", "b", "c")
    ports = [deployment.port, free_port()]
    for port in ports:
        deployment.serve("--no-worker", port=port)
    zips = [samples.results(seed=seed).read_bytes() for seed in range(50)]
    clients = [deployment.api(tokens[number % 3], ports[number % 2]) for number in range(50)]
    with ThreadPoolExecutor(50) as pool:
        answers = list(
            pool.map(lambda api, z: api.post(f"{PHASE}/submissions", files={"file": z}), clients, zips)
        )
    assert Counter(answer.status_code for answer in answers) == {202: 5, 403: 45}
    assert len(clients[0].get(f"{PHASE}/submissions").json()["items"]) == 5
    assert clients[1].get(f"{PHASE}/quota").json()["used"] == 5
    assert len(list(deployment.folder.glob("data/files/submissions/*"))) == 5
