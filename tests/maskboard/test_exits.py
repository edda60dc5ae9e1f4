"""Status 1 means an invalid submission, and nothing else. These also run on maskboard-lite."""

import json
import os
import subprocess
import sys

import pytest
from click.testing import CliRunner

from maskboard import cli
from maskboard.cli import main, protocols
from tests.support.clips import files_of, predicted_clips, true_clips, write_zip

NAME = "天鹅-é"


@pytest.fixture(scope="module")
def score(tmp_path_factory):
    """Runs the command on a sequence whose name cp1252 cannot write, with its output redirected."""
    folder = tmp_path_factory.mktemp("masks")
    predicted = files_of({NAME: predicted_clips()["swan"]})
    write_zip(folder / "truth.zip", files_of({NAME: true_clips()["swan"]}))
    write_zip(folder / "good.zip", predicted)
    write_zip(folder / "bad.zip", {path: data for path, data in predicted.items() if "00002" not in path})

    def run(*args, stdout=subprocess.PIPE):
        command = [sys.executable, "-m", "maskboard", "score", *args]
        return subprocess.run(
            [*command, "--truth", "truth.zip", "--protocol", "semi-supervised"],
            cwd=folder,
            env=os.environ | {"PYTHONIOENCODING": "cp1252"},
            stdout=stdout,
            stderr=subprocess.PIPE,
            encoding="cp1252",
        )

    return run


def test_letters_that_the_output_lacks_are_escaped(score):
    scored, invalid = score("good.zip"), score("bad.zip")
    assert (scored.returncode, invalid.returncode) == (0, 1)
    assert r"\u5929\u9e45-é_1" in scored.stdout
    assert r"\u5929\u9e45-é, frame 00002" in invalid.stderr


def test_json_keeps_every_letter(score):
    assert f"{NAME}_1" in json.loads(score("good.zip", "--json").stdout)["objects"]


def test_a_closed_pipe_ends_it_quietly(score):
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "wb") as pipe:
        done = score("good.zip", stdout=pipe)
    assert (done.returncode, done.stderr) == (141, "")


@pytest.mark.parametrize(
    ("fault", "status"),
    [(KeyError("key"), 2), (MemoryError(), 2), (EOFError(), 2), (KeyboardInterrupt(), 130)],
)
def test_a_crash_or_an_interruption_has_a_status_of_its_own(monkeypatch, fault, status):
    def fail(**_options):
        raise fault

    monkeypatch.setattr(protocols.protocols, "callback", fail)
    done = CliRunner().invoke(main, ["protocols"])
    assert done.exit_code == status
    assert (type(fault).__name__ in done.stderr) == (status == 2)


@pytest.mark.parametrize("argument", ["score", "--help"])
def test_so_has_a_broken_installation(monkeypatch, argument):
    monkeypatch.setitem(cli._COMMANDS, "score", ("lost_module:score", ""))
    monkeypatch.setitem(sys.modules, "maskboard.cli.installed", None)  # All that `--help` loads.
    done = CliRunner().invoke(main, [argument])
    assert (done.exit_code, "Maskboard crashed" in done.stderr) == (2, True)
