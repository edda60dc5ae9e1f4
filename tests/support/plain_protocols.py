"""The later protocols as their rules are worded, one frame at a time. It shares nothing with `scoring`."""

import math
from itertools import groupby

import numpy as np
from PIL import Image

from tests.support.plain_scorer import (
    both_measures,
    boundary,
    boundary_accuracy,
    region_similarity,
    score_sequence,
)


def mean(values):
    values = [value for value in values if value is not None]
    return float(np.mean(values)) if values else None


def j_and_f(true, predicted, combined="J&F"):
    j, f = both_measures(true, predicted).mean(axis=1)
    return {combined: (j + f) / 2, "J": j, "F": f}


def statistics(name, values):
    edges = [round(1 + (len(values) - 1) * quarter / 4 + 1e-10) - 1 for quarter in range(5)]
    return {
        f"{name}-Mean": mean(values),
        f"{name}-Recall": mean([value > 0.5 for value in values]),
        f"{name}-Decay": mean(values[edges[0] : edges[1] + 1]) - mean(values[edges[3] : edges[4] + 1]),
    }


def davis_row(j, f):
    return {"J&F-Mean": (mean(j) + mean(f)) / 2, **statistics("J", j), **statistics("F", f)}


def means_of(rows):
    return {column: mean([row[column] for row in rows]) for column in rows[0]}


def f_within(true, predicted, offsets):
    def share(edge, other):
        margin = max(abs(offset) for pair in offsets for offset in pair)
        padded, (y, x) = np.pad(other, margin), edge.nonzero()
        return np.any([padded[y + margin + dy, x + margin + dx] for dy, dx in offsets], axis=0).mean()

    true_edge, predicted_edge = boundary(true), boundary(predicted)
    if not true_edge.any() or not predicted_edge.any():
        return float(true_edge.any() == predicted_edge.any())
    precision, recall = share(predicted_edge, true_edge), share(true_edge, predicted_edge)
    return 2 * precision * recall / (precision + recall) if precision + recall else 0.0


def disc(radius):
    span = range(-radius, radius + 1)
    return [(y, x) for y in span for x in span if y * y + x * x <= radius * radius]


