"""A protocol with no PNGs and no rows, through everything that scores on one machine."""

import json
import pickle
import zipfile

import numpy as np
import pytest
from click.testing import CliRunner

import maskboard
from maskboard import InvalidSubmission, Result, Scorer, UnusableTruth
from maskboard.cli import main
from maskboard.cli.score import PROTOCOL_NAME
from maskboard.scoring.protocols import PROTOCOLS
from maskboard.scoring.truth.importing import import_truth
from tests.support.pooled import THINGS, Pooled, predictions, write_results, write_truth

# Of 35 things in 11 videos, each video's first is missed, and 6 predictions match nothing.
EXPECTED = {"F1": 48 / 65, "Precision": 24 / 30, "Found": 24 / 35}


@pytest.fixture(autouse=True)
def installed(monkeypatch):
    monkeypatch.setitem(PROTOCOLS, "pooled", Pooled())
    monkeypatch.setattr(PROTOCOL_NAME, "choices", (*PROTOCOL_NAME.choices, "pooled"))  # read at import


@pytest.fixture
def truth(tmp_path):
    return write_truth(tmp_path / "truth.zip")


@pytest.fixture
def results(tmp_path):
    return write_results(tmp_path / "ours.zip", missed=1, false=6)


def run(*words):
    return CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False)


def test_counts_are_pooled_however_the_files_come(tmp_path, truth, results):
    zipped = maskboard.score(results, truth, protocol="pooled")
    assert (zipped.global_scores, zipped.objects) == (EXPECTED, ())

    (folder := tmp_path / "folder").mkdir()
    (folder / "config.json").write_text("{}")
    (folder / "results.json").write_text(json.dumps(predictions(1, 6), indent=2), encoding="utf-8-sig")
    in_memory = [one | {"kind": np.int64(one["kind"])} for one in predictions(1, 6)]
    for same in (write_results(tmp_path / "bare.json", 1, 6), folder, in_memory):
        again = maskboard.score(same, write_truth(tmp_path / "truth.json"), protocol=Pooled(), threads=1)
        assert (again, again.to_saved()) == (zipped, zipped.to_saved())
    assert Result.from_record(json.loads(json.dumps(zipped.to_record()))).global_scores == EXPECTED


def test_a_part_scores_as_its_states_combine(truth, results):
    part = ["zoo/empty", "zoo/large"]
    whole = maskboard.score(results, truth, protocol="pooled")
    scored = maskboard.score(results, truth, protocol="pooled", sequences=part)
    assert scored.partial and scored.global_scores["F1"] == 38 / 45
    assert scored.global_scores == whole.protocol.figures({name: whole.states[name] for name in part})


def test_scorers_add_videos_and_merge(truth, results):
    def of(name, missed=1):
        return [one for one in predictions(missed, 6) if one["video"] == name]

    names = list(THINGS)
    first, second = (Scorer(truth, protocol="pooled", sequences=half) for half in (names[:5], names[5:]))
    for scorer in (first, second):
        for name in scorer.sequences:
            scorer.add(name, of(name))
    with pytest.raises(ValueError, match="Added twice"):
        first.add("zoo/large", of("zoo/large", missed=2))
    with pytest.raises(InvalidSubmission, match="also hold the video clip_1"):
        first.add("clip_0", of("clip_1"))

    merged, whole = (
        pickle.loads(pickle.dumps(second)).merge(first),
        maskboard.score(results, truth, protocol="pooled"),
    )
    assert merged.result() == merged.score(results) == whole
    assert merged.result().to_saved() == whole.to_saved()


