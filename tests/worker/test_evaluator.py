"""Faults of the server's own: each is retried, then refunded, and never blamed on the team."""

import pytest
from sqlalchemy import select, update

from maskboard.app.submissions.models import Evaluation, Purpose, Submission
from maskboard.worker.evaluator import Evaluator
from tests.support.samples import PHASE


def work_without_pauses(site, work=None, rounds=4):
    for _ in range(rounds):
        (work or site.work)()
        with site.db() as db:
            db.execute(update(Evaluation).values(not_before=None))
            db.commit()


def stored(site, kind):
    (path,) = site.settings.data_dir.glob(f"files/{kind}/*")
    return path


def run_of(site, submission):
    with site.db() as db:
        return db.scalars(select(Evaluation).join(Submission).filter_by(public_id=submission)).one()


def assert_failed_and_refunded(site, team, submission, cause):
    seen = team.get(f"/submissions/{submission}")
    assert (seen["status"], seen["error"]) == ("failed", None)
    assert [problem["code"] for problem in seen["problems"]] == ["server_fault"]
    assert team.get(f"{PHASE}/quota")["used"] == 0
    assert run_of(site, submission).tries == 3
    assert cause in site.organizer().get(f"/submissions/{submission}")["error"]


def flip_a_byte(path, where):
    content = bytearray(path.read_bytes())
    content[where] ^= 0xFF
    path.write_bytes(content)


def test_a_damaged_upload_fails_after_three_tries_and_blocks_nobody(site):
    site.apply(max_submissions=1)
    team, other = site.user("team-a"), site.user("team-b")
    submission = team.upload().json()["id"]
    flip_a_byte(stored(site, "submissions"), 200)

    assert other.submit()["status"] == "finished"
    work_without_pauses(site)

    assert_failed_and_refunded(site, team, submission, "no longer has the hash")
    assert team.submit()["status"] == "finished"


def lose_a_name(truth):
    """What is left is a sound zip, of a truth with one frame fewer."""
    content = truth.read_bytes()
    at = content.rindex(b"00005.png")
    truth.write_bytes(content[:at] + b"00005.pnX" + content[at + 9 :])


DAMAGE = {
    "upload-gone": ("submissions", lambda path: path.unlink(), "No such file"),
    "upload-unreadable": ("submissions", lambda path: (path.unlink(), path.mkdir()), "Is a directory"),
    "truth-gone": ("truths", lambda path: path.unlink(), "No such file"),
    "truth-cut-short": ("truths", lambda path: path.write_bytes(path.read_bytes()[:500]), "the hash"),
    "truth-loses-a-name": ("truths", lose_a_name, "the hash"),
}


@pytest.mark.parametrize(("kind", "damage", "cause"), DAMAGE.values(), ids=DAMAGE)
def test_damage_in_storage_is_not_the_teams_fault(site, kind, damage, cause):
    site.apply()
    team = site.user("team-a")
    submission = team.upload().json()["id"]
    damage(stored(site, kind))

    work_without_pauses(site)

    assert_failed_and_refunded(site, team, submission, cause)


def test_storage_that_is_away_costs_no_try(site):
    site.apply()
    submission = site.user("team-a").upload().json()["id"]
    files = site.settings.data_dir / "files"
    away = files.rename(files.with_name("unmounted"))

    work_without_pauses(site)

    run = run_of(site, submission)
    assert (run.status, run.tries) == ("queued", 0)
    assert "Waiting for storage" in run.error
    away.rename(files)
    site.work()
    assert (run_of(site, submission).status, run_of(site, submission).error) == ("finished", None)


@pytest.mark.slow
@pytest.mark.parametrize("limit", [{"scoring_seconds": 0.001}, {"scoring_memory_bytes": 2**20}], ids=str)
def test_a_run_past_a_limit_fails_and_names_the_setting(make_site, limit):
    site = make_site(**limit)
    site.apply()
    team, evaluator = site.user("team-a"), Evaluator(site.backend, "tests", [Purpose.SCORE])
    submission = team.upload().json()["id"]

    work_without_pauses(site, evaluator.drain)
    evaluator.close()

    seen = team.get(f"/submissions/{submission}")
    assert (seen["status"], seen["counts"], seen["error"]) == ("failed", False, None)
    assert seen["problems"][0]["code"] == ("time_limit" if "scoring_seconds" in limit else "memory_limit")
    assert run_of(site, submission).tries == 1
    error = site.organizer().get(f"/submissions/{submission}")["error"]
    assert f"MASKBOARD_{next(iter(limit)).upper()}=" in error


def test_prepared_truth_is_rebuilt_whatever_became_of_it(site):
    site.apply(decimals="full")
    (prepared,) = site.settings.cache_dir.glob("*.prepared")
    whole = prepared.read_bytes()
    expected = site.user("team-0").submit()["scores"]
    other_truth = {"truth": {"path": str(site.samples.truth(2))}}
    site.apply(phases={"dev": {"decimals": "full"}, "other": other_truth})
    (of_another_truth,) = set(site.settings.cache_dir.glob("*.prepared")) - {prepared}
    fates = [
        prepared.unlink,
        lambda: prepared.write_bytes(whole[:-5]),
        lambda: flip_a_byte(prepared, 10),
        lambda: flip_a_byte(prepared, -12),  # its version
        lambda: prepared.write_bytes(of_another_truth.read_bytes()),
    ]

    for number, fate in enumerate(fates, 1):
        fate()
        submission = site.user(f"team-{number}").submit()
        assert submission["scores"] == expected
        assert run_of(site, submission["id"]).tries == 1
        assert prepared.read_bytes() == whole
