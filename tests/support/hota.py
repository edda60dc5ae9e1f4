"""Synthetic tracks in the files of SA-Co and BURST, and plain scorers for them that work on pixels."""

import json
from collections import Counter
from math import sqrt
from statistics import fmean

import numpy as np
from scipy.optimize import linear_sum_assignment

from maskboard.scoring.protocols.burst import COMMON, DISTRACTORS, MERGED
from tests.support import instances
from tests.support.clips import write_zip
from tests.support.instances import THRESHOLDS, as_json, encoded

EPS = 2**-52
CLASSES = [4, 347, 77, 943, 153, 20, 504, 967]  # two common, two uncommon, one merged, and three distractors


def assigned(rows):
    return zip(*linear_sum_assignment(-np.array(rows)), strict=True) if rows and rows[0] else ()


def plain_hota(clips):
    """HOTA, DetA and AssA. A clip lists frames, each as its true ids, its predicted ids and their IoUs."""
    masks, matches, association = 0, [0] * 19, [0] * 19
    for frames in clips:
        g, p = (Counter(track for frame in frames for track in frame[side]) for side in (0, 1))
        masks, together, found = masks + g.total() + p.total(), Counter(), []
        for true, sent, ious in frames:
            for i, j in np.ndindex(len(true), len(sent)):
                if (rivals := sum(row[j] for row in ious) + sum(ious[i]) - ious[i][j]) > EPS:
                    together[true[i], sent[j]] += ious[i][j] / rivals
        for true, sent, ious in frames:
            gains = [
                [together[t, s] / (g[t] + p[s] - together[t, s]) * ious[i][j] for j, s in enumerate(sent)]
                for i, t in enumerate(true)
            ]
            found += [(true[i], sent[j], ious[i][j]) for i, j in assigned(gains)]
        for k in range(19):
            couples = Counter((t, s) for t, s, iou in found if iou >= 0.05 + k * 0.05 - EPS)
            matches[k] += couples.total()
            association[k] += sum(m * m / (g[t] + p[s] - m) for (t, s), m in couples.items())
    detection = [m / max(1, masks - m) for m in matches]
    agreement = [a / max(1, m) for a, m in zip(association, matches, strict=True)]
    return fmean(map(sqrt, np.multiply(detection, agreement))), fmean(detection), fmean(agreement)


def random_phrases(seed):
    """Videos, true tracks and predictions. Each video is asked about phrases 1 to 4."""
    videos, truths, sent = instances.random_tracks(seed)
    for track in (*truths[::5], *sent[::7]):
        track["masks"] = [None if mask is None else mask & False for mask in track["masks"]]
    sent += [track | {"category_id": 4} for track in sent[:3]]
    return [video | {"video_name": f"set/clip{video['id']}"} for video in videos], truths, sent


def write_phrases(path, videos, truths):
    counts = Counter((track["video_id"], track["category_id"]) for track in truths)
    pairs = [
        {
            "video_id": v["id"],
            "category_id": k,
            "noun_phrase": f"thing {k}",
            "num_masklets": counts[v["id"], k],
        }
        for v in videos
        for k in range(1, 5)
    ]
    pairs.sort(key=lambda pair: pair["num_masklets"])  # Even their order is a secret.
    document = instances.truth_document(videos, truths) | {"video_np_pairs": pairs}
    return write_zip(path, {"saco_veval_sav_val.json": json.dumps(document)})


def _phrase_iou(true, sent):
    has_pixels = any(mask is not None and mask.any() for mask in (*true, *sent))
    return instances.plain_iou(true, sent) if has_pixels else 1


