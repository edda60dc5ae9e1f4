"""A video's name may hold slashes, and a submission then nests its folders."""

import pytest

import maskboard
from maskboard.scoring.problems.findings import InvalidSubmission, UnusableTruth
from tests.support.clips import by_code, predicted_clips, true_clips, write_zip
from tests.support.downloads import results_files, truth_files

NAMES = {"swan": "a/clip", "three-dogs": "b/a/clip"}  # One name ends in the other.


def renamed(clips):
    return {NAMES[name]: clip for name, clip in clips.items()}


def scored(tmp_path, sent, truth=None, **options):
    truth = write_zip(tmp_path / "truth.zip", truth_files("mevis", truth or renamed(true_clips())))
    return maskboard.score(write_zip(tmp_path / "results.zip", sent), truth, protocol="mevis", **options)


SENT = results_files("mevis", renamed(predicted_clips()), renamed(true_clips()))


@pytest.mark.parametrize(
    "repath",
    [str, "run/Annotations/{}".format, str.upper, lambda path: path.replace("/000", "/masks/000")],
)
def test_nested_folders_score_as_flat_ones(tmp_path, repath):
    flat = scored(tmp_path, results_files("mevis"), true_clips())
    nested = scored(tmp_path, {repath(path): mask for path, mask in SENT.items()})
    assert nested.rows == {f"{NAMES[row.sequence]}_{row.target}": row.values for row in flat.objects}


def test_a_part_does_not_call_the_other_videos_extra(tmp_path):
    assert "extra_sequences" not in by_code(scored(tmp_path, SENT, sequences=["b/a/clip"]).notes)


def test_a_video_that_is_left_out_of_a_part_does_not_stand_for_one_that_its_name_ends_in(tmp_path):
    whole, part = scored(tmp_path, SENT), scored(tmp_path, SENT, sequences=["a/clip"])
    assert part.rows == {"a/clip_0": whole.rows["a/clip_0"]}


def test_a_missing_video_is_named_in_full(tmp_path):
    with pytest.raises(InvalidSubmission, match=r"^a/clip/0: no folder"):
        scored(tmp_path, {path: mask for path, mask in SENT.items() if path.startswith("b/")})


def test_masks_of_ids_nest_too():
    flat = maskboard.score(predicted_clips(), true_clips(), protocol="semi-supervised")
    nested = maskboard.score(renamed(predicted_clips()), renamed(true_clips()), protocol="semi-supervised")
    assert nested.global_scores == flat.global_scores


@pytest.mark.parametrize("name", ["../up", "/root", "a//b", "a/", "a/./b", "a\\b"])
def test_a_name_that_is_no_plain_path_is_refused(tmp_path, name):
    with pytest.raises(UnusableTruth, match="plain path"):
        scored(tmp_path, SENT, {name: true_clips()["swan"]})
