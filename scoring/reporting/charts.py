"""Charts as plain data, and their geometry. The `chart` macro of analysis/charts.html draws them."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, timezone
from typing import Literal

from maskboard.scoring.contract.base import Benchmark
from maskboard.scoring.contract.scale import Scale
from maskboard.scoring.reporting.axes import DAY, Axis, number_axis, time_axis
from maskboard.scoring.reporting.schemas import OverTimeOut, SequenceDetailOut

X = float | date | datetime  # a datetime without a zone is in UTC

MAX_MARKERS = 25  # a series with more points is drawn as a line without dots
EXACT_DECIMALS = 6  # of an unrounded value, in a table


@dataclass(frozen=True)
class Series:
    name: str
    points: Sequence[tuple[X, float]]
    notes: Sequence[str] = ()  # one for each point, such as the team that set a record


@dataclass(frozen=True)
class Mark:
    """A point in percent of the plot, from its top left, with what the table says of it."""

    x: float
    y: float
    x_text: str
    y_text: str
    note: str


@dataclass(frozen=True)
class Trace:
    name: str
    path: str
    marks: list[Mark]
    dotted: bool


@dataclass(frozen=True)
class ChartLayout:
    x_ticks: list[tuple[float, str]]
    y_ticks: list[tuple[float, str]]
    traces: list[Trace]
    bar_width: float
    header: list[str]
    rows: list[list[str]]


@dataclass(frozen=True)
class Chart:
    """A chart's data. A step holds each value until the next. Bars take one series, on integers or dates."""

    title: str
    x_label: str
    y_label: str
    series: Sequence[Series]
    kind: Literal["line", "step", "bars"] = "line"
    y_range: tuple[float, float] | None = None  # fitted to the values if not given
    until: X | None = None  # stretches the x axis, and holds the last values, this far
    note_label: str = "Note"
    from_origin: bool = False  # lines start at (0, 0), which is no point of theirs and gets no dot

    def layout(self, decimals: int | None, scale: Scale = Scale.FRACTION) -> ChartLayout | None:
        """Lay out the chart, or give None if it is empty. Values are rounded first, so nothing leaks."""
        series = [_tidy(one, decimals) for one in self.series if one.points]
        if not series:
            return None
        xs, ys = zip(*(point for one in series for point in one.points), strict=True)
        counts = all(isinstance(y, int) for y in ys)
        unit = DAY if isinstance(xs[0], date) else 1
        x_axis, y_axis = self._x_axis(xs, unit), self._y_axis(ys, counts, scale)
        traces = [self._trace(one, x_axis, y_axis, 0 if counts else decimals, scale) for one in series]
        return ChartLayout(
            [(x_axis.percent(tick), label) for tick, label in x_axis.ticks],
            [(round(100 - y_axis.percent(tick), 2), label) for tick, label in y_axis.ticks],
            traces,
            round(min(80 * unit / (x_axis.high - x_axis.low), 12), 3),
            *self._table(traces),
        )

    def _x_axis(self, xs: Sequence[X], unit: float) -> Axis:
        numbers = [_number(x) for x in (*xs, *([] if self.until is None else [self.until]))]
        numbers += [0.0] if self.from_origin else []
        margin = unit / 2 if self.kind == "bars" else 0
        low, high = min(numbers) - margin, max(numbers) + margin
        if isinstance(xs[0], date):
            return time_axis(low, high, days=not isinstance(xs[0], datetime))
        return number_axis(low, high, whole=all(number.is_integer() for number in numbers), widen=False)

    def _y_axis(self, ys: Sequence[float], counts: bool, scale: Scale) -> Axis:
        low, high = self.y_range or (0 if self.kind == "bars" else min(ys), max(ys))
        return number_axis(low, high, whole=counts, factor=scale.factor)

    def _trace(self, series: Series, x_axis: Axis, y_axis: Axis, decimals: int | None, scale: Scale) -> Trace:
        marks = [
            Mark(
                x_axis.percent(_number(x)),
                round(100 - y_axis.percent(y), 2),
                _text(x),
                scale.text(y, EXACT_DECIMALS if decimals is None else decimals),
                note,
            )
            for (x, y), note in zip(series.points, series.notes, strict=True)
        ]
        move = "H{:g}V{:g}" if self.kind == "step" else "L{:g} {:g}"
        path = f"M{marks[0].x:g} {marks[0].y:g}" + "".join(move.format(mark.x, mark.y) for mark in marks[1:])
        if self.from_origin:
            path = f"M{x_axis.percent(0):g} {100 - y_axis.percent(0):g}L{path.removeprefix('M')}"
        if self.until is not None:
            path += "H100"
        return Trace(series.name, path, marks, dotted=len(marks) <= MAX_MARKERS)

    def _table(self, traces: list[Trace]) -> tuple[list[str], list[list[str]]]:
        """The chart as a table: a column for each series if they share x values, or else a row a point."""
        noted = any(mark.note for trace in traces for mark in trace.marks)
        if not noted and len({tuple(mark.x_text for mark in trace.marks) for trace in traces}) == 1:
            rows = zip(*(trace.marks for trace in traces), strict=True)
            return (
                [self.x_label, *(trace.name for trace in traces)],
                [[marks[0].x_text, *(mark.y_text for mark in marks)] for marks in rows],
            )
        shown = slice(0 if len(traces) > 1 else 1, 4 if noted else 3)
        return (
            ["Name", self.x_label, self.y_label, self.note_label][shown],
            [[trace.name, m.x_text, m.y_text, m.note][shown] for trace in traces for m in trace.marks],
        )


