"""Protocols as a newcomer first writes them: each works, or is refused with its cause."""

import pytest

import maskboard
from maskboard.protocols import F_MEASURE, Column, Measure, Mose, SemiSupervised, check_protocol
from maskboard.scoring.analysis.bootstrap import standings_of
from maskboard.scoring.problems.protocols import UnusableProtocol
from maskboard.scoring.protocols import BUILT_IN
from maskboard.scoring.protocols.discovery.faults import fault_of
from tests.support.clips import moving_boxes

WRONG = Measure("wrong", of_masks=lambda true, predicted: (true ^ predicted).sum())
PIXELS = Column("Pixels", "It counts wrong pixels.", lambda curves: curves["wrong"].mean())


def protocol_with(**attributes):
    given = {"name": "own", "measures": (*SemiSupervised.measures, WRONG), "columns": (PIXELS,)}
    return type("Own", (SemiSupervised,), given | attributes)()


def test_attributes_use_an_own_column_where_that_of_j_is_dropped():
    assert protocol_with().attribute_column is protocol_with(measures=(WRONG,)).attribute_column is PIXELS
    assert (SemiSupervised().attribute_column.name, Mose().attribute_column.name) == ("J-Mean", "J")


def test_own_measures_may_replace_the_inherited_ones():
    true, predicted = ({"box": moving_boxes(1, offset=offset)} for offset in (0, 2))
    result = maskboard.score(predicted, true, protocol=protocol_with(measures=(WRONG,)))
    assert result.global_scores == {"Pixels": 2 * 2 * 9}  # two columns on each side of a box of nine rows


def own_mean(self, states):
    return SemiSupervised.combine(self, states)


@pytest.mark.parametrize("overrides", [{}, {"combine": own_mean}])
def test_the_default_range_does_not_cut_the_interval_of_a_count(overrides):
    entries = [{f"s{n}": {"1": {"Pixels": base + n}} for n in range(21)} for base in (100, 60)]
    first, second = standings_of(protocol_with(**overrides), PIXELS, entries)
    assert 105 < first.score.low < first.score.value == 110 < first.score.high < 115
    assert (second.behind.low, second.behind.high) == pytest.approx((40, 40))


@pytest.mark.parametrize(
    ("slip", "words"),
    [
        ({"measures": WRONG}, "A tuple of one needs its comma"),
        ({"columns": PIXELS}, "`columns` as a tuple of Columns"),
        ({"ranked_by": "Pixels"}, "`ranked_by` as a Column"),
        ({"global_scores": lambda self, rows: {}}, "Override `combine` instead"),
        ({"figures": lambda self, states: {}}, "Override `combine` instead"),
        ({"max_proposals": 5}, "replace(PARENT.masks, max_proposals=...)"),
        ({"measures": (WRONG, WRONG)}, "two measures with the key 'wrong'"),
        ({"measures": (Measure("wrong", "Wrong", WRONG.of_masks),)}, "as `of_masks=`"),
        ({"measures": (*SemiSupervised.measures, Measure("wrong"))}, "no `of_masks` for ['j', 'f', 'wrong']"),
        ({"measures": (F_MEASURE, WRONG)}, "gives ['j', 'f'], in that order"),  # F would hold J's scores.
        ({"measures": SemiSupervised.measures}, "reads 'wrong', but its measures' keys are ['j', 'f']"),
        ({"columns": (Column("Pixels", "", lambda curves: curves["wrong"]),)}, "gives an array"),
    ],
)
def test_a_slip_is_refused_with_its_cause(slip, words):
    assert words in fault_of(protocol_with(**slip))


def test_a_protocol_that_is_not_installed_is_refused_too():
    protocol = protocol_with(measures=(F_MEASURE, WRONG))
    with pytest.raises(UnusableProtocol, match="in that order"):
        maskboard.score("results", "truth", protocol=protocol)
    with pytest.raises(UnusableProtocol, match="in that order"):
        check_protocol(protocol, "results", "truth")


def test_sound_protocols_have_no_slip():
    late = Column("Late", "It needs a long video.", lambda curves: curves["wrong"][100])
    sound = (protocol_with(), protocol_with(measures=(WRONG,), columns=(late,)), *BUILT_IN.values())
    assert {fault_of(protocol) for protocol in sound} == {None}
