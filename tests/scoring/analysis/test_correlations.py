from statistics import correlation

import pytest

from maskboard.scoring.analysis.correlations import entry_moments, frame_moments, pooled, sequence_moments
from maskboard.scoring.evaluation.results import ObjectResult, Result
from maskboard.scoring.protocols import PROTOCOLS

J, F = (0.1, 0.5, 0.6, 0.9), (0.3, 0.2, 0.8, 0.7)

WITH_T = PROTOCOLS["single-object"]


def by_pair(moments):
    return {"".join(row["measures"]): (row["r"], row["count"]) for row in pooled(moments)}


def test_frames_pair_t_with_the_first_of_its_two_frames():
    result = Result((ObjectResult("a", 1, (1, 2, 3, 4), J, F),))
    t = [0.9, 0.3, 0.4]
    assert by_pair(frame_moments(result, {"a": dict(enumerate(t, 1))})) == {
        "JF": pytest.approx((correlation(J, F), 4)),
        "JT": pytest.approx((correlation(J[:3], t), 3)),
        "FT": pytest.approx((correlation(F[:3], t), 3)),
    }


def test_pooling_results_gives_the_coefficient_of_all_their_frames():
    results = [
        Result((ObjectResult("a", 1, (1, 2, 3, 4), J, F),)),
        Result((ObjectResult("a", 1, (1, 2), (0.9, 1), (0.1, 0.1)),)),
    ]
    found = by_pair(pair for result in results for pair in frame_moments(result))
    assert found == {"JF": pytest.approx((correlation((*J, 0.9, 1), (*F, 0.1, 0.1)), 6))}


def test_sequences_use_t_only_where_it_was_measured():
    objects = tuple(ObjectResult(name, 1, (1,), (j,), (f,)) for name, j, f in zip("abcd", J, F, strict=True))
    found = by_pair(sequence_moments(Result(objects).rows, {"b": 0.5, "c": 0.4, "d": 0.1}, WITH_T))
    assert found["JF"] == pytest.approx((correlation(J, F), 4))
    assert found["JT"] == pytest.approx((-1, 3))


def test_too_few_entries_or_no_variation_give_no_coefficient():
    entries = [{"J-Mean": j, "F-Mean": f, "T-Mean": 0.2} for j, f in zip(J, F, strict=True)]
    assert by_pair(entry_moments(entries, WITH_T))["JF"] == pytest.approx((correlation(J, F), 4))
    assert by_pair(entry_moments(entries, WITH_T))["JT"] == (None, 4)
    assert by_pair(entry_moments(entries[:2], WITH_T))["JF"] == (None, 2)
    assert pooled(entry_moments([], WITH_T)) == pooled([]) == []
