"""A validation loop's `Scorer`, beside scoring the same masks from their files."""

import io
import zipfile
from collections import defaultdict
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np
from numpy.typing import DTypeLike
from PIL import Image

import maskboard
from benchmarks.figures import Figure, seconds
from benchmarks.peers import CORES, stand_in
from benchmarks.scorer import Job, faster
from maskboard.scoring.masks.bits import Ids


def measure(runs: int) -> list[Figure]:
    job = Job(stand_in().semi_supervised, stand_in().truth, "semi-supervised")
    prepare = partial(maskboard.Scorer, job.truth, protocol=job.protocol, threads=CORES)
    scorer, clips = prepare(), _decoded(job.results)
    expected = maskboard.score(job.results, job.truth, protocol=job.protocol)

    def loop(dtype: DTypeLike) -> float:
        """Time one validation loop, without the making of arrays, which is the model's work."""
        scorer.reset()
        took = sum(seconds(partial(scorer.add, name, clips[name].astype(dtype))) for name in scorer.sequences)
        took += seconds(scorer.result)
        if scorer.result().objects != expected.objects:
            raise RuntimeError("The masks in memory scored otherwise than their files")
        return took

    rounds = [(loop(np.uint8), loop(np.int64), seconds(job.call), seconds(prepare)) for _ in range(runs)]
    as_bytes, as_int64, from_files, preparing = map(median, zip(*rounds, strict=True))
    peer = ("`maskboard.score` on their files", from_files)
    return [
        faster("`Scorer.add` of each sequence, then `result`, uint8", as_bytes, peer, 1),
        faster("The same with int64, as an argmax gives", as_int64, peer, 1),
        Figure("Preparing the truth, once", f"{preparing:.2f} s"),
    ]


def _decoded(results: Path) -> dict[str, Ids]:
    frames = defaultdict[str, list[Ids]](list)
    with zipfile.ZipFile(results) as archive:
        for name in sorted(name for name in archive.namelist() if name.endswith(".png")):
            frames[Path(name).parent.name].append(np.asarray(Image.open(io.BytesIO(archive.read(name)))))
    return {name: np.stack(frames.pop(name)) for name in list(frames)}