def fractional_disc(d):
    n = math.ceil(2 * d + 1)
    cells = [(i, j) for i in range(n) for j in range(n) if (i - d) ** 2 + (j - d) ** 2 <= d**2] or [(0, 0)]
    return [(i - n // 2, j - n // 2) for i, j in cells]


def mose_v2_row(true, predicted):
    d, frames = 0.008 * math.hypot(*true.shape[1:]), []
    for t, p in zip(true, predicted, strict=True):
        a = math.ceil(0.1 * math.sqrt(t.sum()))
        plain, new = (disc(math.ceil(d)), disc(a)) if a < d else [fractional_disc(d)] * 2
        j = ((t & p).sum() + 1) / ((t | p).sum() + 1)
        frames.append((j, f_within(t, p, plain), f_within(t, p, new), t.any()))
    runs = [
        (seen, mean([(j + new) / 2 for j, _, new, _ in run])) for seen, run in groupby(frames, lambda f: f[3])
    ]
    j, f, new, _ = np.mean(frames, axis=0)
    return {
        "J&F_new": (j + new) / 2,
        "J": j,
        "F_new": new,
        "disappear_J&F_new": mean([score for seen, score in runs[1:] if not seen]),
        "reappear_J&F_new": mean([score for seen, score in runs[1:] if seen]),
        "F": f,
        "J&F": (j + f) / 2,
    }


def youtube_vos_row(true, predicted):
    height, width = true.shape[1:]
    scale = 360 / min(height, width)

    def resized(mask):
        size = int(width * scale), int(height * scale)
        return np.array(Image.fromarray(mask.astype(np.uint8)).resize(size, Image.Resampling.NEAREST)) > 0

    return {
        "J": mean(map(region_similarity, true, predicted)),
        "F": mean(map(boundary_accuracy, map(resized, true), map(resized, predicted))),
    }


def lvos_row(true, predicted):
    j, f = both_measures(true, predicted)
    return {"J-Mean": mean(j), "F-Mean": mean(f), "V-Mean": math.sqrt(round(np.var((j + f) / 2) * 1e4) / 1e4)}


def sa_v_row(true, predicted):
    while not true[0].any() and not predicted[0].any():
        true, predicted = true[1:], predicted[1:]
    return j_and_f(true, predicted)


def vost_row(true, predicted):
    j = list(map(region_similarity, true, predicted))
    return statistics("J", j) | statistics("J_last", j[math.floor(0.75 * len(j)) :])


# For each protocol: a target's row, the part of its own frames that is scored, and its name from its id.
INNER, ALL = slice(1, -1), slice(None)
BY_TARGET = {
    "mose": (j_and_f, INNER, str),
    "mose-v2": (mose_v2_row, INNER, str),
    "youtube-vos": (youtube_vos_row, slice(1, None), str),
    "lvos": (lvos_row, INNER, str),
    "sa-v": (sa_v_row, INNER, lambda k: f"{k - 1:03d}"),
    "vost": (vost_row, INNER, str),
    "mevis": (j_and_f, ALL, lambda k: str(k - 1)),
    "mevis-v2": (j_and_f, ALL, lambda k: str(k - 1)),
    "ref-youtube-vos": (lambda *pair: j_and_f(*pair, "Overall"), ALL, lambda k: str(k - 1)),
}


def score(protocol, truth, runs, own_frames):
    """The rows and the global scores. `own_frames[video, id]` lists places in a clip, where not all count.

    Every second video is unseen. On mevis-v2, each has one more expression, which has no target.
    """
    if protocol == "ref-davis":
        rows = {}
        for video, clip in truth.items():
            by_run = [score_sequence(clip, run[video], "unsupervised") for run in runs]
            for k, of_object in enumerate(zip(*by_run, strict=True), 1):
                rows[f"{video}_{k}"] = means_of([davis_row(*curves) for curves in of_object])
        return rows, means_of(list(rows.values()))
    (predicted,) = runs
    if protocol == "multi-segment":
        rows = {
            f"{video}_1": best_segment(clip[1:-1] != 0, predicted[video][1:-1])
            for video, clip in truth.items()
        }
        return rows, means_of(list(rows.values()))

    row_of, scored, name_of = BY_TARGET[protocol]
    rows, groups, left_empty = {}, {"seen": [], "unseen": []}, {True: [], False: []}
    for place, (video, clip) in enumerate(truth.items()):
        objects = int(clip[0].max())
        for k in range(1, objects + 1 + (protocol == "mevis-v2")):
            frames = own_frames.get((video, k), list(range(len(clip))))[scored]
            true, sent = clip[frames] == k, predicted[video][frames] == k
            rows[f"{video}_{name_of(k)}"] = row = row_of(true, sent)
            if k > objects:  # It has no target, and is right or wrong as a whole.
                row |= dict.fromkeys(row, float(not sent.any()))
            groups["unseen" if place % 2 else "seen"].append(row)
            left_empty[k <= objects].append(not sent.any())

    overall = means_of(list(rows.values()))
    if protocol == "youtube-vos":
        overall = {f"{m}_{group}": means_of(members)[m] for m in "JF" for group, members in groups.items()}
        overall["Overall"] = mean(overall.values())
    if protocol == "lvos":
        for m in "JFV":
            halves = {
                f"{m}-{group}-Mean": means_of(members)[f"{m}-Mean"] for group, members in groups.items()
            }
            overall |= {f"{m}-Mean": mean(halves.values()), **halves}
        overall["J&F-Mean"] = (overall["J-Mean"] + overall["F-Mean"]) / 2
    if protocol == "mevis-v2":
        overall |= {"N-acc": mean(left_empty[False]), "T-acc": 1 - mean(left_empty[True])}
        overall["Final"] = mean([overall["J&F"], overall["N-acc"], overall["T-acc"]])
    return rows, overall


def best_segment(true, predicted):
    best, best_j = np.zeros_like(true), -1
    for label in np.unique(predicted[predicted != 0]):
        if (j := mean(map(region_similarity, true, predicted == label))) > best_j:
            best, best_j = predicted == label, j
    return davis_row(*both_measures(true, best))
