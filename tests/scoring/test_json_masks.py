"""A results.json scores as the same masks do as PNGs, and a broken one is refused with its place named."""

import json
import random
import subprocess
import sys

import cloudpickle
import numpy as np
import pytest
from click.testing import CliRunner

import maskboard
from maskboard.cli import main
from maskboard.scoring.archives.packing import pack
from maskboard.scoring.masks.run_lengths import add_runs, runs_to_text
from maskboard.scoring.problems.findings import InvalidSubmission
from maskboard.scoring.problems.limits import Limits
from maskboard.scoring.protocols import PROTOCOLS
from maskboard.scoring.protocols.common.examples import example_json
from maskboard.scoring.submission.check import check
from maskboard.scoring.submission.reading import open_runs
from maskboard.scoring.truth.opening import open_truth
from tests.support.clips import by_code, predicted_clips, true_clips, write_zip
from tests.support.downloads import results_files, truth_files

BINARY = [name for name, protocol in PROTOCOLS.items() if protocol.per_target]
HEIGHT, WIDTH = true_clips()["swan"].shape[1:]


def document(protocol="mevis"):
    return example_json(PROTOCOLS[protocol], true_clips(), predicted_clips())


def written(tmp_path, content, name="results.json"):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
    return tmp_path / name


@pytest.fixture
def truth(tmp_path):
    return write_zip(tmp_path / "truth.zip", truth_files("mevis"))


@pytest.fixture
def manifest(truth):
    with open_truth(truth, "mevis") as opened:
        return opened.manifest


@pytest.mark.parametrize("protocol", BINARY)
def test_it_scores_as_the_same_masks_do_as_pngs(tmp_path, protocol):
    truth = write_zip(tmp_path / "truth.zip", truth_files(protocol))
    pngs = write_zip(tmp_path / "pngs.zip", results_files(protocol))
    content = json.dumps(document(protocol)).encode()
    expected = maskboard.score(pngs, truth, protocol=protocol)

    for sent in (written(tmp_path, content), write_zip(tmp_path / "a.zip", {"run/results.json": content})):
        result = maskboard.score(sent, truth, protocol=protocol)
        assert (result.objects, result.mask_digest) == (expected.objects, expected.mask_digest)


def test_other_ways_to_write_it_score_the_same(tmp_path, truth):
    def scored(sent, **options):
        return maskboard.score(sent, truth, protocol="mevis", **options)

    expected, varied = scored(written(tmp_path, document())).objects, document()
    del varied["swan"]["0"]["frames"]
    for about in varied["three-dogs"].values():
        about["frames"] = [f"{name}.jpg" for name in about["frames"][::-1]] + ["99999"]
        about["prediction_masks"] = [*about["prediction_masks"][::-1], "not scored"]
        about["text_prediction"] = "It is [SEG]."
    varied["heron"] = {"0": None}
    windows = b"\xef\xbb\xbf" + json.dumps(varied, indent=1).replace("\n", "\r\n").encode()

    result = scored(written(tmp_path, windows, "an upload has no suffix"))
    assert result.objects == expected and "heron" in by_code(result.notes)["extra_masks"]
    (tmp_path / "run").mkdir()
    written(tmp_path / "run", windows)
    pack(tmp_path / "run", tmp_path / "packed.zip")
    assert scored(tmp_path / "run").objects == scored(tmp_path / "packed.zip").objects == expected
    part = scored(written(tmp_path, document()), sequences=["swan"])
    assert part.objects == tuple(row for row in expected if row.sequence == "swan")
    assert "extra_masks" not in by_code(part.notes)
    with_a_log = results_files("mevis") | {"results.json": b'{"J": 0.5}'}
    assert scored(write_zip(tmp_path / "pngs.zip", with_a_log)).objects == expected


def test_an_empty_mask_is_null_or_one_run(tmp_path, truth):
    sent, results = document(), []
    for empty in (None, {"size": [HEIGHT, WIDTH], "counts": runs_to_text(np.array([HEIGHT * WIDTH]))}):
        sent["swan"]["0"]["prediction_masks"][2] = empty
        results.append(maskboard.score(written(tmp_path, sent), truth, protocol="mevis"))
    assert results[0] == results[1]
    assert next(row for row in results[0].objects if row.name == "swan_0").j[2] == 0


def test_another_process_reads_the_same_masks(tmp_path, manifest):
    with open_runs(written(tmp_path, document()), manifest) as (run,):
        mask = cloudpickle.loads(cloudpickle.dumps(run)).read_mask("swan", 2, "0")
    assert (mask == (predicted_clips()["swan"][2] == 1)).all()


def test_compare_tells_it_from_saved_scores(tmp_path, truth):
    sent = written(tmp_path, document())
    saved = maskboard.score(sent, truth, protocol="mevis").to_saved()
    arguments = [
        "compare",
        sent,
        written(tmp_path, saved, "saved.json"),
        "--truth",
        truth,
        "--protocol",
        "mevis",
    ]
    done = CliRunner().invoke(main, list(map(str, arguments)))
    assert done.exit_code == 0, done.output


def third(**mask):
    return lambda about: about["prediction_masks"][2].update(mask)


