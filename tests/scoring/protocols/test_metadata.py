"""A download that is damaged, incomplete or made for another protocol says so on import."""

import numpy as np
import pytest

import maskboard
from maskboard.scoring.evaluation.evaluate import evaluate
from maskboard.scoring.problems.findings import UnusableTruth
from maskboard.scoring.problems.limits import Limits
from maskboard.scoring.truth.importing import import_truth
from maskboard.scoring.truth.manifest import Manifest
from maskboard.scoring.truth.prepared import prepare_truth
from maskboard.scoring.truth.stored import open_stored_truth
from tests.support.clips import by_code, files_of, saved, true_clips, without, write_zip
from tests.support.downloads import LATER_PROTOCOLS, results_files, truth_files, with_json

METADATA = {
    "mose-v2": "meta_valid.json",
    "youtube-vos": "valid/meta.json",
    "lvos": "valid/valid_meta.json",
    "mevis": "valid_u/meta_expressions.json",
    "mevis-v2": "valid_u/meta_expressions_v2.json",
    "ref-youtube-vos": "meta_expressions/valid/meta_expressions.json",
    "sa-v": "sav_val/sav_val.txt",
    "vost": "VOST/ImageSets/val.txt",
}
GONE = object()


def imported(tmp_path, protocol, files, **options):
    return import_truth(
        write_zip(tmp_path / "truth.zip", files), tmp_path / "stored.zip", protocol, **options
    )


def refusal(tmp_path, protocol, files, **options):
    with pytest.raises(UnusableTruth) as refused:
        imported(tmp_path, protocol, files, **options)
    assert not (tmp_path / "stored.zip").exists()
    return str(refused.value)


def setting(place, value):
    def change(document):
        *parents, last = (int(key[1:]) if key.startswith("#") else key for key in place.split("."))
        for key in parents:
            document = document[key]
        if value is GONE:
            del document[last]
        else:
            document[last] = value

    return change


@pytest.mark.parametrize("protocol", LATER_PROTOCOLS)
def test_a_stored_and_prepared_truth_scores_as_its_download(tmp_path, protocol):
    files = {f"unpacked here/{path}": data for path, data in truth_files(protocol).items()}
    summary = imported(tmp_path, protocol, files)
    results = write_zip(tmp_path / "results.zip", results_files(protocol))
    manifest = Manifest.from_json(summary.manifest.to_json())

    with open_stored_truth(tmp_path / "stored.zip", manifest.protocol, summary.digest) as stored:
        assert stored.manifest == manifest
        prepare_truth(stored, tmp_path / "prepared")
        result = evaluate(results, stored, prepared=tmp_path / "prepared")

    assert result.objects == maskboard.score(results, tmp_path / "truth.zip", protocol=protocol).objects
    assert "other_protocol" not in by_code(summary.warnings)


@pytest.mark.parametrize(("protocol", "path"), METADATA.items())
def test_a_missing_or_damaged_file_is_named(tmp_path, protocol, path):
    files, name = truth_files(protocol), path.rpartition("/")[2]
    if protocol != "sa-v":  # Its masks alone will do.
        assert name in refusal(tmp_path, protocol, without(files, path))
    assert name in refusal(tmp_path, protocol, files | {path: b""})
    assert "UTF-8" in refusal(tmp_path, protocol, files | {path: files[path].decode().encode("utf-16")})
    if name.endswith(".json"):
        assert f"{name} is not valid JSON at line 1" in refusal(
            tmp_path, protocol, files | {path: files[path][:-9]}
        )
        assert "nested too deeply" in refusal(tmp_path, protocol, files | {path: b"[" * 100_000})
        assert '"videos" occurs twice' in refusal(
            tmp_path, protocol, files | {path: b'{"videos":1,"videos":2}'}
        )


