"""Runs the tutorials and the manual's Python examples as they are written, in order, on synthetic masks."""

import json
import os
import pickle
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Barrier

import numpy as np
import pytest

import maskboard
from tests.support.clips import files_of, moving_boxes, write_folder, write_zip
from tests.support.downloads import results_files, truth_files
from tests.support.latex import compile_latex
from tests.support.needs import PROJECT

OBJECTS = {"bike-packing": 2, "camel": 1, "dogs-jump": 3}


def examples(*pages):
    """Each code block's language and text."""
    text = "".join((PROJECT / "docs" / page).read_text(encoding="utf-8") for page in pages)
    return re.findall(r"```(\w*)\n(.*?)```", text, flags=re.DOTALL)


def write_davis(folder):
    davis = files_of(clips(0), name="Annotations/480p/{sequence}/{frame:05d}.png")
    write_folder(folder, davis | {"ImageSets/2017/val.txt": "\n".join(OBJECTS).encode()})


def clips(offset):
    return {name: moving_boxes(objects, offset=offset) for name, objects in OBJECTS.items()}


def model(sequence):
    """Logits whose argmax is the run named ours."""
    ids = np.arange(OBJECTS[sequence] + 1).reshape(-1, 1, 1)
    return (clips(1)[sequence][:, None] == ids).astype(np.float32)


class Rank:
    """What the example uses of torch.distributed, between threads. Objects travel as pickles, as there."""

    def __init__(self, rank, sent, barrier):
        self.get_rank, self.get_world_size = lambda: rank, lambda: barrier.parties
        self._sent, self._barrier = sent, barrier

    def all_gather_object(self, gathered, own):
        self._sent[self.get_rank()] = pickle.dumps(own)
        self._barrier.wait(60)
        gathered[:] = [pickle.loads(self._sent[rank]) for rank in range(len(gathered))]


@pytest.mark.slow
def test_scoring_validating_and_making_a_table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    write_davis(Path("DAVIS"))
    write_folder(Path("runs/ours"), files_of(clips(1)))
    write_zip(Path("runs/baseline.zip"), files_of(clips(6)))
    write_folder(Path("LVOS"), truth_files("lvos", clips(0)))
    write_folder(Path("runs-lvos/ours"), results_files("lvos", clips(2), clips(0)))

    names, printed = {"model": model}, ""
    for language, code in examples("how-to/validate.md", "tutorials/score.md", "reference/results.md"):
        if language == "python":
            exec(code, names)
        elif language == "sh":
            printed += subprocess.check_output(["sh", "-ec", code], encoding="utf-8")

    ours, trained = (
        json.loads(Path(f"scores/davis/{name}.json").read_text()) for name in ("ours", "trained")
    )
    assert trained == ours
    assert "on 2 of 3 sequences" in printed and "A is ahead by more than chance" in printed
    assert f"**{100 * ours['global']['J&F-Mean']:.1f}**" in printed
    assert len(Path("table.csv").read_text(encoding="utf-8").splitlines()) == 4
    table = Path("table.tex").read_text(encoding="utf-8")
    assert r"\multicolumn{3}{c}{DAVIS 2017}" in table and r"Ours (R50) & \textbf" in table
    compile_latex(table)

    def validate(rank):
        scorer = maskboard.Scorer("DAVIS", protocol="semi-supervised")
        return names["validate"](scorer, model, Rank(rank, sent, barrier)).to_saved()

    sent, barrier = {}, Barrier(2)
    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(validate, range(2))) == [ours, ours]


@pytest.mark.slow
def test_hosting_a_challenge_and_submitting_to_it(deployment):
    folder = deployment.folder
    write_davis(folder / "DAVIS")
    write_folder(folder / "results", files_of(clips(1)))
    (_, challenge), *hosting = examples("tutorials/host.md")
    (folder / "challenge.yaml").write_text(challenge)

    def run(blocks, typed=""):
        """What each command printed. Only the server's port differs from the page."""
        lines = "".join(code for _, code in blocks).replace("http://127.0.0.1:8000", deployment.url)
        printed = {}
        for program, command, *args in map(shlex.split, lines.splitlines()):
            assert program == "maskboard"
            if command == "serve":
                deployment.serve(*args)
            else:
                printed[command] = deployment.run(command, *args, stdin=typed)
        return printed

    run(hosting)
    [token] = deployment.tokens("ada")
    printed = run(examples("tutorials/submit.md"), typed=token)

    local = maskboard.score(folder / "results", folder / "DAVIS", protocol="semi-supervised")
    score = f"{local.global_scores['J&F-Mean']:.3f}"
    assert "course/vos/val" in printed["phases"]
    assert score in printed["submit"]
    assert re.search(rf"ada .*Our method .*{score}", printed["leaderboard"])
    with deployment.api(token) as api:
        quota = api.get("/challenges/course/tracks/vos/phases/val/quota").json()
    assert (quota["used"], quota["remaining"]) == (1, 4)
