"""HOTA, which weighs finding masks (DetA) against keeping their identity (AssA)."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from maskboard.scoring.contract.states import Plot

Floats = NDArray[np.float64]
Places = NDArray[np.intp]

_LEVELS = 0.05 + np.arange(19) * 0.05
_EPS = 2.0**-52

HOTA_SUMS = 2 + 2 * len(_LEVELS)  # how many numbers `hota_sums` gives
HOTA_PARTS = {
    "HOTA": "the geometric mean of DetA and AssA, over IoU thresholds from 0.05 to 0.95",
    "DetA": "detection accuracy: matches over matches, misses and false masks",
    "AssA": "association accuracy: how well a matched mask's two tracks agree through the video",
    "DetRe": "the share of true masks that are matched",
    "DetPr": "the share of predicted masks that are matched",
}


class Overlaps(NamedTuple):
    """One frame of a clip. Tracks are numbered from 0, and those present are listed in file order."""

    true: Places
    predicted: Places
    ious: Floats  # shaped (true, predicted)


def assign(gains: Floats) -> tuple[Places, Places]:
    """The rows and columns of the one-to-one assignment with the largest sum."""
    from scipy.optimize import linear_sum_assignment  # slow to import, and few protocols need it

    rows, columns = linear_sum_assignment(-gains)
    return rows, columns


def hota_sums(frames: Sequence[Overlaps]) -> Floats:
    """A clip's true masks, its predicted masks, each level's matches, and each level's association.

    Clips are pooled by adding these.
    """
    true = np.bincount(np.concatenate([np.zeros(0, np.intp), *(frame.true for frame in frames)]))
    predicted = np.bincount(np.concatenate([np.zeros(0, np.intp), *(frame.predicted for frame in frames)]))
    sums = np.zeros(HOTA_SUMS)
    sums[:2] = true.sum(), predicted.sum()
    if not (frames := [frame for frame in frames if frame.ious.any()]):
        return sums

    lengths = np.add.outer(true, predicted)
    together = np.zeros(lengths.shape)
    for rows, columns, ious in frames:
        rivals = ious.sum(axis=0) + ious.sum(axis=1)[:, None] - ious
        together[rows[:, None], columns] += ious / np.where(rivals > _EPS, rivals, np.inf)
    alignment = together / np.maximum(lengths - together, 1)

    couples, overlaps = [], []
    for rows, columns, ious in frames:
        chosen = assign(alignment[rows[:, None], columns] * ious)
        couples.append(rows[chosen[0]] * len(predicted) + columns[chosen[1]])
        overlaps.append(ious[chosen])
    distinct, places = np.unique(np.concatenate(couples), return_inverse=True)
    matches = np.zeros((len(distinct), len(_LEVELS)))
    np.add.at(matches, places, np.concatenate(overlaps)[:, None] >= _LEVELS - _EPS)
    association = matches * matches / (lengths.ravel()[distinct, None] - matches)
    sums[2:] = np.concatenate([matches.sum(axis=0), association.sum(axis=0)])
    return sums


def hota_by_level(sums: Floats) -> dict[str, Floats]:
    """Each of HOTA_PARTS at each level, along the last axis. A figure is the mean along it."""
    true, predicted, matches, association = np.split(sums, [1, 2, 2 + len(_LEVELS)], axis=-1)
    detection = matches / np.maximum(1, true + predicted - matches)
    agreement = association / np.maximum(1, matches)
    recall, precision = matches / np.maximum(1, true), matches / np.maximum(1, predicted)
    parts = (np.sqrt(detection * agreement), detection, agreement, recall, precision)
    return dict(zip(HOTA_PARTS, parts, strict=True))


def hota_plot(by_level: Mapping[str, Floats]) -> Plot:
    lines = {
        part: list(zip(_LEVELS.round(2).tolist(), by_level[part].tolist(), strict=True))
        for part in ("HOTA", "DetA", "AssA")
    }
    return Plot("HOTA by IoU threshold", "IoU threshold", "Score", lines)
