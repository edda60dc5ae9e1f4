"""Lines along the middle of a region, as a person would scribble over it."""

import math

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage, sparse
from scipy.sparse import csgraph
from skimage.morphology import skeletonize

from maskboard.scoring.interactive.scribbles import Pixels, line_through

Region = NDArray[np.bool_]

RADIUS_SHARE = 0.1  # of the square root of the region's area
MAX_RADIUS = 16
SHRINK = 0.9
MIN_PIXELS = 4
# A mask of noise would otherwise get thousands of strokes, or one that winds through the whole frame.
MAX_STROKES = 16
MAX_POINTS = 1000


def centre_lines(region: Region) -> list[Pixels]:
    """One line for each thick part of the region, the largest part first."""
    rows, columns = np.flatnonzero(region.any(axis=1)), np.flatnonzero(region.any(axis=0))
    if not rows.size:
        return []
    region = region[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
    # Where the thick parts are mere dots, the thin ones are still worth a stroke.
    lines = _lines(*_thick_parts(region)) or _lines(region, 0)
    return [line + np.array([rows[0], columns[0]]) for line in lines]


def _lines(region: Region, radius: float) -> list[Pixels]:
    # Thinning time grows with the cube of the size. Parts this thick keep their shape on a coarser grid.
    stride = max(1, int(radius / 4))
    parts, _ = ndimage.label(region[::stride, ::stride], structure=np.ones((3, 3)))
    boxes = ndimage.find_objects(parts)
    lines = []
    for index in np.argsort(-np.bincount(parts[parts > 0])[1:], kind="stable")[:MAX_STROKES]:
        box = boxes[index]
        path = _centre_line(parts[box] == index + 1)[:MAX_POINTS] + np.array([box[0].start, box[1].start])
        lines.append(_smooth(line_through(path * stride), region, 2 * stride + 1)[:MAX_POINTS])
    return [line for line in lines if len(line) >= MIN_PIXELS]


def _thick_parts(region: Region) -> tuple[Region, float]:
    """The region opened with a disk, which is shrunk until something is left, and that disk's radius."""
    radius = min(RADIUS_SHARE * math.sqrt(np.count_nonzero(region)), MAX_RADIUS)
    while radius >= 1:
        centres = ~dilate(~region, radius, outside=True)
        if centres.any():
            return dilate(centres, radius, outside=False), radius
        radius *= SHRINK
    return region, 0


def dilate(region: Region, radius: float, *, outside: bool) -> Region:
    """By the disk's rows, from its tips inward: a few whole-array ORs for each, whatever the shape."""
    reach, (height, width) = int(radius), region.shape
    padded = np.pad(region, reach, constant_values=outside)
    widened, half_width = padded[:, reach : reach + width].copy(), 0
    dilated = np.zeros_like(region)
    for dy in range(reach, -1, -1):
        while (half_width + 1) ** 2 + dy**2 <= radius**2:
            half_width += 1
            for left in (reach - half_width, reach + half_width):
                widened |= padded[:, left : left + width]
        for top in (reach - dy, reach + dy):
            dilated |= widened[top : top + height]
    return dilated


def _centre_line(part: Region) -> Pixels:
    line = _longest_path(skeletonize(part))
    if len(line) >= MIN_PIXELS:
        return line
    # A round part thins to a dot. Cross it through that dot instead, for half of the way.
    row, column = line[len(line) // 2]
    across = _half_run(part[row], column), _half_run(part[:, column], row)
    if len(across[0]) >= len(across[1]):
        return np.column_stack([np.full_like(across[0], row), across[0]])
    return np.column_stack([across[1], np.full_like(across[1], column)])


def _half_run(values: Region, inside: int) -> Pixels:
    """The middle half of the run of true values that holds the index `inside`."""
    runs, _ = ndimage.label(values)
    run = np.flatnonzero(runs == runs[inside])
    return run[len(run) // 4 : len(run) - len(run) // 4]


def _longest_path(skeleton: Region) -> Pixels:
    """From end to end of a spanning tree, so that a ring is followed all the way round."""
    pixels = np.argwhere(skeleton)
    numbers = np.full(np.add(skeleton.shape, 2), -1)
    numbers[1:-1, 1:-1][skeleton] = np.arange(len(pixels))
    steps = np.array([(0, 1), (1, 0), (1, 1), (1, -1)])
    neighbours = numbers[pixels[:, :1] + 1 + steps[:, 0], pixels[:, 1:] + 1 + steps[:, 1]]
    source, step = np.nonzero(neighbours >= 0)
    edges = (np.hypot(*steps.T)[step], (source, neighbours[source, step]))
    tree = csgraph.minimum_spanning_tree(sparse.csr_array(edges, shape=(len(pixels), len(pixels))))
    start = csgraph.breadth_first_order(tree, 0, directed=False, return_predecessors=False)[-1]
    order, previous = csgraph.breadth_first_order(tree, start, directed=False)
    path = [order[-1]]
    while path[-1] != start:
        path.append(previous[path[-1]])
    return pixels[path]


def _smooth(line: Pixels, region: Region, window: int) -> Pixels:
    """Without the grid's corners, except where cutting one would leave the region."""
    smooth = np.rint(ndimage.uniform_filter1d(line.astype(float), window, axis=0, mode="nearest"))
    inside = region[tuple(smooth.astype(np.intp).T)]
    return line_through(np.where(inside[:, None], smooth, line))
