"""A check against the manifest says what scoring says, and neither tells anything of the truth."""

import json

import numpy as np
import pytest

from maskboard.scoring.evaluation.evaluate import evaluate
from maskboard.scoring.masks.palette import encode_png
from maskboard.scoring.problems.findings import InvalidSubmission
from maskboard.scoring.submission.check import check
from maskboard.scoring.truth.importing import import_truth
from maskboard.scoring.truth.manifest import Manifest
from maskboard.scoring.truth.opening import open_truth
from tests.support.clips import (
    PLAIN_PROTOCOLS,
    files_of,
    moving_boxes,
    predicted_clips,
    random_clip,
    saved,
    true_clips,
    without,
    write_zip,
)

CLIPS = predicted_clips()
CLEAN = files_of(CLIPS)
SUBMISSIONS = [
    CLEAN,
    files_of(true_clips()),
    files_of(CLIPS, saved, "out/{sequence}/{frame}.png"),
    files_of({name: (clip > 0) * np.uint8(255) for name, clip in CLIPS.items()}),
    files_of({name: clip * 0 for name, clip in CLIPS.items()}),
    *(CLEAN | {"swan/00002.png": encode_png(CLIPS["swan"][2] * label)} for label in (2, 3, 4, 20, 21, 255)),
    CLEAN | {"three-dogs/00000.png": encode_png(np.uint8([0, 2, 1, 3])[CLIPS["three-dogs"][0]])},
    without(CLEAN, "swan") | {"three-dogs/00001.png": encode_png(CLIPS["swan"][0].T)},
]


def other_truth(protocol):
    """Other masks, void and a late object; and other object counts, where those are withheld."""
    rng = np.random.default_rng(1)
    clips = {}
    for name, clip in true_clips().items():
        clips[name] = random_clip(rng, *clip.shape, 4)
        clips[name][1:, :5] = 255
        clips[name][0] = clip[0] if protocol == "semi-supervised" else moving_boxes(2, offset=9)[0]
    return clips


def said(work):
    try:
        return "notes", work()
    except InvalidSubmission as refusal:
        return "problems", refusal.problems


def everything_told(folder, clips, protocol):
    summary = import_truth(write_zip(folder / "given.zip", files_of(clips)), folder / "truth.zip", protocol)
    told = []
    with open_truth(folder / "truth.zip", protocol) as truth:
        for files in SUBMISSIONS:
            results = write_zip(folder / "results.zip", files)
            told.append(said(lambda results=results: evaluate(results, truth).notes))
    return summary.manifest.to_json(), told


@pytest.mark.parametrize("protocol", PLAIN_PROTOCOLS)
def test_two_truths_that_differ_in_what_is_withheld_look_alike(tmp_path, protocol):
    manifest, told = everything_told(tmp_path, true_clips(), protocol)
    assert (manifest, told) == everything_told(tmp_path, other_truth(protocol), protocol)
    assert {kind for kind, findings in told if findings} == {"notes", "problems"}
    assert ("objects" in manifest["sequences"][0]) == (protocol == "semi-supervised")


@pytest.mark.parametrize("protocol", PLAIN_PROTOCOLS)
def test_a_check_gives_the_scorers_own_messages(tmp_path, protocol):
    published, told = everything_told(tmp_path, true_clips(), protocol)
    manifest = Manifest.from_json(json.loads(json.dumps(published)))
    for files, (kind, findings) in zip(SUBMISSIONS, told, strict=True):
        results = write_zip(tmp_path / "results.zip", files)
        needing_no_masks = tuple(finding for finding in findings if finding.code != "first_frame_mismatch")
        assert said(lambda results=results: check(results, manifest)) == (kind, needing_no_masks)
