"""`score` and `compare` on the downloads of instance benchmarks, where no protocol is named."""

import json
import zipfile
from functools import partial

import pytest
from click.testing import CliRunner

from maskboard.cli import main
from tests.support import hota, instances


def download(folder, example, name):
    """Two runs, and then the flag for an unpacked truth whose file has this name."""
    case = example(folder)
    (folder / "download").mkdir()
    with zipfile.ZipFile(case["truth"]) as archive:
        (folder / "download" / name).write_bytes(archive.read(*archive.namelist()))
    for run in ("good", "poor"):
        (folder / f"{run}.json").write_text(json.dumps(case[run]))
    return [str(folder / "good.json"), str(folder / "poor.json"), "--truth", str(folder / "download")]


@pytest.mark.parametrize("command", ["score", "compare"])
@pytest.mark.parametrize(
    ("protocol", "example", "name"),
    [
        ("youtube-vis", partial(instances.example, "youtube-vis"), "instances.json"),
        ("ovis", partial(instances.example, "ovis"), "annotations_valid.json"),
        ("sa-co", hota.phrases_example, "saco_veval_sav_val.json"),
    ],
)
def test_the_download_shows_its_protocol(tmp_path, command, protocol, example, name):
    ran = CliRunner().invoke(main, [command, *download(tmp_path, example, name)])
    assert ran.exit_code == 0, ran.output
    assert f"Protocol: {protocol}" in ran.stdout + ran.stderr


def test_burst_asks_which_task_and_says_that_it_scores_boxes(tmp_path):
    arguments = download(tmp_path, partial(hota.sequences_example, "burst"), "all_classes.json")
    for command in ("score", "compare"):
        asked = CliRunner().invoke(main, [command, *arguments])
        assert asked.exit_code == 2
        assert "burst-exemplar: each object is followed from its first mask" in asked.stderr
    assert "bounding boxes" in CliRunner().invoke(main, ["score", *arguments, "--protocol", "burst"]).stderr


def test_saved_scores_are_named_after_a_run_and_never_replace_it(tmp_path):
    arguments = download(tmp_path, partial(instances.example, "youtube-vis"), "instances.json")
    before = (tmp_path / "good.json").read_bytes()
    refused = CliRunner().invoke(main, ["score", *arguments, "--out", str(tmp_path)])
    assert refused.exit_code == 2 and "which is not saved scores" in refused.stderr
    assert (tmp_path / "good.json").read_bytes() == before
    for _ in range(2):
        assert CliRunner().invoke(main, ["score", *arguments, "--out", str(tmp_path / "out")]).exit_code == 0
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == ["good.json", "poor.json"]