@pytest.mark.parametrize(("protocol", "path"), METADATA.items())
def test_a_file_saved_on_windows_is_the_same_truth(tmp_path, protocol, path):
    files = truth_files(protocol)
    windows = b"\xef\xbb\xbf" + files[path].replace(b", ", b",\n").replace(b"\n", b" \r\n") + b"\r\n"
    assert (
        imported(tmp_path, protocol, files | {path: windows}).digest
        == imported(tmp_path, protocol, files).digest
    )


@pytest.mark.parametrize(
    ("protocol", "place", "value", "words"),
    [
        ("mose-v2", "videos", [], "videos must be an object"),
        ("mose-v2", "videos.swan.length", 6, "videos.swan.length is 6, but 5 frames"),
        ("mose-v2", "videos.swan.objects", [1, 1], "videos.swan lists an object twice"),
        ("mose-v2", "videos.swan.objects", [255], "videos.swan.objects[0] has the id 255"),
        ("mose-v2", "videos.swan.objects", [True], "videos.swan.objects[0] must be a whole number"),
        ("mose-v2", "videos.swan.frames.#4", "00009.jpg", "videos.swan.frames needs frame 00009"),
        ("mose-v2", "videos.swan.width", 71, "videos.swan gives the size 71x40"),
        ("mose-v2", "videos.heron", {}, "heron: it is in meta_valid.json"),
        ("youtube-vos", "videos.swan.objects.1.category", GONE, 'videos.swan.objects.1 has no "category"'),
        ("youtube-vos", "videos.swan.objects.1.frames.#1", "00000", "1.frames lists frame 0 after frame 0"),
        ("youtube-vos", "videos.swan.objects.1.frames.#1", None, "1.frames[1] must be a frame's name"),
        ("lvos", "videos.swan.objects.1.frame_range.frame_nums", 6, "1.frame_range has frame_nums 6"),
        ("lvos", "videos.swan.objects", {}, "videos.swan.objects is empty"),
        (
            "mevis",
            "videos.swan.expressions.0.anno_id",
            [7],
            "0.anno_id names 7, which valid_u/mask_dict.json",
        ),
        ("mevis", "videos.swan.expressions.0.anno_id", [], "videos.swan has no mask, and no image"),
        ("mevis-v2", "videos.swan.expressions.a_b", {"exp": "", "anno_id": []}, "a_b must be named with"),
        ("ref-youtube-vos", "videos.swan", GONE, 'videos has no "swan"'),
        ("ref-youtube-vos", "videos.swan.expressions.5", {"exp": "it"}, "expressions.5 needs frames 00000-"),
        ("ref-youtube-vos", "videos.three-dogs.expressions.2", GONE, 'three-dogs.expressions has no "2"'),
        ("ref-youtube-vos", "videos.swan.expressions.0.exp", 3, "expressions.0.exp must be text"),
    ],
)
def test_an_inconsistency_is_named_with_its_file_and_place(tmp_path, protocol, place, value, words):
    message = refusal(
        tmp_path, protocol, with_json(truth_files(protocol), METADATA[protocol], setting(place, value))
    )
    assert METADATA[protocol] in message and words in message


@pytest.mark.parametrize(
    ("place", "value", "words"),
    [
        ("1.#4", GONE, "1 has 4 entries, but its video has 5 frames"),
        ("1.#2.size", [70, 40], "1[2].size differs from [40, 70]"),
        ("1.#2.counts", [5, 2795], "1[2].counts must be text"),
        ("1.#2.counts", "52", "anno_id 1, the runs do not add up"),
    ],
)
def test_damaged_run_lengths_are_named(tmp_path, place, value, words):
    message = refusal(
        tmp_path, "mevis", with_json(truth_files("mevis"), "mask_dict.json", setting(place, value))
    )
    assert "mask_dict.json" in message and words in message


