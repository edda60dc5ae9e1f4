"""Each protocol at a tenth of its real size, beside semi-supervised on the same masks."""

import io
import tempfile
import zipfile
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

import maskboard
from benchmarks.figures import Figure, median_seconds
from benchmarks.peers import CORES, stand_in
from benchmarks.scorer import SEQUENCE, SEQUENCE_FRAMES, Job
from maskboard.scoring.masks.bits import Ids
from maskboard.scoring.masks.palette import encode_png
from maskboard.scoring.protocols import PROTOCOLS
from maskboard.scoring.protocols.common.examples import Clips, example_results, example_truth

MAX_TIME_RATIO = 2
MAX_MEMORY_RATIO = 1.25


@dataclass(frozen=True)
class Split:
    """A validation split. Where its authors publish no count or size, these are estimates."""

    targets: int
    frames: int
    width: int
    height: int


SPLITS = {
    "mose": Split(570, 70, 1920, 1080),
    "mose-v2": Split(575, 150, 1920, 1080),
    "youtube-vos": Split(1063, 27, 1280, 720),
    "lvos": Split(240, 410, 1280, 720),
    "sa-v": Split(293, 85, 1920, 1080),
    "vost": Split(80, 105, 1920, 1080),
    "mevis": Split(2236, 65, 1280, 720),
    "mevis-v2": Split(2236, 65, 1280, 720),
    "ref-youtube-vos": Split(834, 27, 1280, 720),
    "ref-davis": Split(61, 67, 854, 480),
    "multi-segment": Split(20, 69, 854, 480),
}


def measure(runs: int) -> list[Figure]:
    figures = []
    for name, split in SPLITS.items():
        with tempfile.TemporaryDirectory() as folder:
            figures += _measure(Path(folder), name, split, runs)
    return figures


def _measure(folder: Path, protocol: str, split: Split, runs: int) -> list[Figure]:
    data, encode = stand_in(), remembering_encoder()
    true, predicted = (
        looped_clip(data.truth, "DAVIS/Annotations/480p/", split),
        looped_clip(data.semi_supervised, "", split),
    )
    if PROTOCOLS[protocol].true_pixels.binary and not PROTOCOLS[protocol].per_target:
        true, predicted = (np.minimum(clip, 1) for clip in (true, predicted))
    videos = [f"clip-{place}" for place in range(max(round(split.targets / 10 / true[0].max()), 2))]

    def job(of: str, frames: int) -> Job:
        truth: Clips = dict.fromkeys(videos, true[:frames])
        sent = example_results(PROTOCOLS[of], truth, dict.fromkeys(videos, predicted[:frames]), encode)
        truth_zip = zipped(folder / f"{of}-{frames}-truth.zip", example_truth(PROTOCOLS[of], truth, encode))
        return Job(zipped(folder / f"{of}-{frames}.zip", sent), truth_zip, of)

    own, peer = job(protocol, split.frames), job("semi-supervised", split.frames)
    took = median_seconds({"own": own.call, "peer": peer.call}, runs)
    pairs = _frames_and_targets(own)
    each, peer_each = 1000 * took["own"] / pairs, 1000 * took["peer"] / _frames_and_targets(peer)
    peak, half = own.peak_megabytes(), job(protocol, split.frames // 2).peak_megabytes()
    return [
        Figure(
            f"`{protocol}`, each of {pairs:,} masks at {split.height}p",
            f"{each:.2f} ms",
            f"semi-supervised: {peer_each:.2f} ms",
            f"{each / peer_each:.2f} times the time",
            f"at most {MAX_TIME_RATIO}",
            each <= MAX_TIME_RATIO * peer_each,
        ),
        Figure(
            f"`{protocol}`, peak memory",
            f"{peak:.0f} MB",
            f"half the frames: {half:.0f} MB",
            f"{peak / half:.2f} times as much",
            f"at most {MAX_MEMORY_RATIO}",
            peak <= MAX_MEMORY_RATIO * half,
        ),
    ]


def looped_clip(source: Path, prefix: str, split: Split) -> Ids:
    """One real sequence, scaled and looped."""
    with zipfile.ZipFile(source) as archive:
        files = (archive.read(f"{prefix}{SEQUENCE}/{frame:05d}.png") for frame in range(SEQUENCE_FRAMES))
        size = split.width, split.height
        masks = np.array(
            [Image.open(io.BytesIO(file)).resize(size, Image.Resampling.NEAREST) for file in files]
        )
    return masks[np.arange(split.frames) % SEQUENCE_FRAMES]


def remembering_encoder() -> Callable[[Ids], bytes]:
    """A PNG encoder that remembers, since every video has the same masks and encoding is slow."""
    files: dict[bytes, bytes] = {}

    def encode(mask: Ids) -> bytes:
        key = mask[::5, ::5].tobytes()
        if key not in files:
            files[key] = encode_png(mask)
        return files[key]

    return encode


def zipped(path: Path, files: Iterable[tuple[str, bytes]]) -> Path:
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in files:
            archive.writestr(name, content)
    return path


def _frames_and_targets(job: Job) -> int:
    result = maskboard.score(job.results, job.truth, protocol=job.protocol, threads=CORES)
    return sum(len(row.frames) * max(len(row.runs), 1) for row in result.objects)
