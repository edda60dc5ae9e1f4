import hashlib

import pytest

from maskboard.app.accounts.service import get_user
from maskboard.app.submissions import service as submissions
from maskboard.app.submissions.models import Evaluation, Purpose, Status, Submission
from maskboard.app.submissions.queue import claims, outcomes
from maskboard.app.submissions.views import get_submission
from maskboard.app.teams.models import Team
from tests.support.samples import PHASE
from tests.support.truths import corrected, rewritten, send_truth, unlisted, without_a_sequence


def crash(site, purpose):
    """The next run fails on its last try."""
    with site.db() as db:
        lease = claims.claim(db, [purpose], "tests")
        db.get_one(Evaluation, lease.evaluation_id).tries = outcomes.MAX_TRIES
        outcomes.record_crash(db, lease, "The disk burned.")


def retry_upload(site, submission_id):
    with site.db() as db:
        organizer = get_user(db, "organizer")
        submissions.retry(db, organizer, get_submission(db, organizer, submission_id)[0])


def test_the_board_changes_at_the_switch_and_as_previewed(site, rescoring):
    _, b = rescoring.fill()
    before, old = rescoring.board(), rescoring.shown(b)
    seen_by_team = rescoring.b.get(f"/submissions/{b}")
    digest = rescoring.start()
    assert rescoring.start() == digest
    assert (rescoring.state()["waiting"], rescoring.state()["changes"]) == (2, None)
    assert rescoring.act("switch").json()["code"] == "rescore_unfinished"

    site.work()
    changes = rescoring.state()["changes"]
    assert [(c["team"], c["before"]["rank"], c["after"]["rank"]) for c in changes] == [
        ("team-b", 2, 1),
        ("team-a", 1, 2),
    ]
    assert rescoring.board() == before
    assert rescoring.b.get(f"/submissions/{b}") == seen_by_team

    assert rescoring.act("switch", digest="another").json()["code"] == "truth_changed"
    assert rescoring.act("switch", digest=digest).status_code == 204
    assert rescoring.board() == [(change["team"], change["after"]["score"]) for change in changes]
    assert rescoring.board()[0] == ("team-b", 1)
    assert rescoring.used() == [1, 1]
    assert rescoring.act("switch").json()["code"] == "no_rescore"

    new, kept = rescoring.runs(b)
    assert kept == old | {"is_current": False}
    assert (new["is_current"], new["truth_digest"]) == (True, digest)
    assert new["zip_sha256"] == hashlib.sha256(rescoring.winner.read_bytes()).hexdigest()
    assert new["scorer_version"]


def test_a_discard_changes_nothing_and_a_second_rescore_starts_afresh(site, samples, rescoring):
    _, b = rescoring.fill()
    before = rescoring.board()
    rescoring.start(corrected(samples, seed=8))
    site.work()
    rescoring.act("discard")
    rescoring.start(corrected(samples, seed=9))
    assert rescoring.state()["waiting"] == 2
    assert rescoring.act("discard").status_code == 204
    site.work()
    assert rescoring.board() == before
    assert rescoring.organizer.api.get(f"{PHASE}/rescore").status_code == 404

    rescoring.start(corrected(samples, seed=8))
    rescoring.start()  # in its place
    rescoring.finish()
    assert rescoring.board()[0] == ("team-b", 1)
    statuses = [run["status"] for run in rescoring.runs(b)]
    assert statuses == ["finished", "cancelled", "cancelled", "finished", "finished"]


def test_the_same_truth_starts_no_rescore_and_ends_one(samples, rescoring):
    rescoring.fill()
    rescoring.start()
    assert send_truth(rescoring.organizer, samples.truth().read_bytes()).json()["pending"] is None


def test_one_made_invalid_keeps_its_attempt_and_can_come_back(site, samples, rescoring, tmp_path):
    fewer = without_a_sequence(samples)
    small = rewritten(samples.truth(), fewer)
    send_truth(rescoring.organizer, small)
    (tmp_path / "part.zip").write_bytes(rewritten(samples.results(0.95), fewer))
    a = rescoring.a.submit(tmp_path / "part.zip")["id"]
    rescoring.b.submit(rescoring.winner)
    before = rescoring.board()

    rescoring.start(samples.truth().read_bytes())
    site.work()
    state = rescoring.state()
    assert (state["invalid"], state["changes"][-1]["team"], state["changes"][-1]["after"]) == (
        1,
        "team-a",
        None,
    )
    (listed,) = rescoring.organizer.get(f"{PHASE}/rescore/evaluations", status="invalid")["items"]
    assert (listed["submission_id"], listed["problems"][0]["code"]) == (a, "missing_sequences")
    assert "leaves the board" in rescoring.organizer.browser.get(f"{PHASE}/truth").text
    assert "leave the board of davis/main/dev: team-a." in rescoring.act("switch").json()["detail"]
    rescoring.act("switch?confirm=true").raise_for_status()
    assert rescoring.a.get(f"/submissions/{a}")["status"] == "invalid"
    assert ([team for team, _ in rescoring.board()], rescoring.used()) == (["team-b"], [1, 1])

    # This one was refunded, so it gets no free score, though it fits the next truth.
    (tmp_path / "late.zip").write_bytes(rewritten(samples.results(1), fewer))
    assert rescoring.b.submit(tmp_path / "late.zip")["status"] == "invalid"
    rescoring.start(small)
    rescoring.finish()
    assert (rescoring.board(), rescoring.used()) == (before, [1, 1])


