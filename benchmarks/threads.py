"""Two threads against one, and the profile that explains the ratio."""

import resource
import time
from concurrent.futures import ProcessPoolExecutor
from statistics import median
from typing import NamedTuple

from benchmarks.figures import Figure
from benchmarks.peers import stand_in
from maskboard.scoring.evaluation.evaluate import evaluate
from maskboard.scoring.truth.opening import open_truth

ROUNDS_A_RUN = 3


class Timing(NamedTuple):
    wall: float
    cpu: float
    serial: float  # the calling thread's own work: listing the zips, first frames, notes and totals
    sleeps: float  # how often a thread had to wait, nearly always for the interpreter lock


def measure(runs: int) -> list[Figure]:
    with ProcessPoolExecutor(2) as pool:
        list(pool.map(_score, [1, 1]))  # imports
        _score(2)
        rounds = [(_score(1), _score(2), max(pool.map(_score, [1, 1]))) for _ in range(runs * ROUNDS_A_RUN)]
    one, two, apart = (Timing(*map(median, zip(*kind, strict=True))) for kind in zip(*rounds, strict=True))
    ratio, ceiling = one.wall / two.wall, 2 * one.wall / apart.wall
    alone = f"one thread: {one.wall:.2f} s"
    return [
        Figure("Two threads", f"{two.wall:.2f} s", alone, f"{ratio:.2f}× as fast"),
        Figure(
            "Two separate runs at once, a thread each",
            f"{apart.wall:.2f} s",
            alone,
            f"{ceiling:.2f}× the work",
        ),
        Figure("Serial work", f"{two.serial:.2f} s", alone, f"{two.serial / one.wall:.0%}"),
        Figure("CPU time on two threads", f"{two.cpu:.2f} s", f"two separate runs: {apart.cpu:.2f} s each"),
        Figure("Waits on two threads", f"{two.sleeps:,.0f}", f"one thread: {one.sleeps:,.0f}"),
    ]


def _score(threads: int) -> Timing:
    clocks = (time.perf_counter, time.process_time, time.thread_time, _sleeps)
    starts = [clock() for clock in clocks]
    # A worker scores this way. `maskboard.score` would use a second process.
    with open_truth(stand_in().truth, "semi-supervised") as truth:
        evaluate(stand_in().semi_supervised, truth, threads=threads)
    return Timing(*(clock() - start for clock, start in zip(clocks, starts, strict=True)))


def _sleeps() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_nvcsw
