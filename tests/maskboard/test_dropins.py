import csv
import json
import shutil
import zipfile

import numpy as np
import pytest
import yaml
from click.testing import CliRunner
from PIL import Image

from maskboard.cli import main
from tests.support.needs import real_data

GLOBAL, PER_OBJECT = "global_results-val.csv", "per-sequence_results-val.csv"
HEADER = "J&F-Mean,J-Mean,J-Recall,J-Decay,F-Mean,F-Recall,F-Decay\n"
SEMI = ("--task", "semi-supervised")


def run(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def write_masks(folder, ids=(1, 2)):
    """Four frames of two squares far apart. An id of 0 leaves its square out."""
    mask = np.zeros((40, 60), np.uint8)
    mask[5:15, 5:15], mask[25:35, 40:50] = ids
    folder.mkdir(parents=True, exist_ok=True)
    for frame in range(4):
        Image.fromarray(mask).save(folder / f"{frame:05d}.png")


def write_davis(root, names=("kite",)):
    for name in names:
        write_masks(root / "Annotations/480p" / name)
        write_masks(root / "Annotations_unsupervised/480p" / name)
    (root / "ImageSets/2017").mkdir(parents=True)
    for subset in ("val", "test-dev", "test-challenge", "final"):
        (root / f"ImageSets/2017/{subset}.txt").write_text("\n".join(names))


@pytest.fixture
def job(tmp_path):
    """A scoring program's input: `ref`, and in `res` results that miss the second object."""
    write_davis(tmp_path / "input/ref")
    write_masks(tmp_path / "input/res/kite", ids=(1, 0))
    return tmp_path / "input"


def evaluate(job, *flags):
    return run("evaluate", "--davis_path", job / "ref", "--results_path", job / "res", *flags)


@pytest.mark.slow
def test_both_commands_give_the_official_csv_for_osvos(tmp_path):
    data = real_data()
    for folder, archive in (("ref", "truth/davis2017-standin.zip"), ("res", "results/2017/osvos.zip")):
        with zipfile.ZipFile(data / archive) as packed:
            packed.extractall(tmp_path / folder)

    scored = run("codalab", tmp_path, tmp_path / "out", "--set", "val")
    assert evaluate(tmp_path, *SEMI).exit_code == 0

    for name in (GLOBAL, PER_OBJECT):
        official = (data / "expected" / name).read_bytes()
        assert (tmp_path / "res" / name).read_bytes() == official
        assert official in scored.stdout_bytes
    expected = json.loads((data / "expected/osvos-standin-semi.json").read_text())["global"]
    columns = HEADER.strip().split(",")
    keys = ["GlobalMean", "JMean", "JRecall", "JDecay", "FMean", "FRecall", "FDecay"]
    lines = [f"{key}: {expected[column]:f}\n" for key, column in zip(keys, columns, strict=True)]
    assert (tmp_path / "out/scores.txt").read_text() == "".join(lines)


def test_evaluate_writes_the_two_files(job):
    outcome = evaluate(job, *SEMI)
    assert outcome.exit_code == 0
    assert "0.500" in outcome.stdout
    assert (job / "res" / GLOBAL).read_text() == HEADER + "0.500,0.500,0.500,0.000,0.500,0.500,0.000\n"
    rows = b"Sequence,J-Mean,F-Mean\nkite_1,1.000,1.000\nkite_2,0.000,0.000\n"
    assert (job / "res" / PER_OBJECT).read_bytes() == rows


def test_evaluate_defaults_to_unsupervised_and_labels_rows_by_annotated_object(job):
    write_masks(job / "res/kite", ids=(0, 1))
    assert evaluate(job).exit_code == 0
    assert (job / "res" / PER_OBJECT).read_text().split()[1:] == ["kite_1,0.000,0.000", "kite_2,1.000,1.000"]


def test_evaluate_names_its_files_after_the_set(job):
    evaluate(job, "--set", "test-dev")
    written = {path.name for path in (job / "res").iterdir()}
    assert written == {"kite", "global_results-test-dev.csv", "per-sequence_results-test-dev.csv"}


def test_evaluate_scores_afresh_each_time(job):
    evaluate(job, *SEMI)
    write_masks(job / "res/kite")
    again = evaluate(job, *SEMI)
    assert (job / "res" / GLOBAL).read_text().startswith(HEADER + "1.000,")
    assert "extra_files" not in again.stdout  # the earlier CSV files


def test_a_failed_evaluation_leaves_no_earlier_scores(job):
    evaluate(job, *SEMI)
    (job / "res/kite/00001.png").unlink()
    write_masks(job / "other", ids=(1, 7))
    shutil.copy(job / "other/00002.png", job / "res/kite")
    outcome = evaluate(job, *SEMI)
    assert outcome.exit_code == 1
    assert "missing_frames" in outcome.stderr
    assert "id_too_high" in outcome.stderr
    assert not list((job / "res").glob("*.csv"))


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--tsak", "semi-supervised"], "--tsak"),
        (["--task", "supervised"], "--task"),
        (["--set", "../val"], "not a path"),
        (["--set", "train"], "train.txt"),
        (["--davis_path", "no-such-folder"], "no-such-folder"),
    ],
)
def test_wrong_usage_names_the_cause_and_keeps_other_results(job, flags, cause):
    evaluate(job)
    outcome = evaluate(job, *flags)
    assert outcome.exit_code == 2
    assert cause in outcome.stderr
    assert (job / "res" / GLOBAL).exists()


