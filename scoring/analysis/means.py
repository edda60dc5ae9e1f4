"""Targets' scores grouped by sequence: all that most of the analysis needs of an entry."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from maskboard.scoring.contract.columns import Column, Rows
from maskboard.scoring.contract.targets import sequence_of
from maskboard.scoring.evaluation.results import Result

ObjectMeans = Mapping[str, Sequence[float]]  # by sequence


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


def weighted_means(rows: Rows, column: Column) -> WeightedMeans:
    """Express a column of a result's `rows` as weighted means. Those over the same targets merge."""
    by_targets: dict[tuple[str, ...], list[tuple[str, float]]] = {}
    for source, weight in column.weights(rows.values()):
        targets = tuple(name for name, row in rows.items() if row.get(source) is not None)
        by_targets.setdefault(targets, []).append((source, weight))
    parts = []
    for targets, sources in by_targets.items():
        total = sum(weight for _, weight in sources)
        joined = {
            name: {column.name: sum((rows[name][source] or 0) * weight / total for source, weight in sources)}
            for name in targets
        }
        parts.append((total, group_objects(joined, column.name)))
    return WeightedMeans(tuple(parts), column.lowest, column.highest)


def require_same_objects(entries: Sequence[ObjectMeans]) -> None:
    if len({frozenset((name, len(scores)) for name, scores in entry.items()) for entry in entries}) > 1:
        raise ValueError("These entries were scored on different objects, and cannot be compared.")
