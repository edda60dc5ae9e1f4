"""A first protocol: one import, a measure of two plain arrays, and a column that is no mean."""

import json

import numpy as np
import pytest

import maskboard
from maskboard import Result, protocols
from maskboard.protocols import Measure, SemiSupervised
from maskboard.scoring.analysis.bootstrap import interval_of
from tests.support.cells import Cells, dice


def random_clips(seed):
    """Boxes anywhere in the frame, its edges included. The width is no multiple of a word."""
    random, clips = np.random.default_rng(seed), {name: np.zeros((6, 37, 150), np.uint8) for name in "abcd"}
    for clip in clips.values():
        for frame in clip:
            top, left = random.integers(-8, 30), random.integers(-70, 140)
            frame[max(top, 0) : top + 20, max(left, 0) : left + 90] = 1
    return clips


def test_the_example_gives_dice_and_its_worst_video():
    truth, results = random_clips(1), random_clips(2)
    results["a"][2] = 0
    by_video = [np.mean(list(map(dice, truth[n][1:-1] > 0, results[n][1:-1] > 0))) for n in truth]
    plain = maskboard.score(results, truth, protocol="semi-supervised")

    result = maskboard.score(results, truth, protocol=Cells())
    own = {"Worst": pytest.approx(min(by_video)), "Dice": pytest.approx(np.mean(by_video))}
    assert result.global_scores == own | plain.global_scores
    assert "Worst" not in result.objects[0].scores

    record = json.loads(json.dumps(result.to_record()))
    assert (record["protocol"], record["version"]) == ("cells", 1)
    assert Result.from_record(record, Cells()).global_scores == result.global_scores
    assert interval_of(Cells(), Cells().ranked_by, result.states).value == result.global_scores["Worst"]


def test_a_measure_gets_each_whole_frame():
    truth, results, seen = random_clips(3), random_clips(4), []

    class Watching(SemiSupervised):
        name = "watching"
        measures = (Measure("seen", of_masks=lambda *pair: seen.append(pair) or 0), *SemiSupervised.measures)

    maskboard.score(results, truth, protocol=Watching(), threads=1)
    expected = [pair for n in truth for pair in zip(truth[n][1:-1] > 0, results[n][1:-1] > 0, strict=True)]
    assert np.array(seen).dtype == bool and np.array_equal(seen, expected)


def test_a_measure_that_nothing_computes_is_named_as_the_fault():
    class Forgetful(SemiSupervised):
        name = "forgetful"
        measures = (*SemiSupervised.measures, Measure("dice"))

        def measure(self, true, predicted):
            return super().measure(true, predicted)

    with pytest.raises(Exception, match="`measure` gives 2 curves, not 3"):
        maskboard.score(random_clips(1), random_clips(2), protocol=Forgetful())


def test_a_record_keeps_its_protocol_and_options():
    truth = random_clips(1)
    result = maskboard.score(random_clips(2), truth, protocol="semi-supervised", scored_frames="all")
    assert Result.from_record(result.to_record()).protocol == result.protocol != SemiSupervised()


def test_the_public_module_has_every_name_that_it_lists():
    assert [name for name in protocols.__all__ if not hasattr(protocols, name)] == []
