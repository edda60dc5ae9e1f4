"""Targets' scores grouped by sequence: all that most of the analysis needs of an entry."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

from maskboard.scoring.contract.base import Benchmark
from maskboard.scoring.contract.columns import Column, Rows
from maskboard.scoring.contract.states import States, rows_of_states
from maskboard.scoring.contract.targets import sequence_of
from maskboard.scoring.evaluation.results import Result

ObjectMeans = Mapping[str, Sequence[float]]  # by sequence

DIFFERENT_OBJECTS = "These entries were scored on different objects, and cannot be compared."


class NotComparable(ValueError):
    """Entries do not all have a score over the same targets."""


@dataclass(frozen=True)
class WeightedMeans:
    """A global score as its protocol makes it: a weighted sum of means, each over some of the targets."""

    parts: tuple[tuple[float, ObjectMeans], ...]  # it is empty where the score is null
    lowest: float = 0
    highest: float = 1


def object_means(result: Result, column: str | None = None) -> dict[str, list[float]]:
    """Targets' scores by sequence, by default in the row column closest to the one that ranks."""
    protocol = result.protocol
    return group_objects(result.rows, column or protocol.row_column_for(protocol.ranked_by).name)


def group_objects(objects: Mapping[str, Mapping[str, Any]], column: str) -> dict[str, list[float]]:
    """The same, from rows that are named `<sequence>_<target>`. A row without a value is left out."""
    grouped: dict[str, list[float]] = {}
    for name, scores in objects.items():
        if (value := scores.get(column)) is not None:
            grouped.setdefault(sequence_of(name), []).append(value)
    return grouped


def only_column(rows: Rows, column: Column) -> Rows:
    """Each row with this column alone, which is worked out where rows hold only its parts."""
    return {name: {column.name: column.of_row(row)} for name, row in rows.items()}


def means_of_states(states: States, column: Column) -> WeightedMeans:
    """Express a column as weighted means, from states that hold rows. Means over the same targets merge."""
    rows = [(name, row) for name, state in states.items() for row in state.values()]
    by_targets: dict[tuple[int, ...], list[tuple[str, float]]] = {}
    for source, weight in column.weights([row for _, row in rows]):
        targets = tuple(at for at, (_, row) in enumerate(rows) if row.get(source) is not None)
        by_targets.setdefault(targets, []).append((source, weight))
    parts = []
    for targets, sources in by_targets.items():
        total = sum(weight for _, weight in sources)
        shares = ([rows[at][1][source] * weight / total for at in targets] for source, weight in sources)
        means: dict[str, list[float]] = {}
        for at, value in zip(targets, map(sum, zip(*shares, strict=True)), strict=True):
            means.setdefault(rows[at][0], []).append(value)
        parts.append((total, means))
    return WeightedMeans(tuple(parts), column.lowest, column.highest)


def averages_rows(protocol: Benchmark, column: Column) -> bool:
    """Whether a column's figures are means of rows: `combine` makes them so, or only rows have the column."""
    return protocol.is_mean(column) or column not in protocol.columns


def sequence_scores(protocol: Benchmark, column: Column, states: States) -> dict[str, float]:
    """Each sequence's figure when it is scored alone. Those where it is null are left out."""
    if averages_rows(protocol, column):
        grouped = group_objects(only_column(rows_of_states(states), column), column.name)
        return {name: fmean(values) for name, values in grouped.items()}
    scores = {name: protocol.figures({name: state})[column.name] for name, state in states.items()}
    return {name: score for name, score in scores.items() if score is not None}


def require_same_objects(entries: Sequence[ObjectMeans]) -> None:
    if len({frozenset((name, len(scores)) for name, scores in entry.items()) for entry in entries}) > 1:
        raise NotComparable(DIFFERENT_OBJECTS)
