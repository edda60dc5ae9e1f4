"""Average precision and recall of tracks, as COCO defines them: matched in each video, then pooled."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
Matches = Mapping[str, Any]  # what `match_tracks` keeps of one category in one video, as JSON data

THRESHOLDS = np.linspace(0.5, 0.95, 10)  # The ninth is just under 0.9, as in the official scorers.
RECALL_LEVELS = np.arange(101) * 0.01
MAX_PREDICTIONS = 100  # of one category in one video

_FALSE, _HIT, _DROPPED = b"fhd"
_EPS = 2.0**-52
_BATCH_VALUES = 2**20


class Range(NamedTuple):
    """The tracks whose `key` is from `low` to `high`, ends included. A prediction has only an area."""

    suffix: str
    label: str
    key: str
    low: float
    high: float

    def holds(self, track: Mapping[str, Any]) -> bool:
        value = track.get(self.key, self.low)
        return value is not None and self.low <= value <= self.high


def best_first(scores: Sequence[float]) -> list[int]:
    """The places of the predictions that count. Equal scores stay in file order."""
    return sorted(range(len(scores)), key=lambda place: -scores[place])[:MAX_PREDICTIONS]


def match_tracks(
    ious: Floats, scores: Sequence[float], crowds: Sequence[bool], true_inside: Flags, sent_inside: Flags
) -> Matches:
    """Match one category in one video, anew for each range and threshold.

    `ious` is shaped (truths, predictions), with the predictions that `best_first` gives. `true_inside` and
    `sent_inside` say which tracks each range holds, and are shaped (ranges, tracks).
    """
    counted = true_inside & ~np.array(crowds, bool)
    outcomes = (
        np.where(sent_inside.T, _FALSE, _DROPPED).astype(np.uint8)[..., None].repeat(len(THRESHOLDS), 2)
    )
    close = np.flatnonzero((ious >= THRESHOLDS[0]).any(axis=0)).tolist()
    overlaps = ious.T[close].tolist()
    for within, is_counted in enumerate(counted.tolist() if close else ()):
        # A prediction prefers a counted truth, then a higher IoU, then the truth that is later in the file.
        wishes = [
            sorted(zip(is_counted, row, range(len(row)), strict=True), reverse=True) for row in overlaps
        ]
        for level, threshold in enumerate(THRESHOLDS.tolist()):
            taken = set()
            for prediction, choices in zip(close, wishes, strict=True):
                for counts, iou, truth in choices:
                    if iou >= threshold and (crowds[truth] or truth not in taken):
                        taken.add(truth)
                        outcomes[prediction, within, level] = _HIT if counts else _DROPPED
                        break
    return {
        "truths": counted.sum(axis=1).tolist(),
        "scores": list(scores),
        "outcomes": outcomes.tobytes().decode(),
    }


@dataclass(frozen=True)
class ApFigure:
    """Which mean over categories and thresholds a column is."""

    recall: bool = False
    within: int = 0  # the place of its range
    limit: int = MAX_PREDICTIONS
    threshold: int | None = None  # the place of the only one, where it is no mean of all


class _Category(NamedTuple):
    """One category's predictions in all videos, best first."""

    truths: Floats  # shaped (videos, ranges)
    videos: NDArray[np.intp]
    ranks: NDArray[np.intp]  # within the video
    outcomes: NDArray[np.uint8]  # shaped (ranges, thresholds, predictions)


