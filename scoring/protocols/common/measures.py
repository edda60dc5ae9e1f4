"""Region similarity J and boundary accuracy F, and the usual statistics of them."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from maskboard.scoring.contract.columns import Column, Curves, Measure
from maskboard.scoring.masks import bits
from maskboard.scoring.masks.shapes import Scores, Shape, boundary_match, intersection_and_union

J_MEASURE, F_MEASURE = Measure("j", "J", column="J"), Measure("f", "F", column="F")


def region_similarity(true: Shape, predicted: Shape) -> Scores:
    """Intersection over union, and 1 where both are empty."""
    both, either = intersection_and_union(true, predicted)
    j: Scores = np.divide(both, either, out=np.ones(len(both)), where=either > 0)
    return j


def boundary_accuracy(true: Shape, predicted: Shape) -> Scores:
    return boundary_match(true, predicted, bits.disk(true.geometry.radius))


def mean(values: Scores) -> float:
    return float(values.mean())


def recall(values: Scores) -> float:
    return float((values > 0.5).mean())


def decay(values: Scores) -> float:
    """The mean of the first quarter minus that of the last. A quarter includes both of its edges."""
    edges = (np.round(np.linspace(1, len(values), 5) + 1e-10) - 1).astype(int)
    return mean(values[edges[0] : edges[1] + 1]) - mean(values[edges[3] : edges[4] + 1])


J = Column("J", "J is region overlap.", lambda curves: mean(curves["j"]))
F = Column("F", "F is boundary accuracy.", lambda curves: mean(curves["f"]))
J_AND_F = Column(
    "J&F", "J&F is the mean of J and F.", lambda curves: (mean(curves["j"]) + mean(curves["f"])) / 2
)


def as_mean(column: Column) -> Column:
    """A measure's mean as a column, under the name that the DAVIS tools give it."""
    return replace(column, name=f"{column.name}-Mean", label=column.name)


def mean_recall_decay(column: Column, curve: Callable[[Curves], Scores]) -> tuple[Column, Column, Column]:
    name, main = column.name, as_mean(column)
    return (
        main,
        Column(
            f"{name}-Recall",
            "Recall is the share of frames above 0.5.",
            lambda curves: recall(curve(curves)),
            label=f"{name} recall",
            detail_of=main.name,
        ),
        Column(
            f"{name}-Decay",
            "Decay is the loss from a video's first quarter to its last, so lower is better.",
            lambda curves: decay(curve(curves)),
            label=f"{name} decay",
            higher_is_better=False,
            lowest=-1,
            detail_of=main.name,
        ),
    )
