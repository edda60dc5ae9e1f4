"""Large jobs are shared with other processes, which changes nothing but the time."""

import os
import subprocess
import sys
import time

import psutil
import pytest
from jupyter_client import run_kernel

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


# A forked copy of a training process would inherit its GPU context, so the program reports any fork.
PROGRAM = """\
import logging, os, resource, maskboard
from maskboard.scoring.benchmark import batches, processes
logging.basicConfig(level="INFO")
processes.MIN_PIXELS = batches.BATCH_FRAMES = 1
os.register_at_fork(before=lambda: print("forked"))
with open("runs.txt", "a") as runs:
    print("ran", file=runs)
def score(threads):
    return maskboard.score("results.zip", "truth.zip", protocol="semi-supervised", threads=threads)
before = resource.getrusage(resource.RUSAGE_CHILDREN)
print("same" if score(2) == score(1) else "different")
print("alone" if resource.getrusage(resource.RUSAGE_CHILDREN) == before else "shared")
"""


def as_a_script(folder):
    (folder / "train.py").write_text(PROGRAM)
    ran = subprocess.run([sys.executable, "train.py"], cwd=folder, capture_output=True, text=True)
    assert (ran.returncode, ran.stderr) == (0, "")
    return ran.stdout


def in_jupyter(folder):
    messages, environment = [], os.environ | {"IPYTHONDIR": str(folder / "ipython")}
    with run_kernel(cwd=folder, env=environment) as kernel:
        kernel.execute_interactive(PROGRAM, output_hook=messages.append, timeout=120)
    contents = [message["content"] for message in messages]
    return "".join(content.get("text", content.get("evalue", "")) for content in contents)


@pytest.mark.parametrize("run", [as_a_script, in_jupyter])
def test_a_program_without_a_main_guard_runs_once_and_is_never_forked(tmp_path, run):
    write_zip(tmp_path / "truth.zip", files_of(true_clips()))
    write_zip(tmp_path / "results.zip", files_of(predicted_clips()))
    assert run(tmp_path) == "same\nshared\n"
    assert (tmp_path / "runs.txt").read_text() == "ran\n"
