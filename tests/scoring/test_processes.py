"""Large jobs are shared with other processes, which changes nothing but the time."""

import os
import subprocess
import sys
import time

import psutil
import pytest

import maskboard
from maskboard.scoring.benchmark import batches, processes
from maskboard.scoring.benchmark.batches import Batch
from maskboard.scoring.benchmark.processes import head_start, in_processes
from maskboard.scoring.benchmark.targets import SequenceFacts
from tests.support.clips import by_code, files_of, predicted_clips, true_clips, write_folder, write_zip
from tests.support.downloads import results_files, truth_files

pytestmark = pytest.mark.slow

FRAMES = tuple(range(6))
BATCHES = [Batch(SequenceFacts("swan", FRAMES, FRAMES, 8, 8), (frame,)) for frame in FRAMES]


@pytest.fixture
def always(monkeypatch, caplog):
    """Yields the log, in which a process that stopped would show."""
    monkeypatch.setattr(processes, "MIN_PIXELS", 1)
    monkeypatch.setattr(batches, "BATCH_FRAMES", 1)
    caplog.set_level("INFO", processes.__name__)
    return caplog


def outcomes(work):
    with in_processes(work, BATCHES, cores=2) as done:
        return [outcome for _, outcome in done]


def test_another_process_takes_a_share_and_is_gone_afterwards(always):
    done = outcomes(lambda batch: (batch.frames[0], os.getpid(), time.sleep(0.05)))
    assert [frame for frame, *_ in done] == list(FRAMES)
    (other,) = {pid for _, pid, _ in done} - {os.getpid()}
    with pytest.raises(ProcessLookupError):
        os.kill(other, 0)


def test_a_process_that_started_early_is_the_one_that_works(always):
    with head_start("colorsys"):
        done = outcomes(lambda batch: (os.getpid(), "colorsys" in sys.modules, time.sleep(0.05)))
        assert outcomes(lambda batch: batch.frames[0]) == list(FRAMES)
    assert {imported for pid, imported, _ in done if pid != os.getpid()} == {True}
    assert not always.text


def test_a_process_that_started_early_is_gone_if_it_was_not_needed():
    before = set(psutil.Process().children())
    with head_start("colorsys"):
        (started,) = set(psutil.Process().children()) - before
    assert not started.is_running()


def test_the_work_of_a_process_that_dies_is_done_all_the_same(always):
    here = os.getpid()
    assert outcomes(lambda batch: batch.frames[0] if os.getpid() == here else os._exit(9)) == list(FRAMES)
    assert "process stopped" in always.text


@pytest.mark.parametrize("protocol", ["semi-supervised", "mevis-v2"])
def test_scores_and_notes_are_the_same(tmp_path, protocol, always, monkeypatch):
    truth, predicted = true_clips(), predicted_clips()
    truth["swan"][1:, -3:, -3:] = 2
    predicted["swan"][0] = 0
    paths = (
        write_zip(tmp_path / "results.zip", results_files(protocol, predicted)),
        write_folder(tmp_path / "truth", truth_files(protocol, truth)),
    )
    alone = maskboard.score(*paths, protocol=protocol, threads=1)
    monkeypatch.setattr(batches, "PART_PIXELS", 1)
    monkeypatch.setattr(batches, "BATCH_FRAMES", 2)

    assert maskboard.score(*paths, protocol=protocol, threads=2) == alone
    assert not always.text
    if protocol == "semi-supervised":
        assert {"first_frame_mismatch", "late_object"} <= by_code(alone.notes).keys()


def test_a_script_without_a_main_guard_runs_once(tmp_path):
    write_zip(tmp_path / "truth.zip", files_of(true_clips()))
    write_zip(tmp_path / "results.zip", files_of(predicted_clips()))
    (tmp_path / "train.py").write_text(
        "import logging, maskboard\n"
        "from maskboard.scoring.benchmark import processes\n"
        "logging.basicConfig(level='INFO')\n"
        "processes.MIN_PIXELS = 1\n"
        "print('ran', file=open('runs.txt', 'a'))\n"
        "maskboard.score('results.zip', 'truth.zip', protocol='semi-supervised', threads=2)\n"
    )
    ran = subprocess.run([sys.executable, "train.py"], cwd=tmp_path, capture_output=True, text=True)
    assert (ran.returncode, ran.stderr, (tmp_path / "runs.txt").read_text()) == (0, "", "ran\n")
