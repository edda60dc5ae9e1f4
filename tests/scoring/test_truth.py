"""The organizer's files: found as they are downloaded, and refused with the cause."""

import io

import numpy as np
import pytest
from PIL import Image

import maskboard
from maskboard.scoring.masks.palette import encode_png
from maskboard.scoring.problems.findings import UnusableTruth
from maskboard.scoring.truth.importing import import_truth
from maskboard.scoring.truth.opening import open_truth
from tests.support.clips import (
    COLOURS,
    by_code,
    files_of,
    moving_boxes,
    saved,
    true_clips,
    without,
    write_folder,
    write_zip,
    zipped,
)

SEMI, UNSUPERVISED, SINGLE = "semi-supervised", "unsupervised", "single-object"
CLIPS = true_clips()
PLAIN = files_of(CLIPS)
VAL = "DAVIS/ImageSets/2017/val.txt"


def tree(folder, clips):
    return files_of(clips, name=f"DAVIS/{folder}/{{sequence}}/{{frame:05d}}.png")


DOWNLOAD = {
    **tree("Annotations/480p", CLIPS | {"bear": moving_boxes(2)}),
    **tree("Annotations/Full-Resolution", {name: c.repeat(2, 1).repeat(2, 2) for name, c in CLIPS.items()}),
    **tree("Annotations_unsupervised/480p", dict.fromkeys([*CLIPS, "goat"], moving_boxes(2))),
    "DAVIS/JPEGImages/480p/swan/00001.jpg": b"photo",
    "DAVIS/README.md": b"",
    "__MACOSX/DAVIS/ImageSets/2017/._val.txt": b"\0",
    VAL: b"swan\nthree-dogs\n",
    "DAVIS/ImageSets/2017/train.txt": b"bear\n",
    "DAVIS/ImageSets/2017/test-dev.txt": b"bear\n",
    "DAVIS/ImageSets/2019/test-dev.txt": b"goat\n",
    "DAVIS/ImageSets/2016/val.txt": b"swan\n",
}


def imported(folder, files, protocol=SEMI, **options):
    return import_truth(write_zip(folder / "given.zip", files), folder / "copy.zip", protocol, **options)


def refused(folder, files, protocol=SEMI, **options):
    with pytest.raises(UnusableTruth) as refusal:
        imported(folder, files, protocol, **options)
    assert [path.name for path in folder.iterdir()] == ["given.zip"]
    return by_code(refusal.value.problems)


@pytest.mark.parametrize("write", [write_zip, write_folder])
@pytest.mark.parametrize(
    ("protocol", "options", "expected"),
    [
        (SEMI, {}, {"swan": (1, 70), "three-dogs": (3, 70)}),
        (SEMI, {"subset": "train"}, {"bear": (2, 70)}),
        (SEMI, {"subset": "test-dev"}, {"bear": (2, 70)}),
        (SEMI, {"resolution": "Full-Resolution"}, {"swan": (1, 140), "three-dogs": (3, 140)}),
        (SINGLE, {}, {"swan": (1, 70)}),
        (SINGLE, {"resolution": "1080p"}, {"swan": (1, 140)}),
        (UNSUPERVISED, {"subset": "val"}, {"swan": (2, 70), "three-dogs": (2, 70)}),
        (UNSUPERVISED, {"subset": "test-dev"}, {"goat": (2, 70)}),
    ],
)
def test_a_download_and_its_copy(tmp_path, write, protocol, options, expected):
    given = write(tmp_path / "given", DOWNLOAD)
    import_truth(given, tmp_path / "copy.zip", protocol, **options)
    for path in (given, tmp_path / "copy.zip"):
        with open_truth(path, protocol, **options) as truth:
            assert {name: (s.objects, s.width) for name, s in truth.sequences.items()} == expected


def test_video_frames_are_copied(tmp_path):
    imported(tmp_path, DOWNLOAD)
    with open_truth(tmp_path / "copy.zip", SEMI) as truth:
        assert [truth.read_image("swan", frame) for frame in (0, 1)] == [None, b"photo"]


