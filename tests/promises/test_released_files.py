"""Each release's challenge files, saved results and local examples work with today's code."""

import csv
import io
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import yaml
from PIL import Image

import maskboard
from maskboard.app.challenges.access import get_challenge
from maskboard.app.organizing.settings.apply import apply_file
from maskboard.scoring import synthetic
from tests.support.clips import files_of, moving_boxes, write_folder, write_zip
from tests.support.downloads import results_files, truth_files
from tests.support.releases import LAST_RELEASE, examples_in

pytestmark = pytest.mark.slow

OBJECTS = {"bike-packing": 2, "camel": 1, "dogs-jump": 3}
SCORE = "maskboard score results.zip --truth DAVIS --protocol semi-supervised"


def clips(offset):
    return {name: moving_boxes(objects, offset=offset) for name, objects in OBJECTS.items()}


@pytest.fixture
def masks(tmp_path, monkeypatch):
    """The truths and runs that the examples name, in the working folder."""
    monkeypatch.chdir(tmp_path)
    davis = files_of(clips(0), name="Annotations/480p/{sequence}/{frame:05d}.png")
    write_folder(Path("DAVIS"), davis | {"ImageSets/2017/val.txt": "\n".join(OBJECTS).encode()})
    write_zip(Path("results.zip"), files_of(clips(1)))
    write_folder(Path("runs/ours"), files_of(clips(1)))
    write_zip(Path("runs/baseline.zip"), files_of(clips(6)))
    write_folder(Path("LVOS"), truth_files("lvos", clips(0)))
    write_folder(Path("runs-lvos/ours"), results_files("lvos", clips(2), clips(0)))


@pytest.fixture
def challenge_file(release, samples, tmp_path):
    """The example of the release's manual, with the files that it names."""
    shutil.copy(samples.truth(), tmp_path / "DAVIS-trainval.zip")
    synthetic.write_truth(samples.scene(2), tmp_path / "DAVIS-test.zip", subset="test-challenge")
    (tmp_path / "db_info.yaml").write_text(synthetic.attributes_yaml(samples.scene()))
    (file := tmp_path / "challenge.yaml").write_text(examples_in(release, "challenge-file.md", "yaml")[0])
    return file


def applied(site, file):
    with site.db() as db:
        apply_file(db, file)
    return site.anonymous.get("/challenges/davis")


def test_the_example_challenge_applies_and_so_does_the_releases_export(site, shell, release, challenge_file):
    challenge = applied(site, challenge_file)
    val, final = challenge["tracks"][0]["phases"]
    assert (val["detail"], final["max_submissions"], final["scores"]) == ("frames", 5, "own")
    assert final["closes_at"] == "2027-05-17T23:59:00Z"

    script = "maskboard challenge apply challenge.yaml\nmaskboard challenge export davis > exported.yaml"
    shell(script, release, MASKBOARD_DATA_DIR="released-data")
    assert applied(site, challenge_file.with_name("exported.yaml")) == challenge


@pytest.mark.parametrize("release", [LAST_RELEASE])
def test_the_examples_of_questions_pages_and_an_interactive_track(site, release, challenge_file, samples):
    def example(page, place):
        return yaml.safe_load(examples_in(release, page, "yaml")[place])

    folder, document = challenge_file.parent, example("challenge-file.md", 0) | example("pages.md", 0)
    document["tracks"][0]["phases"][1] |= example("challenge-file.md", 1)
    document["tracks"] += example("interactive.md", 0)["tracks"]
    challenge_file.write_text(yaml.safe_dump(document))
    synthetic.write_truth(samples.scene(3), folder / "DAVIS.zip", subset="test-dev")
    write_folder(folder / "pages", {"evaluation.md": b"By J and F."})
    (folder / "art").mkdir()
    for name in ("logo.png", "winners.jpg"):
        Image.new("RGB", (64, 64)).save(folder / "art" / name)

    first, second = applied(site, challenge_file)["tracks"]

    assert [question["key"] for question in first["phases"][1]["questions"]] == ["extra_data", "backbone"]
    assert second["phases"][0]["protocol"] == "interactive"
    with site.db() as db:
        challenge = get_challenge(db, "davis")
        assert ([page.title for page in challenge.pages], len(challenge.images)) == (
            ["Evaluation", "Prizes"],
            2,
        )


def test_saved_results_make_a_table_and_equal_todays(shell, release, masks):
    shell(f"{SCORE} --json > printed.json", release)
    if release == LAST_RELEASE:  # The first had no --out.
        shell(f"{SCORE} --out .", release)
    saved = sorted(Path().glob("*.json"))
    today = maskboard.score("results.zip", "DAVIS", protocol="semi-supervised")
    today.save("today.json")

    rows = csv.DictReader(io.StringIO(shell("maskboard table *.json --format csv")))
    means = [float(value) for row in rows for name, value in row.items() if name.endswith("J&F-Mean")]
    assert means == pytest.approx([today.global_scores["J&F-Mean"]] * (len(saved) + 1))
    for file in saved:
        assert "wins 0, loses 0 and ties 6" in shell(f"maskboard compare {file} today.json")
    printed, now = json.loads(Path("printed.json").read_text()), today.to_json()
    assert {name: now["global"][name] for name in printed["global"]} == pytest.approx(printed["global"])
    assert printed.keys() <= now.keys()


def test_the_scoring_example_prints_what_it_did(shell, release, masks):
    [example] = examples_in(release, "scoring.md", "python")
    then, now = (shell("python -P -", version, stdin=example) for version in (release, None))
    assert len(then.splitlines()) == 1 + sum(OBJECTS.values())
    assert now == then


def test_the_researchers_examples(shell, masks):
    def model(sequence):
        return clips(1)[sequence][:, None] == np.arange(OBJECTS[sequence] + 1).reshape(-1, 1, 1)

    names = {"model": model}
    for example in examples_in(LAST_RELEASE, "researchers.md", "python"):
        exec(example, names)
    install, *commands = examples_in(LAST_RELEASE, "researchers.md", "sh")
    assert install.startswith("pip install")
    printed = shell("".join(commands))

    ours, trained = (
        json.loads(Path(f"scores/davis/{name}.json").read_text()) for name in ("ours", "trained")
    )
    assert trained["global"] == ours["global"]
    assert "A is ahead by more than chance" in printed
    assert f"**{100 * ours['global']['J&F-Mean']:.1f}**" in printed
    assert "Ours (R50)" in Path("table.tex").read_text(encoding="utf-8")
