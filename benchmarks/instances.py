"""`youtube-vis` at the size of its validation split and at a tenth, beside trackeval and hotcoco."""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from benchmarks.figures import Figure
from benchmarks.peers import PROJECT, data_folder
from benchmarks.scorer import Job, faster

LEAST_SPEED = 4  # of the faster peer's
MAX_MEGABYTES = 300
MAX_TIME_RATIO = 12  # for ten times the videos
MAX_MEMORY_RATIO = 1.5

_PEERS = PROJECT / ".tools" / "instance-peers"
_PACKAGES = ("trackeval==1.3.0", "hotcoco==1.3.0", "pycocotools")


def measure(runs: int) -> list[Figure]:
    python = _peer_python()
    with tempfile.TemporaryDirectory() as root:
        tenth, whole = Path(root, "0.1"), Path(root, "1")
        for folder in (tenth, whole):
            making = [python, data_folder() / "instances" / "make_large.py", folder, folder.name]
            subprocess.run(list(map(str, making)), check=True, capture_output=True)
        return compare(python, tenth, whole, runs)


def compare(python: Path, tenth: Path, whole: Path, runs: int) -> list[Figure]:
    small, large = (Job(f / "results.json", f / "instances.json", "youtube-vis") for f in (tenth, whole))
    ours, peer = (
        [sys.executable, "-P", "-m", "maskboard"],
        [python, "-P", PROJECT / "benchmarks/instance_peers.py"],
    )
    commands: dict[str, list[object]] = {
        "tenth": [*ours, *small.arguments],
        "whole": [*ours, *large.arguments, "--json"],
        "trackeval": [*peer, "trackeval", whole],
        "hotcoco": [*peer, "hotcoco", whole],
    }
    rounds = [{name: _timed(command) for name, command in commands.items()} for _ in range(runs)]
    took = {name: median(one[name][0] for one in rounds) for name in commands}
    bare = median(float(one["hotcoco"][1].split()[1]) for one in rounds)
    own, theirs = json.loads(rounds[0]["whole"][1])["global"]["AP"], float(rounds[0]["hotcoco"][1].split()[0])
    if abs(own - theirs) > 1e-9:
        raise RuntimeError(f"AP is {own}, but hotcoco gives {theirs}.")

    work, growth = "`youtube-vis`, 300 videos and 450 MB", took["whole"] / took["tenth"]
    peak, small_peak = large.peak_megabytes(), small.peak_megabytes()
    return [
        faster(work, took["whole"], ("trackeval", took["trackeval"]), LEAST_SPEED),
        faster(work, took["whole"], ("hotcoco, with the joining of frames", took["hotcoco"]), LEAST_SPEED),
        Figure(
            work,
            f"{took['whole']:.2f} s",
            f"hotcoco alone: {bare:.2f} s",
            f"{took['whole'] / bare:.2f} times the time",
        ),
        Figure(
            "Its peak memory", f"{peak:.0f} MB", target=f"under {MAX_MEGABYTES} MB", met=peak < MAX_MEGABYTES
        ),
        Figure(
            "Its time, beside a tenth of the videos",
            f"{took['whole']:.2f} s",
            f"{took['tenth']:.2f} s",
            f"{growth:.2f} times the time",
            f"at most {MAX_TIME_RATIO}",
            growth <= MAX_TIME_RATIO,
        ),
        Figure(
            "Its peak memory, beside a tenth of the videos",
            f"{peak:.0f} MB",
            f"{small_peak:.0f} MB",
            f"{peak / small_peak:.2f} times as much",
            f"at most {MAX_MEMORY_RATIO}",
            peak <= MAX_MEMORY_RATIO * small_peak,
        ),
    ]


def _timed(command: list[object]) -> tuple[float, str]:
    """The seconds that a whole process takes, and what it prints."""
    start = time.perf_counter()
    done = subprocess.run(list(map(str, command)), check=True, capture_output=True, text=True)
    return time.perf_counter() - start, done.stdout


def _peer_python() -> Path:
    python = _PEERS / "bin" / "python"
    if not (_PEERS / "bin" / "pip").exists():
        subprocess.run([sys.executable, "-m", "venv", "--clear", _PEERS], check=True)
    subprocess.run([str(python), "-m", "pip", "install", "--quiet", *_PACKAGES], check=True)
    return python