@pytest.mark.parametrize(
    "text",
    [
        b"swan\r\nthree-dogs\r\n",
        b"swan\rthree-dogs",
        b"\xef\xbb\xbfswan\nthree-dogs",
        b"\n\nswan\n\n  \nthree-dogs\n\n",
        b" swan \t\nthree-dogs\xc2\xa0\n",
        b"three-dogs/\nswan\nswan\n",
    ],
)
def test_split_lists_as_people_save_them(tmp_path, text):
    assert imported(tmp_path, DOWNLOAD | {VAL: text}) == imported(tmp_path, DOWNLOAD)


def test_the_2016_split_list(tmp_path):
    lines = [f"/JPEGImages/480p/{n[:-3]}jpg /Annotations/480p/{n} \r\n" for n in PLAIN]
    files = tree("Annotations/480p", CLIPS) | {"DAVIS/ImageSets/480p/val.txt": "".join(lines).encode()}
    assert list(imported(tmp_path, files, SINGLE).manifest.sequences) == list(CLIPS)


def test_the_digest_follows_the_masks_and_not_the_packing(tmp_path):
    digest = imported(tmp_path, PLAIN).digest
    assert imported(tmp_path, DOWNLOAD).digest == imported(tmp_path, files_of(CLIPS, saved)).digest == digest
    assert imported(tmp_path, PLAIN | {"swan/00002.png": PLAIN["swan/00001.png"]}).digest != digest
    assert imported(tmp_path, PLAIN, UNSUPERVISED).digest != digest


def with_swan(clip):
    return without(PLAIN, "swan") | files_of({"swan": clip})


def reordered(mask):
    image = Image.fromarray(mask)
    image.putpalette(COLOURS[[0, 2, 1, *range(3, 256)]].tobytes())
    image.save(file := io.BytesIO(), "PNG")
    return file.getvalue()


SMALL = encode_png(np.ones((9, 9), np.uint8))
FIRST_ONLY = np.concatenate([CLIPS["swan"][:1], CLIPS["swan"][1:] * 0])
REFUSALS = {
    "first frames only": (with_swan(CLIPS["swan"][:1]), "first_frames_only", "swan: only frame 00000"),
    "padded first frames": (files_of({"swan": FIRST_ONLY}), "first_frames_only", "after the first is empty"),
    "a full palette in another order": (
        PLAIN | {"swan/00002.png": reordered(CLIPS["swan"][2])},
        "odd_palette",
        "00002",
    ),
    "colours as grey": (with_swan(CLIPS["swan"] * 38), "sparse_ids", "1 id, the highest 38"),
    "two frames": (with_swan(CLIPS["swan"][:2]), "no_scored_frames", "swan: it has 2 frames"),
    "no object": (with_swan(CLIPS["swan"] * 0), "no_objects", "swan"),
    "0 and 255": (with_swan(CLIPS["swan"] * 255), "binary_truth", "swan"),
    "first of another size": (PLAIN | {"swan/00000.png": SMALL}, "mixed_sizes", "9x9"),
    "middle of another size": (PLAIN | {"swan/00002.png": SMALL}, "mixed_sizes", "swan, frame 00002"),
    "last of another size": (PLAIN | {"swan/00004.png": SMALL}, "mixed_sizes", "9x9"),
    "damaged": (PLAIN | {"swan/00003.png": SMALL[:-20]}, "damaged_png", "swan, frame 00003"),
    "damaged first": (PLAIN | {"swan/00000.png": b""}, "damaged_png", "00000"),
    "damaged last": (PLAIN | {"swan/00004.png": b""}, "damaged_png", "00004"),
    "two files": (PLAIN | {"swan/3.png": SMALL}, "duplicate_frames", "swan/3.png"),
    "no masks": ({"README": b""}, "missing_annotations", "no masks"),
    "two trees": (tree("a", CLIPS) | tree("b", CLIPS), "ambiguous_truth", "DAVIS/a/, DAVIS/b/"),
    "no zip": (b"Rar!", "not_a_zip", "The truth is not a zip"),
    "cut short": (zipped(PLAIN)[:-40], "damaged_zip", "cut short"),
    "a typo in the list": (DOWNLOAD | {VAL: b"swann"}, "missing_sequences", "is swan meant?"),
    "an empty list": (DOWNLOAD | {VAL: b"\r\n"}, "bad_split_list", "empty"),
    "a list in UTF-16": (DOWNLOAD | {VAL: "swan".encode("utf-16")}, "bad_split_list", "UTF-8"),
    "no default split": (without(DOWNLOAD, VAL), "ambiguous_split", "test-dev, train"),
    "an unprintable name": (files_of({"a\x1b": CLIPS["swan"]}), "bad_sequence_name", "a\\x1b"),
}