def plain_phrase_figures(videos, truths, sent):
    kinds, detections, overlaps, clips = Counter(), 0, [], []
    for video, category in ((video, k) for video in videos for k in range(1, 5)):
        true, own = (
            [t for t in side if (t["video_id"], t["category_id"]) == (video["id"], category)]
            for side in (truths, sent)
        )
        single, kept = [t for t in true if not t["iscrowd"]], [p for p in own if p["score"] >= 0.5]
        kinds[bool(single), bool(kept)] += 1
        detections += len(kept) if single else 0
        ious = [[_phrase_iou(t["masks"], p["masks"]) for t in single] for p in kept]
        overlaps += [ious[i][j] for i, j in assigned(ious)]
        clips.append([])
        for frame in range(video["length"]):
            rows = {k: m for k, t in enumerate(true) if (m := t["masks"][frame]) is not None}
            columns = {k: m for k, p in enumerate(own) if p["score"] > 0.5 and np.any(m := p["masks"][frame])}
            ious = [[instances.plain_iou([t], [p]) for p in columns.values()] for t in rows.values()]
            clips[-1].append((list(rows), list(columns), ious))
    a, b, c, d = kinds[True, True], kinds[False, True], kinds[True, False], kinds[False, False]
    correlation, f1 = (a * d - b * c) / (sqrt((a + b) * (a + c) * (d + b) * (d + c)) + 1e-6), []
    for threshold in THRESHOLDS:
        hits = sum(iou >= threshold for iou in overlaps)
        precision, recall = hits / (detections + 1e-4), hits / (sum(not t["iscrowd"] for t in truths) + 1e-4)
        f1.append(2 * precision * recall / (precision + recall + 1e-4))
    figures = {"cgF1": fmean(f1) * correlation, "IL_MCC": correlation, "pmF1": fmean(f1)}
    figures |= zip(("pHOTA", "DetA", "AssA"), plain_hota(clips), strict=True)
    return figures | {"mAP": instances.plain_figures(truths, sent, _phrase_iou)["AP"]}


def phrases_example(folder):
    """A case for tests/test_every_json_protocol.py."""
    videos, truths, sent = random_phrases(3)
    good = as_json([truth | {"score": 2} for truth in truths[1:]] + sent[:30])
    ids = {video["video_name"]: video["id"] for video in videos}
    return {
        "protocol": "sa-co",
        "truth": write_phrases(folder / "truth.zip", videos, truths),
        "moved": write_phrases(folder / "moved.zip", videos, truths[1::3]),
        "good": good,
        "poor": as_json(sent[:20]),
        "of_video": lambda name: [track for track in good if track["video_id"] == ids[name]],
        "invalid": [good[0] | {"category_id": 5}],
        "refusal": f"Track [0] of video set/clip{good[0]['video_id']}",
        "explains": (
            "Phrases answered rightly",
            "DetRe",
            "HOTA by IoU threshold",
            "Precision against recall",
        ),
    }


def random_sequences(seed):
    """True and predicted sequences, whose masks are still arrays under `rle`."""
    rng, truths, sent = np.random.default_rng(seed), [], []

    def blob(box):
        left, top, width, height = np.maximum(box + rng.integers(-1, 2, 4) * (rng.random() < 0.6), 0)
        mask = np.zeros((14, 17), bool)
        mask[top : top + height, left : left + width] = True
        return {"rle": mask & (rng.random(mask.shape) < rng.choice([0, 0.5, 1], p=[0.05, 0.45, 0.5]))}

    for place in range(8):
        paths = [f"frame{k}.jpg" for k in range(rng.integers(2, 6))]
        boxes = {str(k): rng.integers([0, 0, 3, 3], [9, 3, 9, 16]) for k in range(1, 7)}
        classes = {key: int(rng.choice(CLASSES[: 8 if place % 2 else 3])) for key in boxes}
        about = {"dataset": f"set{place % 2}", "seq_name": f"clip{place // 2}", "height": 14, "width": 17}
        truths.append(about | {
            "annotated_image_paths": paths, "track_category_ids": classes,
            "neg_category_ids": rng.choice(CLASSES, 3).tolist(),
            "not_exhaustive_category_ids": rng.choice(CLASSES, 3).tolist(),
            "segmentations": [{k: blob(boxes[k]) for k in boxes if rng.random() < 0.5} for _ in paths],
        })  # fmt: skip
        own = classes | {str(k): int(rng.choice(CLASSES)) for k in range(6, 10 if place else 400)}
        paths, frames = ["between.jpg", *paths[:0:-1]], []
        for _ in paths:
            keys = [key for key in rng.permutation(list(own)).tolist() if rng.random() < 0.85]
            frames.append({key: blob(boxes.get(key, boxes["1"])) for key in keys})
            for mask in frames[-1].values():
                mask |= rng.choice([{}, {"score": 0.5}, {"score": 0.2}, {"score": 2}, {"category_id": 153}])
        sent.append(
            about | {"annotated_image_paths": paths, "track_category_ids": own, "segmentations": frames}
        )
    return truths, sent[:-1]