def test_a_failed_rescore_bars_the_switch_until_it_is_retried(site, rescoring):
    a, _ = rescoring.fill()
    rescoring.start()
    crash(site, Purpose.RESCORE)
    site.work()
    assert rescoring.a.get(f"/submissions/{a}")["status"] == "finished"
    assert rescoring.act("switch").json()["code"] == "rescore_failed"
    assert "Retry the failed ones" in rescoring.organizer.browser.get(f"{PHASE}/truth").text
    assert "The disk burned." in rescoring.organizer.browser.get(f"/submissions/{a}/evaluations").text
    assert (rescoring.act("retry").json()["waiting"], rescoring.act("retry").json()["total"]) == (1, 2)
    rescoring.finish()
    assert (len(rescoring.board()), rescoring.used()) == (2, [1, 1])


def test_a_switch_without_the_failed_leaves_no_old_score(site, rescoring):
    a, _ = rescoring.fill()
    digest = rescoring.start()
    crash(site, Purpose.RESCORE)
    site.work()
    assert rescoring.act("switch", drop_failed=True).status_code == 204
    assert (rescoring.board(), rescoring.used()) == ([("team-b", 1)], [1, 1])
    retry_upload(site, a)
    site.work()
    assert (rescoring.shown(a)["truth_digest"], len(rescoring.board()), rescoring.used()) == (
        digest,
        2,
        [1, 1],
    )


@pytest.mark.parametrize("ending", ["failed", "cancelled", "invalid"])
def test_a_dropped_entry_keeps_its_attempt_however_its_retry_ends(site, samples, rescoring, tmp_path, ending):
    fewer = without_a_sequence(samples)
    small = rewritten(samples.truth(), fewer)
    send_truth(rescoring.organizer, small)
    (tmp_path / "part.zip").write_bytes(rewritten(samples.results(0.95), fewer))
    a = rescoring.a.submit(tmp_path / "part.zip")["id"]
    before = rescoring.board()
    rescoring.start(samples.truth().read_bytes())
    crash(site, Purpose.RESCORE)
    assert rescoring.act("switch", drop_failed=True).status_code == 204

    retry_upload(site, a)
    rescoring.start(small)  # it starts while the retry waits, and must still cover the entry
    if ending == "failed":
        crash(site, Purpose.SCORE)
    elif ending == "cancelled":
        rescoring.a.api.post(f"/submissions/{a}/cancel").raise_for_status()
    else:
        site.work(Purpose.SCORE)
    ended = rescoring.a.get(f"/submissions/{a}")
    assert (ended["status"], ended["counts"], rescoring.used()) == (ending, True, [1, 0])
    assert "no attempt" not in rescoring.a.browser.get(f"/submissions/{a}").text

    rescoring.finish()
    assert (rescoring.board(), rescoring.used()) == (before, [1, 0])


def test_uploads_that_finish_or_are_retried_meanwhile_are_covered(site, samples, rescoring):
    rescoring.a.submit()
    failed = rescoring.b.upload(rescoring.winner).json()["id"]
    crash(site, Purpose.SCORE)
    queued_before = rescoring.a.upload(samples.results(0.7)).json()["id"]
    digest = rescoring.start()
    site.work(Purpose.RESCORE)
    assert (rescoring.state()["total"], rescoring.state()["waiting"]) == (1, 0)

    retry_upload(site, failed)
    site.work(Purpose.SCORE)
    assert rescoring.act("switch").json()["code"] == "rescore_unfinished"
    rescoring.finish()
    assert [rescoring.shown(id_)["truth_digest"] for id_ in (failed, queued_before)] == [digest, digest]
    assert (rescoring.board()[0], rescoring.used()) == (("team-b", 1), [2, 1])


def test_temporal_stability_follows_the_new_truths_sequences(site, samples, tmp_path):
    truth = unlisted(samples, tmp_path)
    site.apply(track={"protocol": "single-object", "stability": True}, truth={"path": str(truth)})
    organizer = site.organizer()
    submission = site.user("team-a").submit()
    send_truth(organizer, rewritten(truth, without_a_sequence(samples)))
    site.work()
    organizer.api.post(f"{PHASE}/rescore/switch")
    site.work()
    with site.db() as db:
        assert len(db.query(Submission).one().stability) == 3
    assert "T-Mean" in organizer.get(f"/submissions/{submission['id']}")["scores"]["global"]


def test_interactive_sessions_are_not_rescored(site, samples):
    site.apply(track={"protocol": "interactive"})
    organizer, team_id = site.organizer(), site.team("team-a", site.user("team-a"))
    with site.db() as db:
        db.add(Submission(phase=site.phase(db), team=db.get(Team, team_id), status=Status.FINISHED))
        db.commit()
    assert send_truth(organizer, corrected(samples)).json()["code"] == "cannot_rescore"
    assert "cannot be rescored" in organizer.browser.get(f"{PHASE}/truth").text
