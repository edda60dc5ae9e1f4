from datetime import UTC, date, datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from maskboard.app.web.rendering import environment
from maskboard.scoring.reporting.charts import Chart, Series

NOON = datetime(2027, 5, 3, 12, tzinfo=UTC)


def drawn(chart, decimals=3):
    return str(environment.get_template("results/analysis/charts.html").module.chart(chart, decimals))


def line(*points, **options):
    return Chart("Title", "x", "y", [Series("J", points)], **options)


def test_points_sit_where_the_axes_say():
    plot = line((10, 1.0), (0, 0.25), y_range=(0, 1)).layout(3)
    assert plot.traces[0].path == "M0 75L100 0"
    assert (plot.y_ticks[0], plot.y_ticks[-1]) == ((100, "0.0"), (0, "1.0"))
    assert (plot.header, plot.rows) == (["x", "J"], [["0", "0.250"], ["10", "1.000"]])


def test_a_step_holds_until_the_end():
    steps = line((NOON, 0.5), (NOON + timedelta(1), 1.0), kind="step", until=NOON + timedelta(2))
    assert steps.layout(3).traces[0].path == "M0 100H50V0H100"


def test_geometry_tells_no_more_than_the_decimals():
    assert drawn(line((0, 0.6131), (1, 0.7004))) == drawn(line((0, 0.6134), (1, 0.6996)))
    assert drawn(line((0, 0.6131), (1, 0.7))) != drawn(line((0, 0.6136), (1, 0.7)))


def test_names_stay_text_and_no_data_is_said():
    page = drawn(Chart("<u>", "x", "y", [Series("<b>", [(0, 0.5)], ["<i>"]), Series("c", [(1, 0.5)])]))
    assert "&lt;i&gt;" in page
    assert not any(tag in page for tag in ("<u>", "<b>", "<i>"))
    assert "Nothing to show yet" in drawn(line())


XS = (
    st.integers(0, 10**6),
    st.floats(0, 10**4),
    st.dates(date(2000, 1, 1), date(2100, 1, 1)),
    st.datetimes(datetime(2000, 1, 1), datetime(2100, 1, 1), timezones=st.just(UTC)),  # noqa: DTZ001
)
POINTS = st.one_of(
    st.lists(st.tuples(x, y), min_size=1, max_size=4)
    for x in XS
    for y in (st.floats(0, 1), st.integers(0, 10**5))
)


@pytest.mark.parametrize("kind", ["line", "step", "bars"])
@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(points=POINTS, decimals=st.sampled_from([1, 3, 6, None]))
def test_any_data_gets_a_few_distinct_ticks_and_a_row_a_point(kind, points, decimals):
    plot = line(*points, kind=kind).layout(decimals)
    assert len(plot.rows) == len(points)
    assert 2 <= len({label for _, label in plot.y_ticks}) == len(plot.y_ticks) <= 8
    assert 1 <= len(plot.x_ticks) <= 7
