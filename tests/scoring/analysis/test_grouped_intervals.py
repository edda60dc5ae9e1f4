"""Intervals of a score that averages seen and unseen objects, rather than all objects."""

import numpy as np
import pytest

from maskboard.scoring.analysis.bootstrap import interval, paired_test
from maskboard.scoring.analysis.means import means_of_states
from maskboard.scoring.contract.states import states_of_rows
from maskboard.scoring.protocols import PROTOCOLS

OVERALL = PROTOCOLS["youtube-vos"].ranked_by
TRUE_OVERALL = (8 / 10 + 3 / 6) / 2  # The means of the two beta distributions below.


def drawn_rows(rng, videos):
    """A quarter of the objects are unseen and harder. Those of one group in a video score alike."""
    rows = {}
    for video in range(videos):
        level = {"seen": rng.beta(8, 2), "unseen": rng.beta(3, 3)}
        for k in range(rng.integers(1, 4)):
            group = "unseen" if rng.random() < 0.25 else "seen"
            rows[f"v{video}_{k}"] = {f"J_{group}": level[group] - 0.02, f"F_{group}": level[group] + 0.02}
    return rows


def test_the_value_is_the_protocols_own():
    rows = drawn_rows(np.random.default_rng(0), 40)
    plain_mean = np.mean([np.mean(list(row.values())) for row in rows.values()])
    value = interval(means_of_states(states_of_rows(rows), OVERALL)).value
    assert value == pytest.approx(OVERALL.of_rows(rows.values())) and plain_mean - value > 0.03


@pytest.mark.slow
def test_about_95_intervals_in_100_cover_the_true_score():
    rng = np.random.default_rng(1)
    intervals = [interval(means_of_states(states_of_rows(drawn_rows(rng, 40)), OVERALL)) for _ in range(300)]
    assert 0.93 <= np.mean([i.low <= TRUE_OVERALL <= i.high for i in intervals]) <= 0.99


def test_one_unseen_video_leaves_the_score_uncertain():
    rows = {f"v{k}_1": {"J_seen": 0.8, "F_seen": 0.8} for k in range(30)} | {
        "u_1": {"J_unseen": 0.4, "F_unseen": 0.4}
    }
    entry = means_of_states(states_of_rows(rows), OVERALL)
    assert interval(entry).to_json() == pytest.approx({"value": 0.6, "low": 0, "high": 1})
    assert not paired_test(entry, entry).significant