@pytest.mark.parametrize(
    ("content", "code", "cause"),
    [
        ("[]", None, ""),
        ('[{"video": "clip_0", "kind": 3}]', "unknown_kind", "Prediction 0"),
        ('[{"video": "clip_00", "kind": 0}]', "unknown_sequence", "is clip_0 meant?"),
        ('[{"video": "clip_0", "kind": 0}', "bad_json", "not valid JSON"),
        ('[{"video": "clip_0", "kind": NaN}]', "unknown_kind", "Prediction 0"),
        ("", "bad_json", "not valid JSON"),
        ('{"item": {"video": "clip_0", "kind": 0}}', "bad_json", "must be a list"),
        ("[" * 100_000, "bad_json", "nested too deeply"),
        (None, "no_results_file", "no JSON file"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_check_and_score_give_one_verdict(tmp_path, truth, content, code, cause):
    manifest = import_truth(truth, tmp_path / "stored.zip", "pooled").manifest.to_json() | {"limits": {}}
    (tmp_path / "manifest.json").write_text(json.dumps(manifest))
    with zipfile.ZipFile(sent := tmp_path / "sent.zip", "w") as archive:
        archive.writestr("notes.txt" if content is None else "run/results.json", content or "")

    for done in (
        run("check", "--manifest", tmp_path / "manifest.json", sent, "--json"),
        run("score", sent, "--truth", truth, "--protocol", "pooled", "--json"),
    ):
        problems = json.loads(done.stdout).get("problems", [])
        assert done.exit_code == bool(code)
        assert [(p["code"], cause in p["message"]) for p in problems] == [(code, True)] * bool(code)


def test_a_damaged_zip_is_the_submissions_fault(tmp_path, truth):
    with zipfile.ZipFile(sent := tmp_path / "sent.zip", "w") as archive:
        archive.writestr("results.json", json.dumps(predictions()))
    sent.write_bytes(sent.read_bytes().replace(b"clip_0", b"clip_1"))
    with pytest.raises(InvalidSubmission, match="damaged"):
        maskboard.score(sent, truth, protocol="pooled")


def test_a_video_needs_a_usable_name(tmp_path, results):
    with pytest.raises(UnusableTruth, match="cannot be the name"):
        maskboard.score(results, write_truth(tmp_path / "truth.zip", {"../up": [0]}), protocol="pooled")


def test_saved_runs_are_compared_and_tabulated(tmp_path, truth, results):
    better, against = write_results(tmp_path / "better.json"), ("--truth", truth, "--protocol", "pooled")
    assert "0.738" in run("score", results, *against, "--out", tmp_path / "out").stdout
    maskboard.score(better, truth, protocol="pooled").save(saved := tmp_path / "out/better.json")
    ours = tmp_path / "out/ours.json"

    compared = json.loads(run("compare", saved, ours, "--json").stdout)
    assert compared["difference"]["value"] == pytest.approx(1 - EXPECTED["F1"])
    assert compared["b"]["low"] < EXPECTED["F1"] < compared["b"]["high"] < 1
    assert compared == json.loads(run("compare", better, ours, *against, "--json").stdout)
    printed = run("compare", saved, ours).stdout
    assert "A is ahead by more than chance" in printed and "wins" not in printed
    table = run("table", tmp_path / "out", "--intervals").stdout
    assert all(f"{compared['b'][key]:.3f}" in table for key in ("value", "low", "high"))

    document = json.loads(ours.read_text())
    for change, cause in (
        ({"states": document["states"] | {"clip_0": 7}}, "is damaged"),
        ({"states": document["states"] | {"clip_0": {"0": [9, 0, 0]}}}, "is damaged"),
        ({"protocol_version": 2}, "different versions of the protocol (1 and 2)"),
    ):
        ours.write_text(json.dumps(document | change))
        refused = run("compare", saved, ours)
        assert refused.exit_code == 2 and cause in refused.stderr


def test_the_report_shows_the_protocols_tables_and_plots(tmp_path, truth, results):
    tags = {
        "sequences": [{"name": "zoo/large", "attributes": ["FM"]}, {"name": "clip_1", "attributes": ["OCC"]}]
    }
    (tmp_path / "tags.yaml").write_text(json.dumps(tags))
    flags = ("--protocol", "pooled", "--attributes", tmp_path / "tags.yaml", "--report", tmp_path / "r.html")
    printed = run("score", results, "--truth", truth, *flags).stdout
    page = (tmp_path / "r.html").read_text(encoding="utf-8").partition("<main")[2].partition("</main>")[0]

    assert f"{38 / 39:.3f}" in printed and f"{38 / 39:.3f}" in page.partition("Attributes")[2]
    assert "12 sequences</p>" in page and "The 95% interval of F1" in page
    assert f"{4 / 7:.3f}" in page.partition("&lt;b&gt;owl&lt;/b&gt;")[2].partition("</tr>")[0]
    assert "Precision of each kind" in page and "Frame by frame" not in page
