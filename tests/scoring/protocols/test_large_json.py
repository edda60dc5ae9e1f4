"""A large file of run lengths is read a member at a time, which changes nothing but the memory."""

import json
import os
import signal
import subprocess
import sys
import tempfile

import pytest

import maskboard
from maskboard.scoring.contract import large_json, processes
from tests.support.clips import predicted_clips, true_clips, write_zip
from tests.support.downloads import results_files, truth_files

MASKS = "valid_u/mask_dict.json"
CLEAN = truth_files("mevis", true_clips())
TEXT = CLEAN[MASKS].decode()


def outcome(folder, text, threads=1):
    results = write_zip(folder / "results.zip", results_files("mevis", predicted_clips()))
    truth = write_zip(folder / "truth.zip", CLEAN | {MASKS: text.encode()})
    try:
        return maskboard.score(results, truth, protocol="mevis", threads=threads)
    except maskboard.UnusableTruth as refusal:
        return str(refusal)


@pytest.mark.parametrize(
    "text",
    [
        TEXT,
        "\ufeff" + json.dumps(json.loads(TEXT), indent=1).replace("\n", "\r\n") + "\r\n",
        '{"未使用": ["é"],' + TEXT[1:],
    ],
    ids=["plain", "spaced", "not-ascii"],
)
def test_scores_are_the_same_and_no_file_is_left(tmp_path, monkeypatch, caplog, text):
    whole = outcome(tmp_path, TEXT)
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    monkeypatch.setattr(large_json, "LARGE_BYTES", 7)
    monkeypatch.setattr(large_json, "read_json", None)
    monkeypatch.setattr(processes, "MIN_PIXELS", 1)
    caplog.set_level("INFO", processes.__name__)
    assert outcome(tmp_path, text, threads=2) == whole
    assert (list(scratch.iterdir()), caplog.text) == ([], "")


@pytest.mark.parametrize(
    "text",
    [
        TEXT[:-1],
        TEXT + "}",
        TEXT[:-1] + "," + TEXT[1:],
        f"[{TEXT}]",
        TEXT.replace('"size"', '"counts"', 1),
        TEXT.replace('"counts"', '"count"', 1),
        '{"deep":' + "[" * 10**6 + "]" * 10**6 + "," + TEXT[1:],
    ],
    ids=range(7),
)
def test_a_fault_gets_the_same_message(tmp_path, monkeypatch, text):
    whole = outcome(tmp_path, text)
    monkeypatch.setattr(large_json, "LARGE_BYTES", 7)
    assert "mask_dict.json" in whole and outcome(tmp_path, text) == whole


KILLED_IMPORT = """
import os, signal, sys
from pathlib import Path
from maskboard.scoring.contract import large_json
from maskboard.scoring.truth.importing import import_truth

large_json.LARGE_BYTES = 7
large_json.MembersOnDisk.__getitem__ = lambda *_: os.kill(os.getpid(), signal.SIGKILL)
import_truth(Path(sys.argv[1]), Path(sys.argv[2]), "mevis")
"""


def test_a_killed_import_leaves_no_masks_in_the_temporary_folder(tmp_path):
    (scratch := tmp_path / "scratch").mkdir()
    truth = write_zip(tmp_path / "truth.zip", CLEAN)
    command = [sys.executable, "-c", KILLED_IMPORT, truth, tmp_path / "stored.zip"]
    ended = subprocess.run(command, env=os.environ | {"TMPDIR": str(scratch)}, check=False)
    assert (ended.returncode, list(scratch.iterdir())) == (-signal.SIGKILL, [])
