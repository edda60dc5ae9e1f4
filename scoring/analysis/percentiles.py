"""The bootstrap of a figure that is no mean of rows: the protocol combines each draw anew.

Such a figure has no formula for its variance, so the bounds are percentiles of the draws. Those cover too
rarely with few sequences, and are stretched by the ratio of Student's interval to the plain normal one.
"""

from collections import Counter
from dataclasses import dataclass
from functools import lru_cache
from math import inf, sqrt

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri, stdtrit

from maskboard.scoring.contract.base import Benchmark
from maskboard.scoring.contract.columns import Column
from maskboard.scoring.contract.states import States

DRAWS = 399


@dataclass(frozen=True, eq=False)
class Redrawn:
    """A figure, and its value in each draw. Entries with equal `groups` had the same draws."""

    column: Column
    value: float
    draws: NDArray[np.float64]  # NaN where the figure is null
    groups: dict[str, str]  # by sequence, the group within which it was drawn


def redrawn(protocol: Benchmark, column: Column, states: States, seed: int) -> Redrawn | None:
    """Combine each draw of the sequences. Gives None where the figure itself is null."""
    value = protocol.figures(states)[column.name]
    if value is None:
        return None
    groups = {name: protocol.sequence_group(states[name]) for name in sorted(states)}
    sizes = Counter(groups.values())
    # A sequence that is alone in its group would be in every draw, and pass for certain.
    largest = max(sizes, key=sizes.__getitem__)
    groups = {name: group if sizes[group] > 1 else largest for name, group in groups.items()}
    counts = _counts(tuple(groups.values()), seed).copy()
    draws = protocol.resample([states[name] for name in groups], column, counts)
    return Redrawn(column, value, np.asarray(draws, np.float64), groups)


def bounds(draws: NDArray[np.float64], groups: dict[str, str], alpha: float) -> tuple[float, float, float]:
    """The two ends of the interval, and the p-value of the figure's being zero."""
    drawn = np.sort(draws[np.isfinite(draws)])
    n, tail = min(Counter(groups.values()).values()), int(alpha / 2 * (len(drawn) + 1))
    if n < 2 or not tail:
        return -inf, inf, 1.0
    stretch = sqrt(n / (n - 1)) * stdtrit(n - 1, alpha / 2) / ndtri(alpha / 2)
    middle = np.median(drawn)
    drawn = middle + stretch * (drawn - middle)
    beyond_zero = min(int((drawn <= 0).sum()), int((drawn >= 0).sum()))
    return float(drawn[tail - 1]), float(drawn[-tail]), min(2 * (beyond_zero + 1) / (len(drawn) + 1), 1.0)


@lru_cache(maxsize=1)
def _counts(groups: tuple[str, ...], seed: int) -> NDArray[np.int64]:
    """How often each sequence is drawn, shaped (draws, sequences)."""
    random, counts = np.random.default_rng(seed), np.empty((DRAWS, len(groups)), np.int64)
    for group in sorted(set(groups)):
        n = len(alike := np.flatnonzero(np.array(groups) == group))
        counts[:, alike] = random.multinomial(n, np.full(n, 1 / n), DRAWS)
    return counts
