"""`maskboard score` on several runs, what it saves, and `maskboard compare` on that."""

import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from maskboard.cli import main
from maskboard.cli.runs import name_runs
from maskboard.scoring.evaluation.results import SCORER_VERSION
from maskboard.scoring.truth.reading import Truth
from tests.support.clips import (
    files_of,
    moving_boxes,
    predicted_clips,
    saved,
    true_clips,
    without,
    write_folder,
    write_zip,
)
from tests.support.downloads import results_files, truth_files
from tests.support.instances import PNG_PROTOCOLS

CLEAN = files_of(predicted_clips())
WORSE = files_of({"swan": moving_boxes(1, offset=5), "three-dogs": moving_boxes(3, offset=7)})


@pytest.fixture(autouse=True)
def in_a_folder_of_inputs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    listing = {"ImageSets/2017/val.txt": b"swan\nthree-dogs"}
    write_zip(
        Path("truth.zip"), files_of(true_clips(), name="Annotations/{sequence}/{frame:05d}.png") | listing
    )
    write_zip(Path("good.zip"), CLEAN)
    write_zip(Path("bad.zip"), without(CLEAN, "swan/00002"))
    write_folder(Path("worse.v2"), WORSE)


def run(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def score(*arguments, truth="truth.zip", protocol="semi-supervised"):
    return run("score", *arguments, "--truth", truth, "--protocol", protocol)


def saved_scores(*flags):
    assert score("good.zip", "--out", ".", *flags).exit_code == 0
    return json.loads(Path("good.json").read_text())


def test_one_table_goes_on_past_an_invalid_run():
    ran = score("good.zip", "bad.zip", "worse.v2", "--percent", "--out", "new/scores")
    header, good, bad, worse = (line.split() for line in ran.stdout.splitlines())
    assert (ran.exit_code, header[:3], bad) == (1, ["Run", "J&F-Mean", "J-Mean"], ["bad", "invalid"])
    assert (good[0], good[2], worse[0], worse[2]) == ("good", "75.9", "worse.v2", "51.1")
    assert "bad is invalid" in ran.stderr and "swan, frame 00002" in ran.stderr
    assert sorted(path.name for path in Path("new/scores").iterdir()) == ["good.json", "worse.v2.json"]
    assert score("good.zip", "worse.v2").exit_code == 0


def test_each_run_has_the_json_that_it_would_have_alone():
    paths = {"good": "good.zip", "bad": "bad.zip", "worse.v2": "worse.v2"}
    printed = json.loads(score(*paths.values(), "--json", "--out", "scores").stdout)
    assert printed == {
        "runs": {name: json.loads(score(path, "--json").stdout) for name, path in paths.items()}
    }
    assert json.loads(Path("scores/good.json").read_text()) == saved_scores()


def test_the_truth_is_read_once_however_many_runs(monkeypatch):
    reads, read_batch = [], Truth.read_batch
    monkeypatch.setattr(
        Truth, "read_batch", lambda truth, batch: reads.append(batch) or read_batch(truth, batch)
    )
    score("good.zip", "bad.zip", "worse.v2")
    assert len(reads) == len(set(reads)) == 4  # each sequence's first frame, and its scored ones


def test_saving_changes_nothing_that_one_run_prints_and_an_invalid_run_erases_nothing():
    assert score("good.zip", "--out", "scores").stdout == score("good.zip").stdout
    before = Path("scores/good.json").read_bytes()
    Path("bad.zip").replace("good.zip")
    assert "scores of an earlier run" in score("good.zip", "--out", "scores").stderr
    assert Path("scores/good.json").read_bytes() == before


@pytest.mark.parametrize(
    ("paths", "names"),
    [
        (["a/masks", "b/masks", "c.zip"], ["a-masks", "b-masks", "c"]),
        (["a/run", "b/RUN.zip"], ["a-run", "b-RUN"]),
        (["run", "run.zip"], ["run", "run.zip"]),
        (["a/results.json", "b/results.json", "c.json"], ["a-results", "b-results", "c"]),
        (["run", "./run", "a/../run"], ["run"]),
    ],
)
def test_no_two_runs_share_a_name(paths, names):
    assert list(name_runs(map(Path, paths))) == names


def test_a_part_is_said_once_for_all_runs():
    ran = score("good.zip", "worse.v2", "--sequences", "swan,")
    assert ran.stdout.count("partial result, on 1 of 2 sequences: swan") == 1
    assert ran.stdout.splitlines()[-2].split()[2] == "0.818"
    assert score("good.zip", "--sequences", "swan", "--report", "part.html").exit_code == 0
    assert "partial result" in Path("part.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("flags", "truth", "words"),
    [
        (["--sequences", "swan,cat"], "truth.zip", "no sequence cat"),
        (["--report", "out.html"], "truth.zip", "one run"),
        (["--out", "good.zip/scores"], "truth.zip", "good.zip"),
        (["--set", "test"], "truth.zip", "The truth cannot be used"),
    ],
)
def test_a_fault_that_is_in_no_run_exits_with_2(flags, truth, words):
    ran = score("good.zip", "worse.v2", *flags, truth=truth)
    assert (ran.exit_code, ran.stdout) == (2, "") and words in ran.stderr


def test_saved_json_says_what_it_is():
    found = saved_scores("--scored-frames", "all")
    assert {key: value for key, value in found.items() if key not in ("global", "objects", "notes")} == {
        "caveats": [],
        "protocol_version": 1,
        "protocol": "semi-supervised",
        "options": {"scored_frames": "all"},
        "split": "val",
        "resolution": "480p",
        "partial": False,
        "sequences_in_split": 2,
        # Files that people have saved hold this, so it must never change.
        "truth_digest": "dfad151e8e55f06c51cdca0403d91f5add9813ebcaae637a2f73a98d80950dfd",
        "scorer_version": SCORER_VERSION,
    }


@pytest.mark.parametrize("protocol", PNG_PROTOCOLS)
def test_saved_scores_compare_just_as_their_masks_do(protocol):
    truth = {f"clip-{k}": moving_boxes(1 + k % 2, frames=3) for k in range(4)}
    write_zip(Path("truth.zip"), truth_files(protocol, truth))
    for name, step in (("a", 1), ("b", 3)):
        clips = {f"clip-{k}": moving_boxes(1 + k % 2, frames=3, offset=k * step) for k in range(4)}
        write_zip(Path(f"{name}.zip"), results_files(protocol, clips, truth))
    assert score("a.zip", "b.zip", "--out", ".", protocol=protocol).exit_code == 0

    with_truth = ("--truth", "truth.zip", "--protocol", protocol)
    of_masks = run("compare", "a.zip", "b.zip", *with_truth)
    assert run("compare", "a.json", "b.json").stdout.replace(".json", ".zip") == of_masks.stdout
    compared = json.loads(run("compare", "a.json", "b.json", "--json").stdout)
    assert compared == json.loads(run("compare", "a.json", "b.zip", *with_truth, "--json").stdout)
    a, b = (json.loads(Path(f"{name}.json").read_text())["global"][compared["column"]] for name in "ab")
    assert compared["difference"]["value"] == pytest.approx(a - b) and a > b


def test_only_what_can_move_a_score_makes_another_truth():
    one_pixel = true_clips()
    one_pixel["swan"][2, 5, 20] = 0
    write_folder(Path("repacked"), files_of(true_clips(), saved))
    write_zip(Path("one-pixel.zip"), files_of(one_pixel))
    score("good.zip", "--out", ".")
    for flags, inputs, words in (
        ([], {"truth": "repacked"}, ""),
        ([], {"truth": "one-pixel.zip"}, "different truths, whose digests"),
        (["--sequences", "swan"], {}, "only one has three-dogs"),
        (["--scored-frames", "all"], {}, "different options"),
        ([], {"truth": "repacked", "protocol": "unsupervised"}, "different protocols"),
    ):
        assert score("worse.v2", "--out", ".", *flags, **inputs).exit_code == 0
        ran = run("compare", "good.json", "worse.v2.json")
        assert ran.exit_code == (2 if words else 0) and words in ran.stderr


def test_printed_json_lacks_the_groups_that_a_test_would_need():
    write_zip(Path("truth.zip"), truth_files("youtube-vos"))
    write_zip(Path("good.zip"), results_files("youtube-vos"))
    Path("printed.json").write_text(score("good.zip", "--json", protocol="youtube-vos").stdout)
    assert "2 sequences: J unseen" in run("table", "printed.json").stdout
    for ran in (run("compare", "printed.json", "printed.json"), run("table", "printed.json", "--intervals")):
        assert ran.exit_code == 2 and "--out FOLDER" in ran.stderr


def test_masks_need_a_truth():
    ran = run("compare", "good.zip", "worse.v2")
    assert ran.exit_code == 2 and "--truth" in ran.stderr


def test_another_version_of_the_scorer_or_an_unnamed_truth_gets_a_note():
    found = saved_scores()
    printed = json.loads(score("good.zip", "--json").stdout)
    for document, code in (
        (found | {"scorer_version": "0"}, "different_scorers"),
        (printed, "unknown_truth"),
    ):
        Path("other.json").write_text(json.dumps(document))
        compared = json.loads(run("compare", "other.json", "good.json", "--json").stdout)
        assert ([note["code"] for note in compared["notes"]], compared["ties"]) == ([code], 4)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_json_as_windows_saves_it(encoding):
    text = json.dumps(saved_scores(), indent=2)
    Path("other.json").write_bytes(text.replace("\n", "\r\n").encode(encoding))
    assert json.loads(run("compare", "other.json", "good.json", "--json").stdout)["ties"] == 4


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda _: "", "is empty"),
        (lambda found: json.dumps(found)[:-9], "is not JSON"),
        (lambda _: "[" * 100_000, "is not JSON"),
        (lambda _: [], "must be an object"),
        (lambda _: {"problems": []}, "a run that could not be scored"),
        (lambda found: {"runs": {"good": found}}, "several runs"),
        (lambda found: found | {"protocol": "newer"}, "newer is unknown"),
        (lambda found: found | {"options": None}, '"options" is absent'),
        (lambda found: found | {"objects": {}}, "has no scores"),
        (lambda found: found | {"objects": {"swan_1": {}}}, "swan_1 has no J&F-Mean"),
        (lambda found: found | {"global": {"J-Mean": float("nan")}}, "NaN, which is no score"),
        (lambda found: found | {"notes": [1]}, '"notes" must list'),
    ],
)
def test_a_file_that_holds_no_scores_is_refused_with_the_cause(change, words):
    changed = change(saved_scores())
    Path("other.json").write_text(changed if isinstance(changed, str) else json.dumps(changed))
    for command in ("compare", "table"):
        ran = run(command, "good.json", "other.json")
        assert (ran.exit_code, ran.stdout) == (2, "") and words in ran.stderr and "other.json" in ran.stderr
