"""How far two outlines are from being the same shape: shape contexts, matched by dynamic time warping."""

import numpy as np
from numpy.typing import NDArray

from maskboard.scoring.masks.outlines import Points

Matrix = NDArray[np.float32]
Indices = NDArray[np.intp]

ANGLES = 12
RADII = np.geomspace(1 / 8, 2, 5)  # upper edges, in mean distances between points
BLOCK = 8  # rows at a time, so that the work stays in the processor's cache
BUFFER = 256  # values. With a larger buffer, NumPy copies short rows into it before it adds them.
UNIT = 2**24  # warping counts in whole steps of 1 / UNIT: NumPy accumulates int64 much the fastest


def shape_contexts(points: Points) -> Matrix:
    """Each point's histogram: the shares of the other points in 60 bins of angle and distance."""
    count, bins = len(points), ANGLES * len(RADII)
    # Directions along the axes are common, and lie on the edges of bins. A tiny rotation moves them off.
    turned = (points - points.mean()) * np.exp(1e-4j)
    x, y = turned.real.astype(np.float32), turned.imag.astype(np.float32)
    dx, dy = x - x[:, None], y - y[:, None]
    cell = (dx > 0) * np.uint8(6) + (dy > 0) * np.uint8(3)  # the quadrant
    dx *= dx
    dy *= dy
    distance = np.add(dx, dy, out=dx)
    dy *= 4
    cell += dy > distance  # past 30 degrees
    dy /= 3
    cell += dy > distance  # past 60 degrees
    np.sqrt(distance, out=distance)
    unit = float(distance.sum()) / (count * (count - 1))
    for edge in RADII:
        cell += (distance > float(edge * unit)).view(np.uint8) * np.uint8(ANGLES)
    np.fill_diagonal(cell, bins)  # with the points that are out of reach, in a ring that is dropped
    cells = bins + ANGLES
    tally = np.bincount((cell + cells * np.arange(count)[:, None]).reshape(-1), minlength=cells * count)
    contexts = tally.reshape(count, cells)[:, :bins].astype(np.float32)
    contexts /= np.maximum(contexts.sum(axis=1, keepdims=True), 1)
    return contexts


def outline_distance(first: Matrix, second: Matrix) -> float:
    """The mean cost of the one-to-one pairs on the cheapest warp between two outlines' shape contexts."""
    costs = chi_squared(first, second)
    rows, columns = warp(costs)
    # Outlines start anywhere. Their most alike pair is a better place to cut them open.
    anchor = costs[rows, columns].argmin()
    costs = np.roll(costs, (-rows[anchor] - 1, -columns[anchor] - 1), axis=(0, 1))
    rows, columns = warp(costs)
    paid = costs[rows, columns]
    kept = _cheapest_of_each(rows, paid)
    kept = kept[_cheapest_of_each(columns[kept], paid[kept])]
    return float(paid[kept].mean(dtype=np.float64))


def chi_squared(first: Matrix, second: Matrix) -> Matrix:
    """0.5 * sum((a - b)^2 / (a + b)) for every row a of `first` and b of `second`."""
    # A term equals (a + b) / 2 - 2 / (1/a + 1/b). The second part is zero wherever a is, and neighbouring
    # points leave much the same bins empty.
    costs: Matrix = first.sum(axis=1)[:, None] / 2 + second.sum(axis=1) / 2
    with np.errstate(divide="ignore"):
        a, b = 1 / first, np.ascontiguousarray(1 / second.T)
        np.setbufsize(BUFFER)  # Leaving `errstate` restores it.
        for start in range(0, len(first), BLOCK):
            rows = slice(start, start + BLOCK)
            used = first[rows].any(axis=0)
            terms = a[rows, used].T[:, :, None] + b[used, None]
            costs[rows] -= np.divide(2, terms, out=terms).sum(axis=0)
    return np.maximum(costs, 0, out=costs)


def warp(costs: Matrix) -> tuple[Indices, Indices]:
    """The rows and columns of the cheapest path from corner to corner, moving down, right or both."""
    height, width = costs.shape
    # With s the running sum of a row's costs, total[j] = s[j] + min over k <= j of (entry[k] - s[k-1]),
    # where entry[k] is the cheaper of the two cells above: one cumulative minimum a row.
    sums = np.zeros((height, width + 1), dtype=np.int64)
    np.multiply(costs, UNIT, out=sums[:, 1:], casting="unsafe")
    np.cumsum(sums, axis=1, out=sums)
    total = np.empty((height + 1, width + 1), dtype=np.int64)
    total[0] = total[:, 0] = np.iinfo(np.int64).max
    total[0, 0] = 0
    steps = zip(total[:-1, :-1], total[:-1, 1:], total[1:, 1:], sums[:, :-1], sums[:, 1:], strict=True)
    for diagonal, above, row, before, through in steps:
        np.minimum(diagonal, above, out=row)
        row -= before
        np.fmin.accumulate(row, out=row)
        row += through
    i, j, path, at = height, width, [], total.item
    while i and j:
        path.append((i - 1) * width + j - 1)
        both, up, left = at(i - 1, j - 1), at(i - 1, j), at(i, j - 1)
        if both <= up and both <= left:
            i, j = i - 1, j - 1
        elif up <= left:
            i -= 1
        else:
            j -= 1
    return np.divmod(np.array(path[::-1], dtype=np.intp), width)


def _cheapest_of_each(points: Indices, paid: Matrix) -> Indices:
    order = np.lexsort((paid, points))
    return order[np.unique(points[order], return_index=True)[1]]
