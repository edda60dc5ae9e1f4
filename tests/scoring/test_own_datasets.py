"""Truths that are not laid out or annotated as DAVIS is."""

import io

import numpy as np
import pytest
from PIL import Image

import maskboard
from maskboard.scoring.evaluation.evaluate import evaluate
from maskboard.scoring.masks.palette import encode_png
from maskboard.scoring.protocols import PROTOCOLS
from maskboard.scoring.truth.importing import import_truth
from maskboard.scoring.truth.stored import open_stored_truth
from tests.support.clips import (
    COLOURS,
    by_code,
    files_of,
    moving_boxes,
    problems_of,
    saved,
    score_files,
    true_clips,
    write_zip,
)

CLIPS = true_clips()
SEMI = PROTOCOLS["semi-supervised"]
LATE = moving_boxes(3, frames=6)
LATE[:2][LATE[:2] == 2] = 0
LATE[:4][LATE[:4] == 3] = 0  # Object 3 enters at the last frame but one.


def imported(folder, files, protocol=SEMI):
    return import_truth(write_zip(folder / "download.zip", files), folder / "stored.zip", protocol)


def adaptive(mask):
    Image.fromarray(COLOURS[mask]).quantize().save(file := io.BytesIO(), "PNG")
    return file.getvalue()


@pytest.mark.parametrize(
    "files",
    [
        files_of(CLIPS, name="{sequence}/P01_07_frame_{frame:010d}.png"),
        files_of(CLIPS, name="{sequence}/{frame:05d}_mask.png"),
        files_of(CLIPS, name="data/{sequence}/masks/{frame}.png")
        | files_of(CLIPS, name="data/{sequence}/images/{frame}.png"),
        files_of(CLIPS, adaptive),
    ],
    ids=["a prefix", "a suffix", "one folder down", "adaptive palettes"],
)
def test_the_same_masks_have_the_same_digest(tmp_path, files):
    assert imported(tmp_path, files).digest == imported(tmp_path, files_of(CLIPS)).digest


def test_zero_padding_changes_neither_the_manifest_nor_the_stored_bytes(tmp_path):
    plain, stored = imported(tmp_path, files_of(CLIPS)), (tmp_path / "stored.zip").read_bytes()
    padded = files_of(CLIPS, name="{sequence}/{frame:08d}.png") | {
        "plots/loss_1.png": b"",
        "swan/2_b.png": b"",
    }
    assert imported(tmp_path, padded).manifest.to_json() == plain.manifest.to_json()
    assert (tmp_path / "stored.zip").read_bytes() == stored


@pytest.mark.parametrize(
    ("files", "code", "words"),
    [
        (
            {f"swan/{n}_{2 * n}.png": encode_png(CLIPS["swan"][n]) for n in range(4)},
            "ambiguous_frame_names",
            "0_0",
        ),
        (files_of(CLIPS, lambda m: saved(m, "PPM"), "{sequence}/{frame}.pgm"), "not_png", ".pgm files"),
        (files_of({"swan": CLIPS["swan"][:2]}), "no_scored_frames", "--scored-frames all"),
        (files_of({"swan": LATE * (LATE > 1)}), "no_objects", "--objects any-frame"),
    ],
)
def test_a_refusal_says_what_would_work(tmp_path, files, code, words):
    with pytest.raises(maskboard.UnusableTruth) as refusal:
        imported(tmp_path, files)
    assert words in by_code(refusal.value.problems)[code]


@pytest.mark.parametrize(
    ("scored_frames", "frames"),
    [("inner", [(1, 2, 3, 4), (3, 4)]), ("all", [(0, 1, 2, 3, 4, 5), (2, 3, 4, 5), (4, 5)])],
)
def test_objects_are_scored_from_where_they_enter(tmp_path, scored_frames, frames):
    truth, options = {"late": LATE}, {"scored_frames": scored_frames, "objects": "any-frame"}
    perfect = score_files(tmp_path, files_of(truth), truth=truth, **options)
    assert [row.frames for row in perfect.objects] == frames
    assert list(by_code(perfect.notes)) == ["perfect_score"]

    protocol = SEMI.with_options(**options)
    imported(tmp_path, files_of(truth), protocol)
    with open_stored_truth(tmp_path / "stored.zip", protocol) as stored:
        on_a_server = evaluate(tmp_path / "results.zip", stored)
    assert (on_a_server.objects, on_a_server.notes) == (perfect.objects, ())

    first_only = score_files(tmp_path, files_of({"late": LATE * (LATE == 1)}), truth=truth, **options)
    assert [row.scores["J-Mean"] for row in first_only.objects][:2] == [1, 0]


def test_the_option_is_named_where_an_object_enters_late(tmp_path):
    truth = {"late": LATE}
    assert "--objects any-frame" in problems_of(tmp_path, files_of(truth), truth=truth)["late_object"]
    assert "--objects any-frame" in by_code(imported(tmp_path, files_of(truth)).warnings)["late_object"]


def test_one_annotated_frame_can_be_scored(tmp_path):
    truth = {"swan": CLIPS["swan"][:1]}
    result = score_files(tmp_path, files_of(truth), "single-object", truth, scored_frames="all")
    assert result.objects[0].frames == (0,)


def test_a_local_score_warns_of_an_absent_object(tmp_path):
    truth = {"gap": np.uint8([0, 1, 0, 3])[CLIPS["three-dogs"]]}
    assert "gap: id 2" in by_code(score_files(tmp_path, files_of(truth), truth=truth).notes)["absent_object"]


def test_a_value_that_is_no_objects_id_is_noted_where_it_is_valid(tmp_path):
    truth = files_of(CLIPS, name="Annotations/{sequence}/frame{frame:05d}.png")
    write_zip(tmp_path / "truth.zip", truth | {"ImageSets/val.txt": b"swan\nthree-dogs"})
    write_zip(tmp_path / "results.zip", files_of(CLIPS | {"swan": CLIPS["swan"] * 255}))
    result = maskboard.score(tmp_path / "results.zip", tmp_path / "truth.zip", protocol="vost")
    assert by_code(result.notes)["unknown_ids"].startswith("swan: the value 255")
    assert result.objects[0].scores["J-Mean"] == 0
