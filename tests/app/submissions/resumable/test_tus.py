import hashlib
from datetime import timedelta
from email.utils import parsedate_to_datetime

import pytest
from sqlalchemy import func, select, update

from maskboard.app.challenges.models import Phase
from maskboard.app.kit.database import utcnow
from maskboard.app.kit.errors import Conflict
from maskboard.app.submissions import resumable
from maskboard.app.submissions.models import ResumableUpload, UploadPart
from maskboard.worker.housekeeping import tidy
from tests.support.samples import PHASE
from tests.support.site import Person
from tests.support.tus import PATCH, TUS, append, begin, offset_of, send, use


def parts(site):
    """How many the store holds. The database must know of each."""
    stored = len(list(site.settings.data_dir.glob("files/parts/*")))
    with site.db() as db:
        assert db.scalar(select(func.count(UploadPart.id))) == stored
    return stored


def refusal(answer):
    return answer.status_code, answer.json()["code"]


def test_two_web_processes_take_one_upload_and_a_lost_answer_costs_nothing(site, make_site):
    site.apply(max_submissions=2)
    team, content = site.user("team-a"), site.samples.results().read_bytes()
    elsewhere = Person(make_site(), token=team.token).api
    begun = begin(team.api, len(content), **{"Upload-Metadata": "filename csOpc3VsdGF0cy56aXA=,flag"})
    url = begun.headers["Location"]
    assert timedelta(hours=23) < parsedate_to_datetime(begun.headers["Upload-Expires"]) - utcnow()

    assert append(team.api, url, 0, content[:100]).headers["Upload-Offset"] == "100"
    assert refusal(use(team.api, url)) == (409, "incomplete_upload")
    assert refusal(append(elsewhere, url, 0, content)) == (409, "wrong_offset")
    head = elsewhere.head(url, headers=TUS).headers
    assert (head["Upload-Length"], head["Cache-Control"]) == (str(len(content)), "no-store")
    assert head["Upload-Metadata"] == "filename csOpc3VsdGF0cy56aXA=,flag"
    overridden = PATCH | {"Upload-Offset": head["Upload-Offset"], "X-HTTP-Method-Override": "PATCH"}
    assert elsewhere.post(url, content=content[100:], headers=overridden).status_code == 204

    sent = use(team.api, url, method="Ours")
    assert (sent.status_code, sent.json()["filename"], sent.json()["method"]) == (
        202,
        "résultats.zip",
        "Ours",
    )
    assert sent.json()["sha256"] == hashlib.sha256(content).hexdigest()
    again = use(elsewhere, url)
    assert (again.status_code, again.json()["id"], parts(site)) == (200, sent.json()["id"], 0)

    last, key = send(team.api, site.samples.results(seed=1).read_bytes()), {"Idempotency-Key": "last"}
    assert [use(team.api, last, headers=key).status_code for _ in range(2)] == [202, 200]
    assert refusal(begin(team.api, 1)) == (403, "quota_exceeded")


def test_bad_requests_are_refused_as_tus_says_and_change_nothing(make_site):
    site = make_site(max_upload_bytes=1000)
    site.apply(phases={"dev": {}, "test": {}})
    team, rival = site.user("team-a").api, site.user("rival").api
    offer = site.anonymous.api.options(f"{PHASE}/uploads").headers
    assert (offer["Tus-Extension"], offer["Tus-Max-Size"]) == ("creation,termination,expiration", "1000")
    url, whole = begin(team, 10).headers["Location"], send(team, b"whole")
    answers = [
        (412, begin(team, 10, **{"Tus-Resumable": "0.2.2"})),
        (413, begin(team, 1001)),
        *((400, begin(team, length)) for length in ("", "-1", "1.5", "9" * 5000)),
        (400, begin(team, 10, **{"Upload-Metadata": "filename not-base64"})),
        (415, team.patch(url, content=b"x", headers=TUS | {"Upload-Offset": "0"})),
        (400, team.patch(url, content=b"x", headers=PATCH)),
        (413, append(team, url, 0, bytes(11))),
        (413, append(team, url, 0, iter([bytes(11)]))),
        (404, append(rival, url, 0, b"x")),
        (404, rival.delete(url, headers=TUS)),
        (404, team.head(url.replace("/dev/", "/test/"), headers=TUS)),
    ]
    assert [answer.status_code for _, answer in answers] == [status for status, _ in answers]
    assert {answer.headers["Tus-Resumable"] for _, answer in answers} == {"1.0.0"}
    assert [use(rival, whole).status_code, use(team, "\0").status_code] == [404, 404]
    assert (offset_of(team, url), offset_of(team, whole), parts(site)) == (0, 5, 1)
    assert rival.get(f"{PHASE}/uploads").json()["items"] == []


def test_a_browser_needs_its_csrf_token(site):
    site.apply()
    team = site.user("team-a")
    assert begin(team.browser, 10).status_code == 403
    assert begin(team.browser, 10, **{"X-CSRF-Token": team.csrf_token()}).status_code == 201


def test_of_two_requests_for_one_offset_the_later_changes_nothing(site):
    site.apply()
    team = site.user("team-a").api
    url = begin(team, 10).headers["Location"]
    with site.db() as db:
        stale = db.scalar(select(ResumableUpload))
        key = resumable.announce_part(db, stale)
    append(team, url, 0, b"abc")
    with site.db() as db, pytest.raises(Conflict):
        resumable.append_part(db, stale, key, 5)
    assert (offset_of(team, url), parts(site)) == (3, 1)


def test_the_deadline_judges_the_request_that_submits(site):
    site.apply()
    team = site.user("team-a").api
    url = send(team, site.samples.results().read_bytes())
    with site.db() as db:
        db.execute(update(Phase).values(closes_at=utcnow()))
        db.commit()
    assert refusal(use(team, url)) == refusal(begin(team, 10)) == (403, "phase_closed")


def test_parts_go_when_an_upload_is_ended_expires_or_loses_its_phase(site):
    site.apply(phases={"dev": {}, "test": {}})
    team, other_phase = site.user("team-a").api, PHASE.replace("dev", "test")
    ended, expired, kept = (send(team, bytes(size)) for size in (1, 2, 3))
    send(team, b"x", other_phase)
    assert team.delete(ended, headers=TUS).status_code == 204
    assert site.organizer().api.delete(other_phase).status_code == 204
    with site.db() as db:
        db.execute(update(ResumableUpload).filter_by(length=2).values(expires_at=utcnow()))
        db.commit()
        assert [team.head(url, headers=TUS).status_code for url in (ended, expired, kept)] == [404, 404, 200]
        assert parts(site) == 3
        tidy(db)
    assert parts(site) == 1

    next(site.settings.data_dir.glob("files/parts/*")).unlink()  # a lost part is never sent to be scored
    assert (use(team, kept).status_code, team.head(kept, headers=TUS).status_code) == (404, 404)


def test_a_truth_may_be_larger_than_a_submission_and_outlasts_a_mistyped_field(make_site):
    site = make_site(max_upload_bytes=100, team_storage_bytes=100)
    site.apply()
    organizer = site.organizer().api
    before = organizer.get(f"{PHASE}/truth").json()["current"]["digest"]
    url = send(organizer, site.samples.truth(scene=2).read_bytes())
    assert refusal(use(organizer, url)) == (413, "too_large")
    assert refusal(use(organizer, url, f"{PHASE}/truth", set="vla")) == (422, "unusable_truth")
    assert use(organizer, url, f"{PHASE}/truth", set="val").json()["current"]["digest"] != before
    assert parts(site) == 0