@pytest.mark.parametrize(
    ("change", "code", "words"),
    [
        (
            third(counts=runs_to_text(np.array([5, HEIGHT * WIDTH]))),
            "bad_run_lengths",
            "00002: in prediction_masks[2]",
        ),
        (third(counts=[HEIGHT * WIDTH]), "bad_run_lengths", "must be a string"),
        (third(size=[WIDTH, HEIGHT]), "wrong_size", "swapped"),
        (third(size=[float("nan"), 10**400]), "bad_json", "prediction_masks[2]"),
        (lambda about: about["frames"].pop(), "bad_json", "one name for each"),
        (lambda about: about["frames"].__setitem__(1, "00000"), "duplicate_frames", "00000 twice"),
        (lambda about: about["frames"].__setitem__(1, "00077"), "missing_frames", "frame 00001"),
        (lambda about: about["frames"].__setitem__(1, None), "bad_json", "frames[1]"),
        (lambda about: about.update(frames=None, prediction_masks=[None]), "missing_frames", "1 mask"),
        (lambda about: about.clear(), "bad_json", "prediction_masks"),
    ],
)
def test_a_fault_names_its_video_and_place(tmp_path, manifest, change, code, words):
    change((sent := document())["swan"]["0"])
    del sent["three-dogs"]["1"]
    with pytest.raises(InvalidSubmission) as refused:
        check(written(tmp_path, sent), manifest)
    problems = by_code(refused.value.problems)
    assert problems[code].startswith("swan/0") and words in problems[code]
    assert problems["missing_sequences"].startswith("three-dogs/1")


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b'{"swan": {"0": {"prediction_masks": [nu', r'line 1, column .*\["swan"\]\["0"\]'),
        (b'{"swan": {"0": ' + b"[" * 100_000, r'nested too deeply at \["swan"\]'),
        (b'{"swan": {"7": 1, "7": 1}}', "twice"),
        (b"[]", "must be an object"),
        (json.dumps({"heron": dict.fromkeys(range(101))}).encode(), "limit of 100 targets"),
    ],
    ids=range(5),
)
def test_a_damaged_file_is_refused(tmp_path, manifest, content, words):
    with pytest.raises(InvalidSubmission, match=words):
        check(written(tmp_path, content), manifest, limits=Limits(max_entries=100))


_CHECK_UNDER_CAPS = """
import resource, sys
from pathlib import Path
from maskboard.scoring.problems.findings import InvalidSubmission
from maskboard.scoring.submission.check import check
from maskboard.scoring.truth.opening import open_truth

resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30))
with open_truth(Path(sys.argv[1]), "mevis") as truth:
    for path in sys.argv[2:]:
        try:
            check(Path(path), truth.manifest, threads=1)
            print("valid")
        except InvalidSubmission as invalid:
            assert len(str(invalid).encode()) < 10_000
            print(invalid.problems[0].code)
"""


def test_seeded_damage_is_valid_or_refused_within_caps_on_time_and_memory(tmp_path, truth):
    rng, clean = random.Random(0), json.dumps(document()).encode()
    strange = [
        None,
        True,
        -1,
        1e400,
        10**30,
        "",
        "\ud800",
        "o" * 9999,
        "PPPPPPo0",
        [],
        {},
        [[1], [2]],
        {"size": 1},
    ]

    def with_damaged_bytes():
        at = rng.randrange(1, len(clean))
        insert = rng.choice(
            [b"", rng.randbytes(2), b"[" * 5000, b"9" * 5000, b'"', b"NaN", clean[at : at + 50]]
        )
        return clean[:at] + insert + clean[at + rng.choice([0, 1, 40, len(clean)]) :]

    def with_a_strange_value():
        value = sent = json.loads(clean)
        for _ in range(rng.randint(1, 6)):
            if value and isinstance(value, dict | list):
                holder, key = value, rng.choice(list(value) if isinstance(value, dict) else range(len(value)))
                value = holder[key]
        holder[key] = rng.choice(strange)
        return sent

    makers = [with_damaged_bytes, with_a_strange_value] * 200
    paths = [written(tmp_path, make(), f"{place}.json") for place, make in enumerate(makers)]
    huge = b'{"swan": {"0": {"prediction_masks": [' + b"[]," * 30_000_000
    paths.append(write_zip(tmp_path / "huge.zip", {"results.json": huge}))

    done = subprocess.run(
        [sys.executable, "-c", _CHECK_UNDER_CAPS, truth, *paths], capture_output=True, text=True
    )

    assert done.returncode == 0, done.stderr
    verdicts = done.stdout.split()
    assert len(verdicts) == len(paths) and verdicts[-1] == "json_too_large"
    assert {"valid", "bad_json", "bad_run_lengths", "missing_sequences"} <= set(verdicts)


def test_any_runs_paint_the_pixels_that_they_count():
    """Some runs have no length, go on in the next column, or end with the frame."""
    rng = np.random.default_rng(0)
    for _ in range(500):
        height, width = rng.integers(1, 20, 2)
        edges = np.sort(rng.integers(0, height * width + 1, rng.integers(12)))
        runs = np.diff(edges, prepend=0, append=height * width)
        mask = (rng.random((height, width)) < 0.1).astype(np.uint8)
        expected = mask | np.repeat(np.arange(len(runs)) % 2, runs).reshape(width, height).T
        add_runs(mask, runs)
        assert (mask == expected).all()
