"""A protocol's own options, in Python and on the command line."""

import json
import pickle

import pytest
from click.testing import CliRunner

import maskboard
from maskboard.cli import main
from maskboard.cli.score import PROTOCOL_NAME
from maskboard.protocols import Option
from maskboard.scoring.protocols import PROTOCOLS
from tests.support.clips import files_of, predicted_clips, true_clips, write_folder
from tests.support.with_options import Sampled, whole_number


@pytest.fixture(autouse=True)
def inputs(tmp_path, monkeypatch):
    monkeypatch.setitem(PROTOCOLS, "sampled", Sampled())
    monkeypatch.setattr(PROTOCOL_NAME, "choices", ("sampled",))
    monkeypatch.chdir(tmp_path)
    write_folder(tmp_path / "truth", files_of(true_clips()))
    write_folder(tmp_path / "run", files_of(predicted_clips()))


def score_command(*flags):
    return CliRunner().invoke(
        main, ["score", "run", "--truth", "truth", "--protocol", "sampled", "--json", *flags]
    )


def test_only_what_differs_is_kept_in_the_protocols_order():
    chosen = Sampled().with_options(count_from="start", step=2, scored_frames="all", objects="first-frame")
    assert list(chosen.options.items()) == [("scored_frames", "all"), ("step", "2")]
    assert (chosen.option("step"), chosen.option("count_from")) == ("2", "start")
    assert pickle.loads(pickle.dumps(chosen)) == chosen != Sampled()
    assert chosen.with_options(step="1", scored_frames="inner") in {Sampled()}


def test_an_option_changes_the_score_alike_by_every_way_in():
    usual = maskboard.score("run", "truth", protocol="sampled", scored_frames="all")
    chosen = maskboard.score("run", "truth", protocol="sampled", options={"step": 2}, scored_frames="all")
    assert list(chosen.objects[0].frames) == list(usual.objects[0].frames[::2])
    scorer = maskboard.Scorer("truth", protocol="sampled", options={"step": "2", "scored_frames": "all"})
    printed = json.loads(score_command("--option", "step=2", "--scored-frames", "all").stdout)
    assert (
        printed["global"] == scorer.score("run").global_scores == chosen.global_scores != usual.global_scores
    )


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--option", "step=0"], "cannot take step: 0. Give a whole number from 1."),
        (["--option", "count-from=middle"], "takes count_from: start or end, not middle"),
        (["--option", "stpe=2"], "no option 'stpe'. It has scored_frames, step, count_from."),
        (["--option", "self=2"], "no option 'self'"),
        (["--option", "step"], "KEY=VALUE"),
        (["--option", "step=" + "1" * 201], "at most 200 characters"),
        (["--option", "step=2", "--option", "step=3"], "given twice"),
        (["--option", "scored_frames=all", "--scored-frames", "inner"], "given twice"),
        (["--objects", "any-frame"], "takes objects: first-frame, not any-frame"),
    ],
)
def test_a_wrong_option_is_wrong_usage(flags, words):
    refused = score_command(*flags)
    assert refused.exit_code == 2 and words in refused.output


def test_the_list_of_protocols_shows_their_options():
    listed = CliRunner().invoke(main, ["protocols"]).stdout
    assert "--option count_from=start|end" in listed and "--option step=1" in listed


@pytest.mark.parametrize(
    "declared",
    [
        {"name": "two words"},
        {"values": "ab"},
        {"values": (1, 2)},
        {"values": ("a", "b"), "default": "c"},
        {"default": "0", "check": whole_number},
    ],
)
def test_an_option_that_could_not_work_is_refused_where_it_is_declared(declared):
    with pytest.raises((TypeError, ValueError), match="option"):
        Option(**{"name": "step", "help": "A step."} | declared)
