import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import maskboard
from maskboard.app.submissions.models import Purpose
from maskboard.app.submissions.queue import claims, outcomes
from maskboard.scoring.evaluation.evaluate import evaluate
from maskboard.scoring.truth.opening import open_truth
from tests.support.samples import PHASE
from tests.support.truths import corrected, send_truth

pytestmark = [pytest.mark.slow, pytest.mark.both_databases]


def at_once(*actions):
    barrier = threading.Barrier(len(actions))

    def run(action):
        barrier.wait()
        return action()

    with ThreadPoolExecutor(len(actions)) as pool:
        return list(pool.map(run, actions))


def begin(site, purpose, results):
    """A worker takes the next run, and scores it by the sample truth. Calling the answer records that."""
    with site.db() as db:
        lease = claims.claim(db, [purpose], "tests")
    with open_truth(site.samples.truth(), "semi-supervised") as truth:
        result = evaluate(results, truth)

    def record():
        with site.db() as db:
            outcomes.record_result(db, lease, result)

    return record


def test_uploads_that_are_running_or_queued_at_the_switch_get_the_new_truth(site, samples, rescoring):
    rescoring.a.submit()
    digest = rescoring.start()
    site.work()
    running = rescoring.b.upload(rescoring.winner).json()["id"]
    record = begin(site, Purpose.SCORE, rescoring.winner)
    queued = rescoring.a.upload(samples.results(0.7)).json()["id"]
    assert rescoring.act("switch").status_code == 204
    record()
    assert rescoring.b.get(f"/submissions/{running}")["scores"] is None
    site.work()
    assert [rescoring.shown(id_)["truth_digest"] for id_ in (running, queued)] == [digest, digest]
    assert (rescoring.board()[0], rescoring.used()) == (("team-b", 1), [2, 1])


def test_a_discarded_rescores_late_result_is_dropped(site, samples, rescoring):
    rescoring.b.submit(rescoring.winner)
    rescoring.start(corrected(samples, seed=8))
    record = begin(site, Purpose.RESCORE, rescoring.winner)
    rescoring.act("discard")
    rescoring.start()
    record()
    assert rescoring.state()["waiting"] == 1
    rescoring.finish()
    assert rescoring.board() == [("team-b", 1)]


def test_of_two_switches_and_a_discard_one_wins(site, rescoring):
    a, b = rescoring.fill()
    rescoring.start()
    site.work()
    answers = at_once(
        *(lambda verb=verb: rescoring.act(verb).status_code for verb in ("switch", "switch", "discard"))
    )
    assert sorted(answers) == [204, 409, 409]
    truth = rescoring.organizer.get(f"{PHASE}/truth")["current"]["digest"]
    assert [rescoring.shown(id_)["truth_digest"] for id_ in (a, b)] == [truth, truth]


@pytest.mark.parametrize("step", ["start", "switch"])
def test_a_result_that_is_being_recorded_is_not_missed(site, samples, rescoring, monkeypatch, step):
    """The worker is held between settling and committing, while the organizer acts."""
    rescoring.a.submit()
    if step == "switch":
        rescoring.start()
        site.work()
    else:  # stored beforehand, since on SQLite storing would wait for the worker too
        rescoring.start()
        rescoring.act("discard")
    rescoring.b.upload(rescoring.winner)
    record = begin(site, Purpose.SCORE, rescoring.winner)
    settled, acted, settle = threading.Event(), threading.Event(), outcomes.settle

    def slow_settle(db, evaluation):
        settle(db, evaluation)
        db.flush()
        settled.set()
        acted.wait(1)

    def act():
        settled.wait()
        answer = rescoring.start() if step == "start" else rescoring.act("switch").json()["code"]
        acted.set()
        return answer

    with monkeypatch.context() as patch:
        patch.setattr(outcomes, "settle", slow_settle)
        _, answer = at_once(record, act)
    assert answer == (rescoring.state()["digest"] if step == "start" else "rescore_unfinished")
    rescoring.finish()
    assert rescoring.board()[0] == ("team-b", 1)


def test_truths_switch_back_and_forth_under_a_stream_of_uploads(site, samples, rescoring, tmp_path):
    rescoring.organizer.api.patch(f"{PHASE}/settings", json={"max_submissions": None})
    rescoring.fill()
    uploads = [samples.results(0.6, seed) for seed in range(12)]
    truths = [corrected(samples, 8), samples.truth().read_bytes(), corrected(samples)]
    switched, sent = threading.Event(), threading.Event()
    ids = {}

    def upload():
        try:
            for number, path in enumerate(uploads):
                ids[path] = (rescoring.a, rescoring.b)[number % 2].upload(path).json()["id"]
                switched.wait(0.15)
        finally:
            sent.set()

    def work():
        while not (sent.is_set() and switched.is_set()):
            site.work()
            switched.wait(0.01)

    def organize():
        try:
            for truth in truths:
                assert send_truth(rescoring.organizer, truth).json()["pending"]
                while (answer := rescoring.act("switch")).status_code != 204:
                    assert answer.json()["code"] == "rescore_unfinished"
                    rescoring.state()
        finally:
            switched.set()

    at_once(upload, work, organize)
    site.work()
    (tmp_path / "last.zip").write_bytes(truths[-1])
    for path, id_ in ids.items():
        expected = maskboard.score(path, tmp_path / "last.zip", protocol="semi-supervised").to_json()
        assert rescoring.shown(id_)["scores"] == pytest.approx(expected["global"], abs=1e-12)
    assert rescoring.used() == [7, 7]
