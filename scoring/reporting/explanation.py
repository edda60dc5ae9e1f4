"""A protocol's own tables and plots about one result, rounded for a viewer."""

from collections.abc import Callable, Mapping
from typing import Any, Literal

from pydantic import BaseModel

from maskboard.scoring.contract.base import Benchmark
from maskboard.scoring.contract.states import States, Table
from maskboard.scoring.reporting.charts import Chart, Series


class TableOut(BaseModel):
    kind: Literal["table"] = "table"
    title: str
    heading: str
    columns: list[str]
    rows: dict[str, list[float | None]]


class PlotOut(BaseModel):
    kind: Literal["plot"] = "plot"
    title: str
    x_label: str
    y_label: str
    lines: dict[str, list[tuple[float, float]]]

    @property
    def chart(self) -> Chart:
        series = [Series(name, points) for name, points in self.lines.items()]
        return Chart(self.title, self.x_label, self.y_label, series, y_range=(0, 1))


ExplanationOut = TableOut | PlotOut


def explained(
    protocol: Benchmark, states: States, public: Mapping[str, Any], rounded: Callable[[float], float] = float
) -> list[ExplanationOut]:
    """What the protocol shows of these states. `public` is that of the truth's manifest."""
    parts: list[ExplanationOut] = []
    for part in protocol.explain([states[name] for name in sorted(states)], public):
        if isinstance(part, Table):
            rows = {name: [None if v is None else rounded(v) for v in row] for name, row in part.rows.items()}
            parts.append(TableOut.model_validate(vars(part) | {"rows": rows}))
        else:
            lines = {name: [(rounded(x), rounded(y)) for x, y in line] for name, line in part.lines.items()}
            parts.append(PlotOut.model_validate(vars(part) | {"lines": lines}))
    return parts
