"""Scores YouTube-VIS with a peer, in the peers' own environment. It prints AP, and the peer's bare seconds.

python instance_peers.py trackeval|hotcoco FOLDER
"""

import contextlib
import importlib
import json
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np


def with_trackeval(folder: Path) -> tuple[float, float]:
    start, trackeval = time.perf_counter(), importlib.import_module("trackeval")
    with tempfile.TemporaryDirectory() as root:
        for name, place in (
            ("instances", "gt/youtube_vis_val"),
            ("results", "runs/youtube_vis_val/run/data"),
        ):
            Path(root, place).mkdir(parents=True)
            Path(root, place, f"{name}.json").symlink_to(folder / f"{name}.json")
        paths = {"GT_FOLDER": f"{root}/gt/", "TRACKERS_FOLDER": f"{root}/runs/", "SPLIT_TO_EVAL": "val"}
        areas = [[0, 128**2], [128**2, 256**2], [256**2, 1e10]]
        metric = trackeval.metrics.TrackMAP(
            {"IOU_TYPE": "mask", "USE_TIME_RANGES": False, "AREA_RANGES": areas}
        )
        quiet = ("PRINT_RESULTS", "TIME_PROGRESS", "OUTPUT_SUMMARY", "OUTPUT_DETAILED", "PLOT_CURVES")
        evaluator = trackeval.Evaluator(dict.fromkeys(quiet, False) | {"LOG_ON_ERROR": None})
        found, _ = evaluator.evaluate([trackeval.datasets.YouTubeVIS(paths)], [metric])
    overall = found["YouTubeVIS"]["run"]["COMBINED_SEQ"]["cls_comb_cls_av"]["TrackMAP"]
    return float(np.mean(overall["AP_all"])), time.perf_counter() - start


def with_hotcoco(folder: Path) -> tuple[float, float]:
    """It scores images, so each track's frames are first joined side by side."""
    hotcoco = importlib.import_module("hotcoco")
    truth, results = (json.loads((folder / name).read_bytes()) for name in ("instances.json", "results.json"))
    videos = {video["id"]: video for video in truth["videos"]}

    def as_image(track: dict[str, Any]) -> dict[str, Any]:
        video = videos[track["video_id"]]
        runs = _joined(track.pop("segmentations"), video["height"] * video["width"])
        size = [video["height"], video["width"] * video["length"]]
        mask = hotcoco.mask.frPyObjects({"size": size, "counts": runs.tolist()}, *size)
        segmentation = {"size": size, "counts": mask["counts"].decode()}
        kept = {key: track[key] for key in ("id", "category_id", "score", "iscrowd") if key in track}
        return kept | {"image_id": video["id"], "segmentation": segmentation, "area": int(runs[1::2].sum())}

    images = [{"id": k, "height": v["height"], "width": v["width"] * v["length"]} for k, v in videos.items()]
    joined = {"images": images, "categories": truth["categories"]}
    with tempfile.TemporaryDirectory() as root:
        true_file, sent_file = Path(root, "truth.json"), Path(root, "results.json")
        true_file.write_text(json.dumps(joined | {"annotations": list(map(as_image, truth["annotations"]))}))
        sent_file.write_text(json.dumps(list(map(as_image, results))))
        start = time.perf_counter()
        true = hotcoco.COCO(str(true_file))
        evaluation = hotcoco.COCOeval(true, true.loadRes(str(sent_file)), "segm")
        evaluation.evaluate()
        evaluation.accumulate()
        evaluation.summarize()
        return float(evaluation.stats[0]), time.perf_counter() - start


def _joined(masks: list[Any], pixels: int) -> Any:
    """The runs of the frames side by side. A run of no pixels keeps object and background in step."""
    frames = [np.asarray(_runs(mask["counts"]) if mask else [pixels]) for mask in masks]
    return np.concatenate([part for runs in frames for part in (runs, np.zeros(len(runs) % 2, int))])


def _runs(counts: str | list[int]) -> Any:
    if isinstance(counts, list):
        return counts
    digits = np.frombuffer(counts.encode(), np.uint8).astype(np.int64) - 48
    lasts = np.flatnonzero(digits < 32)
    firsts = np.concatenate([[0], lasts[:-1] + 1])
    digits[lasts] -= 2 * (digits[lasts] & 16)
    digits[digits >= 32] -= 32
    runs = np.add.reduceat(digits << 5 * (np.arange(len(digits)) - firsts.repeat(lasts - firsts + 1)), firsts)
    runs[1::2], runs[2::2] = runs[1::2].cumsum(), runs[2::2].cumsum()
    return runs


if __name__ == "__main__":
    with contextlib.redirect_stdout(sys.stderr):
        figures = {"trackeval": with_trackeval, "hotcoco": with_hotcoco}[sys.argv[1]](Path(sys.argv[2]))
    print(*figures)
