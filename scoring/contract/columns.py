"""From a target's frames to its row, and from the rows to a result's global scores."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from math import isfinite
from statistics import fmean

import numpy as np
from numpy.typing import NDArray

Curves = Mapping[str, NDArray[np.float64]]  # by a measure's key, its value in each of a target's frames
RowValues = Mapping[str, float | None]  # by a column's name
Rows = Mapping[str, RowValues]  # by a row's name
OfMasks = Callable[[NDArray[np.bool_], NDArray[np.bool_]], float]  # takes the true mask, then the predicted

PROPOSAL = "proposal"  # a row's key for the predicted id that its target was matched with


@dataclass(frozen=True)
class Measure:
    """A number for one target in one frame."""

    key: str  # its name in stored records, which must never change
    name: str = ""  # as charts show it. A measure without a name only feeds columns.
    column: str = ""  # the name of the column that holds its mean
    of_masks: OfMasks | None = None  # computes it from two whole frames. Otherwise `measure` does.


@dataclass(frozen=True)
class Column:
    """A score. Its global value is the mean of the rows' values, or else of the columns in `mean_of`.

    With neither `of_frames` nor `mean_of`, it has no value for a row, and the protocol's `combine` gives it.
    A value may be None, as is a mean over nothing. Any further mean leaves it out.
    """

    name: str
    help: str
    of_frames: Callable[[Curves], float | None] | None = None
    mean_of: tuple["Column", ...] = ()
    group: str | None = None  # only the targets of this group have a value
    label: str = ""  # for headings, where the name is too long
    higher_is_better: bool = True
    lowest: float = 0  # of its possible values
    highest: float = 1
    detail_of: str = ""  # the column beside which pages show this one, less prominently

    @property
    def heading(self) -> str:
        return self.label or self.name

    @property
    def is_mean(self) -> bool:
        return all(source.of_frames for source in self.sources())

    @property
    def sign(self) -> int:
        """A value times this is higher when it is better."""
        return 1 if self.higher_is_better else -1

    @property
    def best(self) -> float:
        return self.highest if self.higher_is_better else self.lowest

    def of_target(self, curves: Curves, group: str) -> float | None:
        if self.of_frames is None or self.group not in (None, group):
            return None
        value = self.of_frames(curves)
        if value is not None and not isfinite(value):
            raise ValueError(f"The protocol gives {value} for {self.name}. For no value, it must give None.")
        return None if value is None else float(value)

    def of_row(self, row: RowValues) -> float | None:
        """One target's value. A column that rows lack is the mean of those that it is made from."""
        if self.of_frames or not self.mean_of:
            return row.get(self.name)
        return mean_or_none(part.of_row(row) for part in self.mean_of)

    def of_rows(self, rows: Collection[RowValues]) -> float | None:
        if self.mean_of:
            return mean_or_none(part.of_rows(rows) for part in self.mean_of)
        return mean_or_none(row.get(self.name) for row in rows)

    def sources(self) -> Iterator["Column"]:
        """The columns whose values by row make up this one's global value."""
        if not self.mean_of:
            yield self
        for part in self.mean_of:
            yield from part.sources()

    def weights(self, rows: Collection[RowValues]) -> list[tuple[str, float]]:
        """The global value as a weighted sum of its sources' means. It is empty where that is None."""
        if not self.mean_of:
            return [(self.name, 1.0)] if any(row.get(self.name) is not None for row in rows) else []
        parts = [weights for part in self.mean_of if (weights := part.weights(rows))]
        return [(name, weight / len(parts)) for weights in parts for name, weight in weights]


@dataclass(frozen=True)
class Stability:
    """An optional column that compares each predicted mask with the next, and needs no truth.

    It is slow, so a run of its own measures it. Its global value is a mean over sequences.
    """

    column: Column
    between_frames: Callable[[Iterable[NDArray[np.bool_]]], list[float | None]]


def mean_or_none(values: Iterable[float | None]) -> float | None:
    # The sum is exact, so the order of the values cannot move the last bit.
    present = [value for value in values if value is not None]
    return fmean(present) if present else None
