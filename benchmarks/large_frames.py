"""`maskboard score` at 1080p and at 480p, beside the last release and the floor."""

import tempfile
import zipfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from statistics import median

from benchmarks.figures import Figure
from benchmarks.peers import CORES, TRUE_MASKS, inflate_floor, stand_in
from benchmarks.released import beside_release
from benchmarks.scorer import Job, beside_floor, faster, resized

MAX_MEGABYTES = 300
LEAST_SPEED = 0.9  # of the last release's


def measure(runs: int) -> list[Figure]:
    small = Job(stand_in().semi_supervised, stand_in().truth, "semi-supervised")
    with tempfile.TemporaryDirectory() as folder:
        results = _enlarged(small.results, "", Path(folder, "results.zip"))
        truth = _enlarged(small.truth, TRUE_MASKS, Path(folder, "truth.zip"))
        large = Job(results, truth, "semi-supervised")
        figures = [*_speed("1080p", large, runs), *_speed("480p", small, runs)]
        peak = large.peak_megabytes()
    work, target = "Peak memory of the largest process, 1080p", f"under {MAX_MEGABYTES} MB"
    return [*figures, Figure(work, f"{peak:.0f} MB", target=target, met=peak < MAX_MEGABYTES)]


def _speed(name: str, job: Job, runs: int) -> Iterator[Figure]:
    ours, theirs = beside_release(job.arguments, runs)
    floor = median(inflate_floor(job.results, job.truth) for _ in range(runs))
    work = f"`maskboard score`, {name}, whole process"
    yield faster(work, ours.seconds, ("the last release", theirs.seconds), LEAST_SPEED)
    yield beside_floor(work, ours.seconds, floor)


def _enlarged(source: Path, folder: str, dest: Path) -> Path:
    with (
        zipfile.ZipFile(source) as original,
        zipfile.ZipFile(dest, "w", zipfile.ZIP_DEFLATED) as archive,
        ThreadPoolExecutor(CORES) as pool,
    ):
        names = [name for name in original.namelist() if name.startswith(folder) and name.endswith(".png")]
        masks = pool.map(partial(resized, size=(1920, 1080)), map(original.read, names))
        for name, mask in zip(names, masks, strict=True):
            archive.writestr(name, mask)
    return dest
