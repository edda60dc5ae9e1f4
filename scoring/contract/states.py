"""What a protocol keeps of each sequence, and the tables and plots by which it explains a result."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from maskboard.scoring.contract.columns import Rows
from maskboard.scoring.contract.targets import row_name

State = Any  # One sequence's measurements, as JSON data. It may tell secrets of the truth.
States = Mapping[str, State]  # by sequence


@dataclass(frozen=True)
class Table:
    """Scores that explain a result, such as one for each category."""

    title: str
    heading: str  # over the rows' labels
    columns: tuple[str, ...]
    rows: Mapping[str, Sequence[float | None]]  # by label


@dataclass(frozen=True)
class Plot:
    """Curves that explain a result, such as precision against recall. Each y is a score from 0 to 1."""

    title: str
    x_label: str
    y_label: str
    lines: Mapping[str, Sequence[tuple[float, float]]]  # by label


def states_of_rows(rows: Rows) -> dict[str, State]:
    """Group rows into states. Where a protocol has rows, a sequence's state is its rows, by target."""
    states: dict[str, State] = {}
    for name, row in rows.items():
        sequence, _, target = name.rpartition("_")
        states.setdefault(sequence, {})[target] = row
    return states


def rows_of_states(states: States) -> Rows:
    return {row_name(name, target): row for name, state in states.items() for target, row in state.items()}
