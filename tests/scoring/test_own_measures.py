"""Protocols as a newcomer first writes them: each works, or is refused with its cause."""

import pytest

from maskboard.protocols import Column, Measure, Mose, SemiSupervised
from maskboard.scoring.analysis.bootstrap import standings_of

WRONG = Measure("wrong", of_masks=lambda true, predicted: (true ^ predicted).sum())
PIXELS = Column("Pixels", "It counts wrong pixels.", lambda curves: curves["wrong"].mean())


def protocol_with(**attributes):
    given = {"name": "own", "measures": (*SemiSupervised.measures, WRONG), "columns": (PIXELS,)}
    return type("Own", (SemiSupervised,), given | attributes)()


def test_attributes_use_an_own_column_where_that_of_j_is_dropped():
    assert protocol_with().attribute_column is protocol_with(measures=(WRONG,)).attribute_column is PIXELS
    assert (SemiSupervised().attribute_column.name, Mose().attribute_column.name) == ("J-Mean", "J")


def own_mean(self, states):
    return SemiSupervised.combine(self, states)


@pytest.mark.parametrize("overrides", [{}, {"combine": own_mean}])
def test_the_default_range_does_not_cut_the_interval_of_a_count(overrides):
    entries = [{f"s{n}": {"1": {"Pixels": base + n}} for n in range(21)} for base in (100, 60)]
    first, second = standings_of(protocol_with(**overrides), PIXELS, entries)
    assert 105 < first.score.low < first.score.value == 110 < first.score.high < 115
    assert (second.behind.low, second.behind.high) == pytest.approx((40, 40))
