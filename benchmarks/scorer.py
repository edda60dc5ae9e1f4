"""The scorer's speed beside its peer and the floor, its memory, and how both grow with the input."""

import io
import statistics
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

from PIL import Image

import maskboard
from benchmarks.figures import Figure, median_seconds, seconds
from benchmarks.peers import CORES, TRUE_MASKS, inflate_floor, peer_run, stand_in
from maskboard.scoring.evaluation.evaluate import evaluate
from maskboard.scoring.truth.opening import open_truth
from maskboard.scoring.truth.prepared import prepare_truth

SEQUENCE, SEQUENCE_FRAMES = "bike-packing", 69  # what the longer and larger sets are made from
GROWTH_ROUNDS_A_RUN = 3

# The process reads its own peak: what the system tells a parent includes the parent's memory at the fork.
_COMMAND_WITH_PEAK = """
import atexit, sys
from resource import RUSAGE_CHILDREN, getrusage
atexit.register(lambda: sys.stderr.write(open("/proc/self/status").read()))
atexit.register(lambda: print("Child:", getrusage(RUSAGE_CHILDREN).ru_maxrss, file=sys.stderr))
from maskboard.cli import main
main()
"""


@dataclass(frozen=True)
class Job:
    results: Path
    truth: Path
    protocol: str

    def call(self) -> None:
        maskboard.score(self.results, self.truth, protocol=self.protocol, threads=CORES)

    @property
    def arguments(self) -> list[str]:
        flags = ["--truth", str(self.truth), "--protocol", self.protocol, "--threads", str(CORES)]
        return ["score", str(self.results), *flags]

    def command(self, start: tuple[str, str] = ("-m", "maskboard")) -> str:
        """Run `maskboard score` as a process of its own, and give its standard error."""
        line = [sys.executable, "-P", *start, *self.arguments]
        return subprocess.run(line, capture_output=True, text=True, check=True).stderr

    def peak_megabytes(self) -> float:
        """The peak memory of the command's largest process."""
        status = self.command(start=("-c", _COMMAND_WITH_PEAK))
        return max(int(status.split(label)[1].split()[0]) for label in ("VmHWM:", "Child:")) * 1024 / 1e6


def measure(runs: int) -> list[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        return [*_speed(Path(folder), runs), *_memory(Path(folder), runs), *_growth(Path(folder), runs)]


def _stand_in(protocol: str) -> Job:
    data = stand_in()
    results = data.unsupervised if protocol == "unsupervised" else data.semi_supervised
    return Job(results, data.truth, protocol)


def _speed(folder: Path, runs: int) -> list[Figure]:
    semi, cache_file = _stand_in("semi-supervised"), folder / "prepared"
    with open_truth(semi.truth, semi.protocol) as truth:
        prepare_truth(truth, cache_file)

    def with_prepared_truth() -> None:
        with open_truth(semi.truth, semi.protocol) as truth:
            evaluate(semi.results, truth, prepared=cache_file, threads=CORES)

    timers: dict[str, Callable[[], float]] = {
        "peer": peer_run,
        "floor": inflate_floor,
        "semi": partial(seconds, semi.command),
        "unsupervised": partial(seconds, _stand_in("unsupervised").command),
        "prepared": partial(seconds, with_prepared_truth),
    }
    rounds = [{name: timer() for name, timer in timers.items()} for _ in range(runs)]
    took = {name: statistics.median(times[name] for times in rounds) for name in timers}
    peer = ("vos-benchmark", took["peer"])
    return [
        faster("`maskboard score`, semi-supervised, whole process", took["semi"], peer, 5),
        beside_floor("Scoring with prepared truth", took["prepared"], took["floor"]),
        _share("`maskboard score`, unsupervised, whole process", took["unsupervised"], peer, 0.6),
    ]


def _memory(folder: Path, runs: int) -> list[Figure]:
    figures = []
    for protocol in ("semi-supervised", "unsupervised"):
        for name, job, most in (
            ("480p", _stand_in(protocol), 300),
            ("480p, one sequence of 2,000 frames", _repeated(folder, protocol, 1, 2000), 300),
            ("4K", _repeated(folder, protocol, 1, 30, (3840, 2160)), 1000),
        ):
            peak = statistics.median(job.peak_megabytes() for _ in range(runs))
            work = f"Peak memory, {protocol}, {name}"
            figures.append(Figure(work, f"{peak:.0f} MB", target=f"at most {most} MB", met=peak <= most))
    return figures


def _growth(folder: Path, runs: int) -> list[Figure]:
    sets = {"base": (3, 138), "sequences": (30, 138), "frames": (3, 1380)}
    jobs = {name: _repeated(folder, "semi-supervised", *counts) for name, counts in sets.items()}

    def ten_small_runs() -> None:
        """Score the small set ten times, since once could fall within a fast or a slow spell."""
        for _ in range(10):
            jobs["base"].call()

    works = {"base": ten_small_runs, "sequences": jobs["sequences"].call, "frames": jobs["frames"].call}
    took = median_seconds(works, runs * GROWTH_ROUNDS_A_RUN)
    base = ("3 sequences of 138 frames", took["base"] / 10)
    return [_share(f"Ten times the {name}", took[name], base, 11) for name in ("sequences", "frames")]


def _repeated(
    folder: Path, protocol: str, sequences: int, frames: int, size: tuple[int, int] | None = None
) -> Job:
    """One real sequence and its results, looped, copied and scaled."""
    real, stem = _stand_in(protocol), f"{protocol}-{sequences}-{frames}"
    job = Job(folder / f"{stem}-results.zip", folder / f"{stem}-truth.zip", protocol)
    for source, prefix, dest in (
        (real.results, "", job.results),
        (real.truth, TRUE_MASKS, job.truth),
    ):
        with zipfile.ZipFile(source) as original, zipfile.ZipFile(dest, "w") as archive:
            for frame in range(frames):
                png = original.read(f"{prefix}{SEQUENCE}/{frame % SEQUENCE_FRAMES:05d}.png")
                for copy in range(sequences):
                    archive.writestr(f"clip-{copy}/{frame:05d}.png", resized(png, size) if size else png)
    return job


@cache
def resized(png: bytes, size: tuple[int, int]) -> bytes:
    file = io.BytesIO()
    Image.open(io.BytesIO(png)).resize(size, Image.Resampling.NEAREST).save(file, "PNG")
    return file.getvalue()


def faster(work: str, took: float, other: tuple[str, float], least: float) -> Figure:
    ratio = other[1] / took
    result = f"{ratio:.2f} times as fast"
    return Figure(work, f"{took:.2f} s", _beside(*other), result, f"at least {least}", ratio >= least)


def beside_floor(work: str, took: float, floor: float) -> Figure:
    beside = _beside("inflating both sides on one thread", floor)
    return Figure(work, f"{took:.2f} s", beside, f"{took / floor:.2f} times the time")


def _share(work: str, took: float, other: tuple[str, float], most: float) -> Figure:
    ratio = took / other[1]
    result = f"{ratio:.2f} times the time"
    return Figure(work, f"{took:.2f} s", _beside(*other), result, f"at most {most}", ratio <= most)


def _beside(name: str, took: float) -> str:
    return f"{name}: {took:.2f} s"
