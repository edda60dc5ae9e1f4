"""Where methods fail: the worst objects and frames of one, and the hardest sequences for all."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from operator import itemgetter
from statistics import fmean
from typing import Any

import numpy as np

from maskboard.scoring.analysis.means import ObjectMeans, require_same_objects
from maskboard.scoring.evaluation.results import ObjectResult, Result


@dataclass(frozen=True)
class FrameScore:
    sequence: str
    object_id: int
    frame: int
    values: dict[str, float]  # by the key of each shown measure

    @property
    def mean(self) -> float:
        return fmean(self.values.values())


def worst_objects(result: Result, count: int = 5) -> list[ObjectResult]:
    column = result.protocol.ordering_column(result.protocol.ranked_by)
    scored = (o for o in result.objects if column.of_row(o.scores) is not None)
    return sorted(scored, key=lambda o: column.sign * (column.of_row(o.scores) or 0))[:count]


def worst_frame(scored: ObjectResult) -> FrameScore:
    curves = {measure.key: scored.curves[measure.key] for measure in scored.protocol.shown_measures}
    at = int(np.sum(list(curves.values()), axis=0).argmin())
    values = {key: curve[at] for key, curve in curves.items()}
    return FrameScore(scored.sequence, scored.object_id, scored.frames[at], values)


def worst_frames(result: Result, count: int = 5) -> list[FrameScore]:
    """One a target at most, or a single lost one would fill the list. Perfect frames are left out.

    Many frames tie at 0. Among equals the sequences take turns, and the target that is worst overall leads.
    """
    turns: Counter[tuple[float, str]] = Counter()
    ordered = []
    for frame in map(worst_frame, sorted(result.objects, key=_mean_of_all_frames)):
        turns[frame.mean, frame.sequence] += 1
        ordered.append(((frame.mean, turns[frame.mean, frame.sequence]), frame))
    return [frame for _, frame in sorted(ordered, key=itemgetter(0)) if frame.mean < 1][:count]


def _mean_of_all_frames(scored: ObjectResult) -> float:
    return fmean(fmean(scored.curves[measure.key]) for measure in scored.protocol.shown_measures)


def over_time(result: Result, steps: int = 21) -> dict[str, list[float]]:
    """Each measure's mean over targets, at each `percent` of the way through their frames."""
    percent = np.linspace(0, 100, steps)

    def mean(curves: list[tuple[float, ...]]) -> list[float]:
        stretched = [np.interp(percent, np.linspace(0, 100, len(curve)), curve) for curve in curves]
        return [float(value) for value in np.mean(stretched, axis=0)]

    measures = result.protocol.shown_measures
    return {"percent": percent.tolist()} | {
        m.name: mean([o.curves[m.key] for o in result.objects]) for m in measures
    }


def hardest_sequences(entries: Sequence[ObjectMeans], higher_is_better: bool = True) -> list[dict[str, Any]]:
    """Each `sequence` with its `mean`, `best` and `worst` score over the entries, worst mean first."""
    require_same_objects(entries)
    best, worst, sign = (max, min, 1) if higher_is_better else (min, max, -1)
    rows: list[dict[str, Any]] = []
    for name in entries[0] if entries else ():
        scores = [fmean(entry[name]) for entry in entries]
        rows.append({"sequence": name, "mean": fmean(scores), "best": best(scores), "worst": worst(scores)})
    return sorted(rows, key=lambda row: (sign * row["mean"], row["sequence"]))