def over_time_chart(protocol: Benchmark, curves: OverTimeOut) -> Chart:
    series = [_series(m.name, curves.percent, curves.of(m.name)) for m in protocol.shown_measures]
    return Chart(
        f"{_listed(series)} over time",
        "Share of the sequence (%)",
        f"Mean of {protocol.target_noun}s",
        series,
        y_range=(0, 1),
    )


def sequence_charts(protocol: Benchmark, sequence: SequenceDetailOut) -> list[Chart]:
    """The measures by frame. A lone target has them all in one chart; otherwise each measure has its own."""
    frames, curves = [frame.frame for frame in sequence.frames], sequence.objects
    names, noun = [measure.name for measure in protocol.shown_measures], protocol.target_noun.capitalize()
    if len(curves) == 1:
        together = [_series(name, frames, curves[0].of(name)) for name in names]
        charts = {_listed(together): together}
    else:
        charts = {
            name: [_series(f"{noun} {c.target or c.object_id}", frames, c.of(name)) for c in curves]
            for name in names
        }
    return [
        Chart(f"{what} in {sequence.name}", "Frame", "Score", series, y_range=(0, 1))
        for what, series in charts.items()
        if series
    ]


def _listed(series: Sequence[Series]) -> str:
    *others, last = (one.name for one in series)
    return f"{', '.join(others)} and {last}" if others else last


def _series(name: str, xs: Sequence[float], ys: Sequence[float | None]) -> Series:
    return Series(name, [(x, y) for x, y in zip(xs, ys, strict=True) if y is not None])


def _tidy(series: Series, decimals: int | None) -> Series:
    notes = series.notes or [""] * len(series.points)
    rows = sorted(zip(series.points, notes, strict=True), key=lambda row: _number(row[0][0]))
    points = [(x, y if isinstance(y, int) else _rounded(y, decimals)) for (x, y), _ in rows]
    return Series(series.name, points, [note for _, note in rows])


def _rounded(value: float, decimals: int | None) -> float:
    return float(value) if decimals is None else round(float(value), decimals)


def _number(x: X) -> float:
    if isinstance(x, datetime):
        return x.replace(tzinfo=x.tzinfo or timezone.utc).timestamp()
    return datetime.combine(x, time(), timezone.utc).timestamp() if isinstance(x, date) else float(x)


def _text(x: X) -> str:
    if isinstance(x, datetime):
        return f"{datetime.fromtimestamp(_number(x), timezone.utc):%Y-%m-%d %H:%M}"
    return x.isoformat() if isinstance(x, date) else f"{x:.2f}".rstrip("0").rstrip(".")
