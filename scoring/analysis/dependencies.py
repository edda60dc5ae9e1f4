"""Which attributes go together: neighbourhood selection with L1-penalised logistic regression."""

from collections.abc import Collection
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from maskboard.scoring.analysis.attributes import Attributes

Floats = NDArray[np.float32]

MIN_SEQUENCES = 10
MIN_HALVES, MAX_HALVES = 50, 1_000  # with 1,000, the seed moves a share by about 0.015
WORK = 400_000  # This bounds halves x sequences x tags, so a set larger than DAVIS gets fewer halves.
CELLS_AT_ONCE = 40_000  # keeps the arrays in the processor's cache
STEPS = 150


def attribute_dependencies(
    attributes: Attributes,
    sequences: Collection[str] | None = None,
    *,
    penalty: float = 0.25,
    halves: int | None = None,
    threshold: float = 0.6,
    seed: int = 0,
) -> list[dict[str, Any]]:
    """Pairs of `tags` chosen in at least `threshold` of random halves of the sequences, steadiest first.

    A half chooses a pair when each tag keeps a weight in the other's regression. `share` is how often that
    happened, and `together` is false where one tag makes the other less likely. The weight of the L1 term
    against the mean log loss is `penalty` over the root of a half's size, which is how chance scales.
    """
    names = sorted(name for name in attributes.by_sequence if sequences is None or name in sequences)
    tags = attributes.tags
    if len(names) < MIN_SEQUENCES or len(tags) < 2:
        return []
    present = np.array([[tag in attributes.by_sequence[name] for tag in tags] for name in names], np.float32)
    rng, size = np.random.default_rng(seed), len(names) // 2
    cells = size * len(tags)
    halves = halves or min(max(WORK // cells, MIN_HALVES), MAX_HALVES)
    drawn = np.array([rng.permutation(len(names))[:size] for _ in range(halves)])
    groups = np.array_split(drawn, min(halves, 1 + halves * cells // CELLS_AT_ONCE))
    weights = np.concatenate([regressions(present[group], penalty / size**0.5) for group in groups])
    chosen = np.abs(weights) > 1e-4
    share, sign = (chosen & chosen.swapaxes(1, 2)).mean(axis=0), weights.sum(axis=0)
    edges = [(i, j) for i, j in combinations(range(len(tags)), 2) if share[i, j] >= threshold]
    return [
        {
            "tags": [tags[i], tags[j]],
            "share": float(share[i, j]),
            "together": bool(sign[i, j] + sign[j, i] > 0),
        }
        for i, j in sorted(edges, key=lambda edge: -share[edge])
    ]


def regressions(present: Floats, penalty: float) -> Floats:
    """Fit weights to (halves, sequences, tags): in each half, column k predicts tag k from the rest.

    Accelerated proximal gradient steps fit them all at once, which makes many halves affordable.
    """
    halves, rows, tags = present.shape
    # The last feature is the intercept, which is not penalised. No tag may predict itself.
    features = np.pad(present - present.mean(axis=1, keepdims=True), [(0, 0), (0, 0), (0, 1)])
    features[:, :, tags] = 0.5
    step = 4 / np.linalg.eigvalsh(features.swapaxes(1, 2) @ features)[:, -1, None, None]
    penalties = np.full((tags + 1, tags), penalty * rows, np.float32)
    penalties[tags] = 0
    np.fill_diagonal(penalties, np.inf)
    shrinkage, descent, signs = step * penalties, step / 2 * features.swapaxes(1, 2), 2 * present - 1

    weights = ahead = np.zeros((halves, tags + 1, tags), np.float32)
    for count in range(STEPS):
        moved = ahead - descent @ (np.tanh(features @ ahead / 2) - signs)
        moved -= moved.clip(-shrinkage, shrinkage)
        weights, ahead = moved, moved + count / (count + 3) * (moved - weights)
    return weights[:, :tags]