def test_a_video_without_masks_takes_its_size_from_an_image(tmp_path):
    files = with_json(truth_files("mevis-v2"), "_v2.json", setting("videos.swan.expressions.0.anno_id", []))
    files["valid_u/JPEGImages/swan/00000.jpg"] = saved(np.zeros((30, 50), np.uint8), "JPEG")
    swan = imported(tmp_path, "mevis-v2", files).manifest.sequences["swan"]
    assert (swan.width, swan.height) == (50, 30)


def test_an_sa_v_object_that_never_shows_is_refused(tmp_path):
    clips = true_clips()
    clips["swan"][1:-1] = 0
    assert "swan/000: it is empty in every frame" in refusal(tmp_path, "sa-v", truth_files("sa-v", clips))


def test_the_split_is_chosen_among_those_with_masks(tmp_path):
    files = truth_files("mose-v2") | {"meta_train.json": b"{}"}
    assert list(imported(tmp_path, "mose-v2", files).manifest.sequences) == ["swan", "three-dogs"]
    (tmp_path / "stored.zip").unlink()
    assert "needs its masks in train/Annotations/" in refusal(tmp_path, "mose-v2", files, subset="train")


def test_lists_beside_the_metadata_decide_the_groups(tmp_path):
    def scores(protocol, files):
        results = write_zip(tmp_path / "results.zip", results_files(protocol))
        return maskboard.score(results, write_zip(tmp_path / "truth.zip", files), protocol=protocol)

    usual = scores("youtube-vos", truth_files("youtube-vos")).global_scores
    swapped = scores("youtube-vos", truth_files("youtube-vos") | {"valid/seen_categories.txt": b"blob\n"})
    assert swapped.global_scores["J_unseen"] == usual["J_seen"] != usual["J_unseen"]

    all_seen = scores("lvos", without(truth_files("lvos"), "valid/unseen_videos.txt"))
    assert all_seen.global_scores["J-unseen-Mean"] is None
    assert all_seen.global_scores["J-Mean"] == all_seen.global_scores["J-seen-Mean"]
    assert "unofficial" in by_code(all_seen.notes)["no_unseen_list"]


@pytest.mark.parametrize(
    ("made_for", "read_as"),
    [
        ("mose-v2", "semi-supervised"),
        ("mose-v2", "mose"),
        ("youtube-vos", "semi-supervised"),
        ("lvos", "mose"),
        ("vost", "semi-supervised"),
        ("mevis", "mevis-v2"),
    ],
)
def test_another_protocols_truth_imports_with_a_warning(tmp_path, made_for, read_as):
    warnings = by_code(imported(tmp_path, read_as, truth_files(made_for)).warnings)
    assert f"for the {made_for} protocol" in warnings["other_protocol"]


@pytest.mark.parametrize(
    ("made_for", "read_as"), [("mevis-v2", "mevis"), ("mevis", "mose"), ("sa-v", "lvos"), ("lvos", "mose-v2")]
)
def test_a_refusal_names_the_protocol_that_fits(tmp_path, made_for, read_as):
    assert f"for the {made_for} protocol" in refusal(tmp_path, read_as, truth_files(made_for))


def test_a_truth_that_no_submission_could_pass_is_warned_of(tmp_path):
    def warnings(protocol, files, **limits):
        return by_code(imported(tmp_path, protocol, files, limits=Limits(**limits)).warnings)

    assert "40 masks" in warnings("ref-davis", truth_files("ref-davis"), max_entries=39)["too_many_frames"]
    assert "20 masks" in warnings("mevis", truth_files("mevis"), max_entries=19)["too_many_frames"]
    assert "70x40" in warnings("vost", truth_files("vost"), max_frame_pixels=2799)["large_frames"]
    assert not warnings("mevis", truth_files("mevis"))
    crowd = files_of({"crowd": np.tile(np.arange(22, dtype=np.uint8), (3, 9, 1))})
    assert "21 objects" in warnings("unsupervised", crowd)["too_many_objects"]
    assert "too_many_objects" not in warnings("semi-supervised", crowd)
