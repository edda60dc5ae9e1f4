"""Synthetic tracks in the files of YouTube-VIS, and a plain scorer for them that works on pixels."""

import json
from statistics import fmean

import numpy as np

from maskboard.protocols import runs_to_text
from maskboard.scoring.protocols import UPLOAD_PROTOCOLS
from tests.support.clips import write_zip

PNG_PROTOCOLS = [name for name, protocol in UPLOAD_PROTOCOLS.items() if protocol.has_pictures]
OCCLUSION = {"no_occlusion": 0, "slight_occlusion": 0.25, "severe_occlusion": 0.75}
THRESHOLDS = [0.5, 0.55, 0.6, 0.65, 0.7, 0.75, 0.8, 0.85, 0.8999999999999999, 0.95]
AREAS = {"": (0, 1e10), "s": (0, 128**2), "m": (128**2, 256**2), "l": (256**2, 1e10)}
LEVELS = {"_SO": (0, 0.25), "_MO": (0.25, 0.5), "_HO": (0.5, 1)}


def encoded(mask, as_text=True):
    if mask is None:
        return None
    runs = np.diff(np.flatnonzero(np.diff(mask.ravel(order="F"), prepend=False)), prepend=0, append=mask.size)
    return {"size": list(mask.shape), "counts": runs_to_text(runs) if as_text else runs.tolist()}


def random_tracks(seed, videos=8):
    """Videos, true tracks and predictions. Masks are small, so that IoUs and scores often tie."""
    rng = np.random.default_rng(seed)
    listed, truths, sent = [], [], []

    def redrawn(masks, share):
        return [None if rng.random() < share else m ^ (rng.random(m.shape) < share) for m in masks]

    for place, video_id in enumerate(rng.permutation(50)[:videos].tolist()):
        frames, height, width = rng.integers(1, 5, 3).tolist()
        height, width = (height + 1, width + 1) if place else (300, 260)
        names = [f"set/clip{video_id}/{5 * frame:05d}.jpg" for frame in range(frames)]
        listed.append(
            {"id": video_id, "height": height, "width": width, "length": frames, "file_names": names}
        )
        for _ in range(rng.integers(1, 3)):
            masks = list(rng.random((frames, height, width)) < rng.choice([0.3, 0.9]))
            about = {"video_id": video_id, "category_id": int(rng.integers(1, 4))}
            for _ in range(rng.integers(0 if place else 1, 4)):
                area = int(rng.choice([9, 128**2, 20_000, 256**2, 70_000]))
                truths.append(about | {
                    "id": len(truths), "iscrowd": int(rng.random() < 0.15), "masks": redrawn(masks, 0.05),
                    "areas": [area, *rng.choice([None, 0, area], frames - 1)],
                    "occlusion": ["no_occlusion", *rng.choice([None, *OCCLUSION], frames - 1)],
                })  # fmt: skip
            for _ in range(110 if place == 1 else rng.integers(1, 5)):
                share, score = rng.choice([0, 0.05, 0.2]), int(rng.integers(5)) / 4
                sent.append(about | {"score": score, "masks": redrawn(masks, share)})
    return listed, truths, [sent[place] for place in rng.permutation(len(sent))]


def as_json(tracks, as_text=True):
    return [
        {key: value for key, value in track.items() if key != "masks"}
        | {"segmentations": [encoded(mask, as_text) for mask in track["masks"]]}
        for track in tracks
    ]


def truth_document(videos, truths):
    categories = [{"id": k, "name": name} for k, name in enumerate(["ape", "<b>bee</b>", "cat", "dog"], 1)]
    return {"annotations": as_json(truths, as_text=False), "videos": videos, "categories": categories}


def write_truth(path, document, long=None):
    """One file, or with the ids of the `long` videos the three of 2022."""
    files = {"valid/instances.json": document}
    if long is not None:
        files = {"gt.json": document}
        for name, is_long in (("gt_short.json", False), ("gt_long.json", True)):
            files[name] = document | {
                key: [one for one in document[key] if (one[field] in long) == is_long]
                for key, field in (("videos", "id"), ("annotations", "video_id"))
            }
    return write_zip(path, {name: json.dumps(content) for name, content in files.items()})