@pytest.mark.parametrize("kind", REFUSALS)
def test_a_refusal_names_its_cause_and_writes_nothing(tmp_path, kind):
    files, code, words = REFUSALS[kind]
    problems = refused(tmp_path, files)
    assert list(problems) == [code] and words in problems[code]


@pytest.mark.parametrize(
    ("protocol", "files", "options", "code", "words"),
    [
        (SEMI, DOWNLOAD, {"subset": "vall"}, "missing_split", "ImageSets/2017/val.txt"),
        (SEMI, DOWNLOAD, {"resolution": "720p"}, "missing_annotations", "Annotations/480p"),
        (UNSUPERVISED, without(DOWNLOAD, "DAVIS/Annotations_"), {}, "missing_annotations", "_unsupervised"),
        (UNSUPERVISED, with_swan(CLIPS["swan"][:1]), {}, "first_frames_only", "swan"),
        (UNSUPERVISED, with_swan(CLIPS["swan"] * 255), {}, "binary_truth", "swan"),
        (SINGLE, with_swan(CLIPS["swan"] * 0), {}, "no_objects", "every frame is empty"),
    ],
)
def test_refusals_by_protocol_and_setting(tmp_path, protocol, files, options, code, words):
    assert words in refused(tmp_path, files, protocol, **options)[code]


def test_every_cause_comes_in_one_report(tmp_path):
    swan = CLIPS["swan"]
    files = PLAIN | files_of({"a": swan[:1], "b": swan * 0, "c": swan * 255}) | {"swan/00002.png": SMALL}
    assert set(refused(tmp_path, files)) == {"first_frames_only", "no_objects", "binary_truth", "mixed_sizes"}


def test_a_truth_that_is_not_there(tmp_path):
    with pytest.raises(UnusableTruth, match="not found"):
        open_truth(tmp_path / "absent", SEMI)


@pytest.mark.parametrize(
    ("protocol", "files", "code"),
    [
        (SEMI, PLAIN | {"swan/00003.png": PLAIN["three-dogs/00003.png"]}, "late_object"),
        (SEMI, with_swan(CLIPS["swan"] * 2), "absent_object"),
        (SEMI, with_swan(FIRST_ONLY), "blank_frames"),
        (SEMI, without(PLAIN, "swan/00002"), "unannotated_frames"),
        (SINGLE, files_of({"swan": CLIPS["three-dogs"]}), "soft_truth"),
    ],
)
def test_the_organizer_is_warned(tmp_path, protocol, files, code):
    assert imported(tmp_path, PLAIN).warnings == ()
    warnings = by_code(imported(tmp_path, files, protocol).warnings)
    assert list(warnings) == [code] and warnings[code].startswith("swan")


def test_annotations_need_no_resolution_folder(tmp_path):
    files = tree("Annotations", CLIPS) | {VAL: b"swan"}
    for resolution in ("480p", ""):
        assert list(imported(tmp_path, files, resolution=resolution).manifest.sequences) == ["swan"]


@pytest.mark.parametrize(
    ("files", "options", "code", "words"),
    [
        (tree("Annotations/480p", CLIPS), {"subset": "train"}, "set_ignored", "train"),
        (PLAIN | {"bear/00000.jpg": b"", "goat/f00000.png": SMALL}, {}, "skipped_folders", "bear, goat"),
    ],
)
def test_a_choice_of_sequences_that_may_not_be_meant_is_told(tmp_path, files, options, code, words):
    assert words in by_code(imported(tmp_path, files, **options).warnings)[code]
    results = write_zip(tmp_path / "results.zip", PLAIN)
    assert list(
        by_code(maskboard.score(results, tmp_path / "given.zip", protocol=SEMI, **options).notes)
    ) == [code, "perfect_score"]
