"""Workers that die, freeze, or hear of the same work twice."""

from datetime import timedelta

import pytest

from maskboard.app.kit.broker import create_celery
from maskboard.app.kit.database import utcnow
from maskboard.app.kit.settings import Settings
from tests.support.rig import LEASE, is_gone, scorer_of, until

pytestmark = pytest.mark.slow


def test_a_message_that_is_delivered_again_scores_nothing_again(rig):
    team, workers = rig.team(), rig.workers(2)
    settings = Settings(data_dir=rig.data_dir, broker_url=rig.settings.get("broker_url"))

    def repeat_message():
        with create_celery(settings) as celery:
            for _ in range(4):
                # Both releases sent this task to this queue, and an upgrade may find some still there.
                celery.send_task("maskboard.evaluate", queue="maskboard", task_id="the-same-message")

    woken = len(rig.events("worker_woken"))
    submission = rig.hold_mid_score(team, workers)
    repeat_message()
    until(lambda: len(rig.events("worker_woken")) >= woken + 2, "the idle worker to take a message")
    rig.thaw_all()
    team.assert_scored(submission)
    finished_at = rig.run_of(submission).finished_at

    repeat_message()
    until(lambda: len(rig.events("worker_woken")) == woken + 9, "every message to be taken")

    assert (rig.run_of(submission).tries, rig.run_of(submission).finished_at) == (1, finished_at)
    assert len(rig.events("scoring_started", submission_id=submission)) == 1


def test_a_slow_run_keeps_its_lease(rig):
    team, workers = rig.team(), rig.workers(2)
    submission = rig.hold_mid_score(team, workers)
    first_end = rig.run_of(submission).lease_expires_at

    until(lambda: utcnow() > first_end + timedelta(seconds=LEASE / 4), "the first lease to pass")
    rig.thaw_all()

    team.assert_scored(submission)
    assert rig.run_of(submission).tries == 1


def test_work_resumes_within_two_leases_of_kill_9(rig):
    team, workers = rig.team(), rig.workers(2)
    submission = rig.hold_mid_score(team, workers)
    victim = rig.holder(submission, workers)
    scorer = scorer_of(victim)

    rig.kill(victim)
    killed_at = utcnow()
    rig.thaw_all()

    team.assert_scored(submission)
    run = rig.run_of(submission)
    assert run.tries == 2
    assert run.started_at - killed_at <= timedelta(seconds=2 * LEASE)
    if not is_gone(scorer):
        scorer.resume()
    until(lambda: is_gone(scorer), "the dead worker's scoring process to end")


def test_the_late_result_of_a_thawed_worker_does_not_count(rig):
    team, workers = rig.team(), rig.workers(2)
    submission = rig.hold_mid_score(team, workers)
    sleeper = rig.holder(submission, workers)
    rig.freeze(sleeper)
    scorer_of(sleeper).resume()  # so that a result is waiting for it
    successor = rig.holder(submission, workers, tries=2)

    sleeper.resume()
    until(
        lambda: rig.events("late_result_dropped", "scoring_abandoned", submission_id=submission),
        "the sleeper to find its lease gone",
    )

    run = rig.run_of(submission)
    assert (run.status, run.tries, run.scores) == ("running", 2, None)
    scorer_of(successor).resume()
    team.assert_scored(submission)
    assert rig.run_of(submission).worker.endswith(f":{successor.pid}")
    assert len(rig.events("submission_ended", submission_id=submission)) == 1


def test_a_submission_that_takes_down_three_workers_fails_and_is_refunded(rig):
    team, other_team, workers = rig.team(), rig.team(), rig.workers(3)
    submission = rig.hold_mid_score(team, workers)

    for tries in (1, 2, 3):
        rig.kill(rig.holder(submission, workers, tries))
    behind_it = other_team.send()
    rig.workers(1)

    other_team.assert_scored(behind_it)
    outcome = team.outcome(submission)
    assert (outcome["status"], outcome["counts"], outcome["error"], team.used) == ("failed", False, None, 0)
    (admin,) = rig.tokens("admin", admin=True)
    assert "went silent" in rig.api(admin).get(f"/submissions/{submission}").json()["error"]
    team.assert_scored(team.send())


def test_a_killed_scoring_process_takes_no_worker_with_it(rig):
    team, (worker,) = rig.team(), rig.workers(1)
    submission = rig.hold_mid_score(team, [worker])

    scorer_of(worker).kill()

    team.assert_scored(submission)
    assert rig.run_of(submission).worker.endswith(f":{worker.pid}")