class PooledMatches:
    """Several videos' matches, sorted once. A draw of videos then only weighs each prediction."""

    def __init__(self, videos: Iterable[tuple[int, Mapping[str, Matches]]]) -> None:
        """Takes each video's id, which breaks ties, with its matches by category."""
        listed, found = list(videos), defaultdict(list)
        for place, (_, by_category) in enumerate(listed):
            for category, matches in by_category.items():
                found[category].append((place, matches))
        ids = np.array([video_id for video_id, _ in listed])
        self._once = np.ones((1, len(listed)))
        self._categories = {
            category: _pooled(found[category], ids)
            for category in sorted(found)
            if any(any(matches["truths"]) for _, matches in found[category])
        }

    def value(self, figure: ApFigure) -> float | None:
        (value,) = self.draws(figure, self._once)
        return None if np.isnan(value) else float(value)

    def draws(self, figure: ApFigure, counts: NDArray[Any]) -> Floats:
        """The figure for each row of `counts`, which says how often each video is drawn. Null is NaN."""
        total, categories = np.zeros(len(counts)), np.zeros(len(counts))
        for category in self._categories.values():
            values = _of_category(category, figure, counts)
            total += np.nan_to_num(values)
            categories += ~np.isnan(values)
        return np.where(categories > 0, total / np.maximum(categories, 1), np.nan)

    def by_category(self, figure: ApFigure) -> dict[str, float | None]:
        """The figure for each category that has a counted truth."""
        values = {key: _of_category(one, figure, self._once)[0] for key, one in self._categories.items()}
        return {key: None if np.isnan(value) else float(value) for key, value in values.items()}

    def curve(self, figure: ApFigure) -> list[tuple[float, float]]:
        """The mean precision at each level of recall. The mean of these is the figure."""
        curves = []
        for category in self._categories.values():
            if category.truths[:, figure.within].any():
                ((recalls, precisions),) = _points(category, figure, self._once)
                for recall, precision in zip(recalls[0], precisions[0], strict=True):
                    curves.append(np.append(precision, 0)[recall.searchsorted(RECALL_LEVELS)])
        means = np.mean(curves, axis=0).tolist() if curves else []
        return list(zip(RECALL_LEVELS.round(2).tolist(), means, strict=False))


def _pooled(found: Sequence[tuple[int, Matches]], ids: NDArray[Any]) -> _Category:
    places, lengths = [place for place, _ in found], [len(matches["scores"]) for _, matches in found]
    truths = np.zeros((len(ids), len(found[0][1]["truths"])))
    truths[places] = [matches["truths"] for _, matches in found]
    videos, ranks = np.repeat(places, lengths), np.array([r for n in lengths for r in range(n)], np.intp)
    scores = np.array([score for _, matches in found for score in matches["scores"]], np.float64)
    outcomes = np.frombuffer("".join(matches["outcomes"] for _, matches in found).encode(), np.uint8)
    # The copies of a prediction in a video that is drawn twice come together, as if it weighed twice as much.
    order = np.lexsort((ranks, ids[videos], -scores))
    outcomes = outcomes.reshape(len(scores), truths.shape[1], len(THRESHOLDS))[order]
    return _Category(truths, videos[order], ranks[order], outcomes.transpose(1, 2, 0).copy())


def _of_category(category: _Category, figure: ApFigure, counts: NDArray[Any]) -> Floats:
    has_truth = counts @ category.truths[:, figure.within] > 0
    values = []
    for recalls, precisions in _points(category, figure, counts):
        if figure.recall:
            values.append(recalls.max(axis=2, initial=0).mean(axis=1))
        else:
            levels = np.diff(RECALL_LEVELS.searchsorted(recalls, side="right"), prepend=0)
            values.append((levels * precisions).sum(axis=2).mean(axis=1) / len(RECALL_LEVELS))
    return np.where(has_truth, np.concatenate(values), np.nan)


def _points(category: _Category, figure: ApFigure, counts: NDArray[Any]) -> Iterator[tuple[Floats, Floats]]:
    """The recall after each prediction that is ever a hit, and the highest precision from there on.

    Both are shaped (draws, thresholds, such predictions), and come for a few draws at a time.
    """
    thresholds = slice(None) if figure.threshold is None else [figure.threshold]
    kept = category.ranks < figure.limit
    outcomes, videos = category.outcomes[figure.within][thresholds][:, kept], category.videos[kept]
    places = np.flatnonzero((outcomes == _HIT).any(axis=0))
    end = places[-1] + 1 if len(places) else 0  # What comes after the last hit changes nothing.
    is_hit, is_false = outcomes[:, places] == _HIT, outcomes[:, :end] == _FALSE
    step = max(1, _BATCH_VALUES // max(1, is_false.size))
    for start in range(0, len(counts), step):
        some = counts[start : start + step].astype(np.float64)
        truths = np.maximum(some @ category.truths[:, figure.within], 1)
        hits = (some[:, None, videos[places]] * is_hit).cumsum(axis=2)
        false = (some[:, None, videos[:end]] * is_false).cumsum(axis=2)[..., places]
        precisions = hits / (hits + false + _EPS)
        yield hits / truths[:, None, None], np.maximum.accumulate(precisions[..., ::-1], axis=2)[..., ::-1]
