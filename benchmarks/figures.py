"""What a benchmark reports: a figure beside its peer from the same run, and whether it meets its target."""

import statistics
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class Figure:
    work: str
    measured: str
    peer: str = ""
    result: str = ""
    target: str = ""
    met: bool | None = None  # None where the figure is only reported


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def median_seconds(works: Mapping[str, Callable[[], object]], runs: int) -> dict[str, float]:
    """Time each piece of work in turn, round after round, so that a slow spell hits them all alike."""
    rounds = [{name: seconds(work) for name, work in works.items()} for _ in range(runs)]
    return {name: statistics.median(times[name] for times in rounds) for name in works}


def markdown_table(figures: Iterable[Figure]) -> str:
    verdicts = {True: "met", False: "**missed**", None: ""}
    lines = ["| Work | Maskboard | Beside | Result | Target | |", "|---|---|---|---|---|---|"]
    lines += [
        f"| {f.work} | {f.measured} | {f.peer} | {f.result} | {f.target} | {verdicts[f.met]} |"
        for f in figures
    ]
    return "\n".join(lines)
