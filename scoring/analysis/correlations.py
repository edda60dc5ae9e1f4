"""How far a protocol's measures say the same thing."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from maskboard.scoring.analysis.means import group_objects
from maskboard.scoring.contract.base import Benchmark
from maskboard.scoring.contract.columns import Rows, mean_or_none
from maskboard.scoring.evaluation.results import Result

Correlations = list[dict[str, Any]]  # each has the two `measures`, Pearson's `r` or None, and a `count`


@dataclass(frozen=True)
class Moments:
    """All that Pearson's r needs of some points. Each list has an item for each of the two measures."""

    measures: list[str]
    count: int
    means: list[float]
    lowest: list[float]
    highest: list[float]
    scatter: list[list[float]]  # sums of products of the distances from the means


def frame_moments(
    result: Result, stability: Mapping[str, Mapping[int, float]] | None = None
) -> list[Moments]:
    """The moments over every target's frames. `stability` is the result's `stability_by_frame`."""
    measures, by_frame = result.protocol.shown_measures, stability or {}
    columns = [np.concatenate([o.curves[m.key] for o in result.objects]) for m in measures]
    unsteadiness = [by_frame.get(o.sequence, {}).get(f, np.nan) for o in result.objects for f in o.frames]
    return _moments(np.column_stack([*columns, unsteadiness]), result.protocol)


def sequence_moments(rows: Rows, stability: Mapping[str, float], protocol: Benchmark) -> list[Moments]:
    """The moments over a result's sequences, the finest pairing of `rows` and `stability`."""
    means = [group_objects(rows, measure.column) for measure in protocol.shown_measures]
    points = [(*(mean_or_none(m.get(name, ())) for m in means), stability.get(name)) for name in means[0]]
    return _moments(points, protocol)


def entry_moments(global_scores: Iterable[Mapping[str, float | None]], protocol: Benchmark) -> list[Moments]:
    """The moments of entries' global scores. They count no points unless those are plain means."""
    stability = protocol.stability.column.name if protocol.stability else ""
    names = [*(measure.column for measure in protocol.shown_measures), stability]
    return _moments([tuple(map(scores.get, names)) for scores in global_scores], protocol)


def pooled(moments: Iterable[Moments]) -> Correlations:
    """Merge moments, pair by pair, into those of all their points.

    A pair that was never measured is left out. r is None below three points, or if one never varies.
    """
    by_pair: dict[tuple[str, ...], list[Moments]] = {}
    for one in moments:
        by_pair.setdefault(tuple(one.measures), []).extend([one] if one.count else [])
    return [_correlation(sets) for sets in by_pair.values() if sets]


def _correlation(sets: Sequence[Moments]) -> dict[str, Any]:
    counts, means = np.array([m.count for m in sets]), np.array([m.means for m in sets])
    shifts = means - counts @ means / counts.sum()
    scatter = np.sum([m.scatter for m in sets], axis=0) + shifts.T * counts @ shifts
    ranges = np.max([m.highest for m in sets], axis=0) - np.min([m.lowest for m in sets], axis=0)
    r = None
    if counts.sum() > 2 and ranges.min() > 1e-12:
        r = float(np.clip(scatter[0, 1] / np.sqrt(scatter[0, 0] * scatter[1, 1]), -1, 1))
    return {"measures": sets[0].measures, "r": r, "count": int(counts.sum())}


def _moments(
    rows: Sequence[Sequence[float | None]] | NDArray[np.float64], protocol: Benchmark
) -> list[Moments]:
    """The moments of rows that each hold every shown measure, and then the stability."""
    stability = protocol.stability.column.heading if protocol.stability else ""
    names = [*(measure.name for measure in protocol.shown_measures), stability]
    table, moments = np.array(rows, dtype=np.float64).reshape(-1, len(names)), []
    for pair in combinations(range(len(names)), 2):
        points, measures = table[:, pair], [names[i] for i in pair]
        points = points[~np.isnan(points).any(axis=1)]
        if len(points):
            means = points.mean(axis=0)
            sums = (means, points.min(axis=0), points.max(axis=0), (points - means).T @ (points - means))
            moments.append(Moments(measures, len(points), *(array.tolist() for array in sums)))
        else:
            moments.append(Moments(measures, 0, [], [], [], []))
    return moments
