"""A session's curve of J&F against time, and the two figures that rank it."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

Sample = tuple[str, int]  # a sequence, and the number of its starting scribble

THRESHOLD_SECONDS = 60


class Row(NamedTuple):
    """One object in one interaction. Several rows for it, as for its frames, are averaged."""

    sequence: str
    scribble_idx: int
    interaction: int  # from 1
    object_id: int
    jaccard: float
    contour: float
    timing: float  # the seconds of this interaction alone


@dataclass(frozen=True)
class Summary:
    auc: float
    at_threshold: float
    time: tuple[float, ...]  # the origin, a point for each interaction, and the end of the time allowed
    j_and_f: tuple[float, ...]

    def to_json(self) -> dict[str, Any]:
        return {
            "auc": self.auc,
            "metric_at_threshold": {"threshold": THRESHOLD_SECONDS, "J_AND_F": self.at_threshold},
            "curve": {"time": list(self.time), "J_AND_F": list(self.j_and_f)},
        }


def summarize(
    rows: Iterable[Row],
    samples: Collection[Sample],
    objects: Mapping[str, int],
    *,
    max_seconds_per_object: float,
    max_interactions: int,
) -> Summary:
    """Summarize a session over all `samples`, tried or not. `objects` is each sequence's count."""
    grouped: dict[tuple[Sample, int], list[Row]] = defaultdict(list)
    for row in rows:
        grouped[(row.sequence, row.scribble_idx), row.interaction].append(row)

    seconds, totals = np.zeros(max_interactions), np.zeros(max_interactions)
    for sample in samples:
        budget, spent, total = max_seconds_per_object * objects[sample[0]], 0.0, 0.0
        for index in range(max_interactions):
            # An interaction that is missing, or ends past the budget, repeats the last score in 0 seconds.
            if sent := grouped.get((sample, index + 1)):
                spent += sent[0].timing
                if spent <= budget:
                    seconds[index] += sent[0].timing
                    total = _sum_over_objects(sent)
            totals[index] += total

    end = max_seconds_per_object * fmean(objects[sequence] for sequence in dict(samples))
    scores = totals / sum(objects[sequence] for sequence, _ in samples)
    # Only where sequences have unequal numbers of samples can the mean time pass the end.
    time = np.minimum([0, *np.cumsum(seconds / len(samples)), end], end)
    curve = np.array([0, *scores, scores[-1]])
    return Summary(
        auc=float((np.diff(time) * (curve[1:] + curve[:-1]) / 2).sum() / end),
        at_threshold=float(np.interp(THRESHOLD_SECONDS, time, curve)),
        time=tuple(time.tolist()),
        j_and_f=tuple(curve.tolist()),
    )


def _sum_over_objects(rows: list[Row]) -> float:
    scores = defaultdict(list)
    for row in rows:
        scores[row.object_id].append((row.jaccard + row.contour) / 2)
    return sum(map(fmean, scores.values()))