def test_sequence_names_stay_text(tmp_path):
    names = ["=1+1", 'a,"b"', "<img src=x>", "b;=2"]
    write_davis(tmp_path / "ref", names)
    for name in [*names, "<script>"]:
        write_masks(tmp_path / "res" / name)
    run("codalab", tmp_path, tmp_path / "out")
    evaluate(tmp_path)

    rows = list(csv.reader((tmp_path / "res" / PER_OBJECT).read_text().splitlines()))
    assert [row[0] for row in rows[1::2]] == ["'=1+1_1", 'a,"b"_1', "<img src=x>_1", "b;'=2_1"]
    page = (tmp_path / "out/detailed_results.html").read_text()
    assert "&lt;img src=x&gt;_1" in page
    assert "&lt;script&gt;" in page


def test_codalab_writes_what_both_platforms_read(job, tmp_path):
    write_masks(job / "res/kite", ids=(0, 1))  # 0.5 if it were unsupervised
    Image.open(job / "ref/Annotations/480p/kite/00001.png").crop((1, 0, 61, 40)).save(
        job / "res/kite/00001.png"
    )
    (job / "res/metadata").write_text("description: added by the platform\n")
    output = tmp_path / "output"
    outcome = run("codalab", job, output)

    assert outcome.exit_code == 0
    assert "semi-supervised task on test-dev" in outcome.stdout
    assert "\nkite_1,0.409," in outcome.stdout
    assert {path.name for path in output.iterdir()} == {"scores.txt", "scores.json", "detailed_results.html"}
    text = (output / "scores.txt").read_text()
    assert "\nJMean: 0.409091\n" in text  # 90/110 in one of two frames
    assert json.loads((output / "scores.json").read_text()) == yaml.safe_load(text)
    assert "kite_2" in (output / "detailed_results.html").read_text()


@pytest.mark.parametrize("subset", ["test-challenge", "final"])
def test_codalab_shows_no_detail_of_other_sets(job, tmp_path, subset):
    outcome = run("codalab", job, tmp_path / "output", "--set", subset)
    assert (tmp_path / "output/scores.txt").read_text().startswith("GlobalMean: 0.500000\n")
    assert "0.5" not in outcome.output + (tmp_path / "output/detailed_results.html").read_text()
    for text in [outcome.output, *(path.read_text() for path in (tmp_path / "output").iterdir())]:
        assert "kite_" not in text


def test_a_warning_about_the_truth_is_not_shown_to_teams(job, tmp_path):
    write_masks(tmp_path / "late", ids=(1, 3))
    shutil.copy(tmp_path / "late/00002.png", job / "ref/Annotations/480p/kite")
    assert "late_object" in evaluate(job, *SEMI).stdout
    outcome = run("codalab", job, tmp_path / "output")
    assert outcome.exit_code == 0
    assert "late_object" not in outcome.output


def test_codalab_takes_wrapper_folders_and_the_unsupervised_task(tmp_path):
    write_davis(tmp_path / "ref/DAVIS")
    write_masks(tmp_path / "res/my-run/kite", ids=(2, 1))
    outcome = run("codalab", tmp_path, tmp_path / "output", "--task", "unsupervised")
    assert "wrapper_folder" in outcome.stdout
    assert json.loads((tmp_path / "output/scores.json").read_text())["GlobalMean"] == 1


def test_codalab_fails_an_invalid_submission_and_leaves_no_scores(job, tmp_path):
    run("codalab", job, tmp_path / "output")
    (job / "res/kite/00002.png").unlink()
    outcome = run("codalab", job, tmp_path / "output")
    assert outcome.exit_code == 1
    assert "00002" in outcome.stderr
    (page,) = (tmp_path / "output").iterdir()
    assert page.name == "detailed_results.html"
    assert "missing_frames" in page.read_text() and "00002" in page.read_text()
    assert "<table>" not in page.read_text()


def test_names_in_a_zip_stay_text_on_the_page_of_problems(job, tmp_path):
    shutil.copytree(job / "res/kite", job / "res/<i>one/kite")
    (job / "res/<i>two").mkdir()
    (job / "res/kite").rename(job / "res/<i>two/kite")
    assert run("codalab", job, tmp_path / "output").exit_code == 1
    page = (tmp_path / "output/detailed_results.html").read_text()
    assert "&lt;i&gt;" in page and "<i>" not in page


@pytest.mark.parametrize("absent", ["ref", "res"])
def test_codalab_names_a_missing_folder(job, tmp_path, absent):
    shutil.rmtree(job / absent)
    outcome = run("codalab", job, tmp_path / "output")
    assert outcome.exit_code == 2
    assert str(job / absent) in outcome.stderr
