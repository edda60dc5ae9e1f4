"""Against davisinteractive itself, run as another process."""

import json
import subprocess
import zipfile
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image

from maskboard.scoring.interactive.interaction import interact
from maskboard.scoring.interactive.rle import encode_masks, open_masks
from maskboard.scoring.interactive.summary import Row, summarize
from tests.support.needs import real_data
from tests.support.official_client import official_python

pytestmark = pytest.mark.slow

OBJECTS = {"bike-packing": 2, "blackswan": 1, "dogs-jump": 3}
SAMPLES = [(sequence, index) for sequence in OBJECTS for index in (1, 2, 3)]


def random_table(seed):
    """Samples stop early, or go on past their 40 seconds an object."""
    rng = np.random.default_rng(seed)
    return [
        Row(sequence, index, interaction, object_id, *rng.random(2).tolist(), timing)
        for sequence, index in SAMPLES
        for interaction, timing in enumerate(rng.uniform(0, 10 * seed + 5, rng.integers(0, 9)).tolist(), 1)
        for object_id in range(1, OBJECTS[sequence] + 1)
    ]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    python, folder = official_python(), tmp_path_factory.mktemp("official")
    with zipfile.ZipFile(real_data() / "truth/interactive.zip") as archive:
        archive.extractall(folder)
    files = sorted(folder.glob("DAVIS/Annotations/480p/dogs-jump/*.png"))
    truth = np.stack([Image.open(file) for file in files[::10]])
    truth[1:, 200:260, 300:600], truth[3:, 20:60, 20:90] = 255, 4  # void, and an object that comes late
    for file in files:
        file.unlink()
    for file, mask in zip(files, truth, strict=False):
        Image.fromarray(mask).save(file)
    with zipfile.ZipFile(real_data() / "results/2017/osvos.zip") as archive:
        predicted = np.stack([Image.open(archive.open(f"dogs-jump/{file.name}")) for file in files[::10]])
    np.save(folder / "predicted.npy", predicted)
    tables = [random_table(seed) for seed in range(5)]
    (folder / "tables.json").write_text(json.dumps([[row._asdict() for row in rows] for rows in tables]))

    subprocess.run([python, "-P", Path(__file__).with_name("ask_official.py")], cwd=folder, check=True)
    answers = json.loads((folder / "answers.json").read_text())
    return SimpleNamespace(truth=truth, predicted=predicted, tables=tables, **answers)


def test_run_length_strings_are_the_same(run):
    assert encode_masks(run.predicted, 3) == run.pred_masks
    assert np.array_equal(open_masks(run.pred_masks, run.truth.shape, 3)[:], run.predicted)


def test_scores_and_chosen_frames_are_the_same(run):
    first = interact("dogs-jump", run.truth, 3, run.pred_masks)
    second = interact("dogs-jump", run.truth, 3, run.pred_masks, used_frames=[first.frame])
    assert first.j == pytest.approx(np.array(run.j), abs=1e-9)
    assert first.f == pytest.approx(np.array(run.f), abs=1e-9)
    assert [first.frame, second.frame] == run.frames


@pytest.mark.parametrize("index", range(5))
def test_summaries_are_the_same(run, index):
    ours = summarize(run.tables[index], SAMPLES, OBJECTS, max_seconds_per_object=40, max_interactions=8)
    official = run.summaries[index]
    assert ours.time == pytest.approx(official["curve"]["time"], abs=1e-9)
    assert ours.j_and_f == pytest.approx(official["curve"]["J_AND_F"], abs=1e-9)
    assert ours.auc == pytest.approx(official["auc"], abs=1e-9)
    assert ours.at_threshold == pytest.approx(official["metric_at_threshold"]["J_AND_F"], abs=1e-9)