def example(protocol, folder, in_parts=False):
    """A case for tests/test_every_json_protocol.py."""
    videos, truths, sent = random_tracks(3)
    long = [video["id"] for video in videos[:4]] if in_parts else None
    good = as_json([truth | {"score": 2} for truth in truths[::2]] + sent)
    ids = {video["file_names"][0].rpartition("/")[0]: video["id"] for video in videos}
    return {
        "protocol": protocol,
        "truth": write_truth(folder / "truth.zip", truth_document(videos, truths), long),
        "moved": write_truth(folder / "moved.zip", truth_document(videos, truths[1::2]), long),
        "good": good,
        "poor": as_json(sent[:20]),
        "of_video": lambda name: [track for track in good if track["video_id"] == ids[name]],
        "invalid": [good[0] | {"score": float("nan")}],
        "refusal": f"Track [0] of video set/clip{good[0]['video_id']}",
        "explains": ("AP by category", "AP by size", "Precision against recall"),
    }


def plain_iou(true, sent):
    pairs = [[np.False_ if mask is None else mask for mask in two] for two in zip(true, sent, strict=True)]
    union = sum((a | b).sum() for a, b in pairs)
    return sum((a & b).sum() for a, b in pairs) / union if union else 0


def _inside(suffix, track):
    if suffix in AREAS:
        areas = track.get("areas") or [mask.sum() for mask in track["masks"] if mask is not None]
        return AREAS[suffix][0] <= fmean([area for area in areas if area] or [0]) <= AREAS[suffix][1]
    if "occlusion" not in track:
        return True
    levels = sorted((OCCLUSION[word] for word in track["occlusion"] if word), reverse=True)
    return LEVELS[suffix][0] <= fmean(levels[: (len(levels) + 1) // 2]) <= LEVELS[suffix][1]


def _outcomes(truths, sent, ious, suffix, threshold):
    """For each prediction True, False, or None where it is dropped."""
    counted = [not truth["iscrowd"] and _inside(suffix, truth) for truth in truths]
    free = list(range(len(truths)))
    for prediction, row in zip(sent, ious, strict=True):
        near = [k for k in free if row[k] >= threshold]
        if not near:
            yield False if _inside(suffix, prediction) else None
            continue
        best = max(reversed([k for k in near if counted[k]] or near), key=row.__getitem__)
        if not truths[best]["iscrowd"]:
            free.remove(best)
        yield counted[best] or None


def plain_figures(truths, sent, iou=plain_iou):
    """The columns of OVIS, which include those of YouTube-VIS."""
    cells, found = {}, {}
    for video, category in sorted({(t["video_id"], t["category_id"]) for t in truths + sent}):
        true, own = (
            [t for t in side if (t["video_id"], t["category_id"]) == (video, category)]
            for side in (truths, sent)
        )
        own = sorted(own, key=lambda track: -track["score"])[:100]
        ious = [[iou(t["masks"], p["masks"]) for t in true] for p in own]
        cells.setdefault(category, []).append((true, own, ious))
    for suffix, limit in [*((suffix, 100) for suffix in AREAS | LEVELS), ("", 1), ("", 10)]:
        for videos in cells.values():
            n = sum(not t["iscrowd"] and _inside(suffix, t) for true, _, _ in videos for t in true)
            for threshold in THRESHOLDS if n else ():
                joined = []
                for true, own, ious in videos:
                    outcomes = _outcomes(true, own, ious, suffix, threshold)
                    joined += list(zip([p["score"] for p in own], outcomes, strict=True))[:limit]
                hits = np.cumsum([hit for _, hit in sorted(joined, key=lambda j: -j[0]) if hit is not None])
                recalls, precisions = hits / n, hits / (np.arange(1, len(hits) + 1) + 2**-52)
                found.setdefault(f"AR{suffix or limit}", []).append(recalls.max(initial=0))
                ap = fmean(precisions[recalls >= k * 0.01].max(initial=0) for k in range(101))
                names = [suffix] + ([] if suffix else [round(100 * threshold)])
                for name in names if limit == 100 else ():
                    found.setdefault(f"AP{name}", []).append(ap)
    return {name: fmean(values) for name, values in found.items()}