def sequences_json(sequences):
    return json.loads(json.dumps({"sequences": sequences}, default=lambda mask: encoded(mask)["counts"]))


def write_sequences(path, truths):
    document = sequences_json(truths) | {"categories": [{"id": k, "name": f"<i>kind {k}"} for k in CLASSES]}
    return write_zip(path, {"val/all_classes.json": json.dumps(document)})


def _filled_box(mask):
    box, (rows, columns) = np.zeros_like(mask), mask.nonzero()
    if mask.any():
        box[rows.min() : rows.max() + 1, columns.min() : columns.max() + 1] = True
    return box


def _plain_clip(truth, sent, category, exemplar):
    given = {key for frame in truth["segmentations"] for key in frame}
    classes = {k: c for k, c in truth["track_category_ids"].items() if c not in DISTRACTORS and k in given}
    by_path = dict(zip(sent["annotated_image_paths"], sent["segmentations"], strict=True)) if sent else {}

    def class_of(key, mask):
        return classes[key] if exemplar else mask.get("category_id", sent["track_category_ids"][key])

    for path, frame in zip(truth["annotated_image_paths"], truth["segmentations"], strict=True):
        if not frame.keys() & classes.keys():
            continue
        own = [(k, mask) for k, mask in by_path.get(path, {}).items() if k in classes or not exemplar]
        if len(own) > 300:
            own = sorted(own, key=lambda one: -one[1].get("score", 1))[:300]
        true = [k for k in frame if k in classes and MERGED.get(classes[k], classes[k]) == category]
        own = [one for one in own if MERGED.get(class_of(*one), class_of(*one)) == category]
        ious = [
            [instances.plain_iou([_filled_box(frame[k]["rle"])], [_filled_box(m["rle"])]) for _, m in own]
            for k in true
        ]
        kept = range(len(own))
        if not exemplar and not true and category not in truth["neg_category_ids"]:
            kept = []
        elif not exemplar and category in truth["not_exhaustive_category_ids"]:
            close = [[iou if iou >= 0.5 - EPS else 0 for iou in row] for row in ious]
            kept = sorted(j for i, j in assigned(close) if close[i][j] > 0)
        yield true, [own[j][0] for j in kept], [[row[j] for j in kept] for row in ious]


def plain_burst_figures(truths, sent, exemplar):
    by_name, by_class = {(one["dataset"], one["seq_name"]): one for one in sent}, {}
    for category in set(CLASSES) - DISTRACTORS:
        clips = [
            list(_plain_clip(t, by_name.get((t["dataset"], t["seq_name"])), category, exemplar))
            for t in truths
        ]
        if any(frame[0] for clip in clips for frame in clip):
            by_class[category] = plain_hota(clips)
    groups = {
        "all": by_class.keys(),
        "common": by_class.keys() & COMMON,
        "uncommon": by_class.keys() - COMMON,
    }
    return {
        f"{part}_{group}": fmean(by_class[key][place] for key in keys)
        for place, part in enumerate(("HOTA", "DetA", "AssA"))
        for group, keys in groups.items()
    }


def sequences_example(protocol, folder):
    """A case for tests/test_every_json_protocol.py."""
    truths, sent = random_sequences(3)
    good = sequences_json(truths[:3] + sent[3:])["sequences"]
    moved = [
        truth | {"segmentations": truth["segmentations"][::-1], "neg_category_ids": []} for truth in truths
    ]
    return {
        "protocol": protocol,
        "truth": write_sequences(folder / "truth.zip", truths),
        "moved": write_sequences(
            folder / "moved.zip",
            [moved[0] | {"segmentations": [{}] * len(moved[0]["segmentations"])}, *moved[1:]],
        ),
        "good": {"sequences": good},
        "poor": sequences_json(sent[1:3]),
        "of_video": lambda name: {
            "sequences": [s for s in good if name == "{dataset}/{seq_name}".format(**s)]
        },
        "invalid": {"sequences": [good[0] | {"segmentations": []}]},
        "refusal": "Video set0/clip0: In results.json, sequences[0].segmentations must have",
        "explains": ("parts, on bounding boxes", "HOTA by class", "HOTA by IoU threshold"),
    }
