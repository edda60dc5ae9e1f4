import json
from statistics import fmean

import numpy as np
import pytest
from PIL import Image
from skimage.draw import ellipse

from maskboard.scoring.analysis.attributes import parse_attributes
from maskboard.scoring.contract import batches
from maskboard.scoring.evaluation.stability import stability_by_frame, temporal_stability
from maskboard.scoring.problems.findings import InvalidSubmission
from maskboard.scoring.protocols.single_object import instabilities
from maskboard.scoring.truth.manifest import Manifest
from maskboard.scoring.truth.opening import open_truth
from tests.support.needs import real_data

EMPTY = np.zeros((80, 120), bool)


def oval(width=20, x=50):
    mask = EMPTY.copy()
    mask[ellipse(40, x, 20, width)] = True
    return mask


def write(folder, protocol="single-object", **sequences):
    for name, masks in sequences.items():
        (folder / name).mkdir()
        for frame, mask in enumerate(masks):
            Image.fromarray(mask.astype(np.uint8) * 255).save(folder / name / f"{frame:05d}.png")
    listed = [{"name": n, "frames": range(len(m)), "width": 120, "height": 80} for n, m in sequences.items()]
    return Manifest.from_json({"protocol": protocol, "sequences": listed})


def test_moving_costs_nothing_and_changing_shape_costs_by_degree():
    moved, slightly, greatly = instabilities([oval(x=70), oval(), oval(23), oval(45)])
    assert moved == pytest.approx(0, abs=1e-5)
    assert 0.02 < slightly < greatly / 2


def test_only_scored_pairs_with_two_outlines_count(tmp_path):
    masks = [oval(45), oval(), oval(), EMPTY, oval(), oval(30), oval(5)]
    manifest = write(tmp_path, gap=masks, lost=[oval(), *[EMPTY] * 4], short=[oval()] * 3)
    (change,) = instabilities([oval(), oval(30)])
    by_frame = stability_by_frame(tmp_path, manifest)
    assert by_frame == {"gap": pytest.approx({1: 0, 4: change}, abs=1e-5), "lost": {}, "short": {}}
    assert temporal_stability(tmp_path, manifest) == pytest.approx({"gap": change / 2}, abs=1e-5)


def test_batches_and_threads_change_nothing(tmp_path, monkeypatch):
    masks = [oval(10 + 3 * frame) for frame in range(12)]
    manifest, reports = write(tmp_path, growing=masks), []
    monkeypatch.setattr(batches, "BATCH_FRAMES", 3)
    by_frame = stability_by_frame(tmp_path, manifest, threads=3, progress=lambda *done: reports.append(done))
    assert by_frame == {"growing": dict(enumerate(instabilities(masks[1:-1]), 1))}
    assert len(reports) == 4
    assert reports[-1] == (10, 10)


def test_only_the_chosen_sequences_are_measured(tmp_path):
    manifest = write(tmp_path, a=[oval()] * 4, b=[oval()] * 4)
    assert list(temporal_stability(tmp_path, manifest, sequences=["b", "of-another-split"])) == ["b"]
    assert temporal_stability(tmp_path, manifest, sequences=[]) == {}


@pytest.mark.parametrize(("content", "code"), [(None, "missing_frames"), (b"", "damaged_png")])
def test_an_unreadable_frame_is_not_taken_for_an_empty_one(tmp_path, content, code):
    manifest = write(tmp_path, a=[oval()] * 5)
    frame = tmp_path / "a/00002.png"
    frame.unlink() if content is None else frame.write_bytes(content)
    with pytest.raises(InvalidSubmission) as refusal:
        temporal_stability(tmp_path, manifest)
    assert [problem.code for problem in refusal.value.problems] == [code]


def test_other_protocols_are_refused(tmp_path):
    with pytest.raises(ValueError, match="single-object"):
        temporal_stability(tmp_path, write(tmp_path, "unsupervised", a=[oval()] * 4))


# The farthest below and above their published T. `python -m benchmarks stability` checks all ten.
@pytest.mark.slow
@pytest.mark.parametrize("method", ["fseg", "siammask"])
def test_real_methods_are_near_their_published_t(method):
    data = real_data()
    marked = parse_attributes((data / "db_info.yaml").read_bytes()).stability_sequences
    with open_truth(data / "truth/davis2016-val.zip", "single-object") as truth:
        measured = temporal_stability(data / f"results/2016/{method}.zip", truth.manifest, sequences=marked)
    published = json.loads((data / "expected/davis2016-val.json").read_text())[method]["published"]
    assert len(measured) == 10
    assert fmean(measured.values()) == pytest.approx(published["T-Mean"], abs=0.025)
