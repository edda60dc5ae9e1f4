"""Scoring on two threads against one, as a worker does it."""

from functools import partial

from benchmarks.figures import Figure, median_seconds
from benchmarks.peers import stand_in
from maskboard.scoring.evaluation.evaluate import evaluate
from maskboard.scoring.truth.opening import open_truth


def measure(runs: int) -> list[Figure]:
    _score(2)  # The first run imports.
    one, two = median_seconds({"one": partial(_score, 1), "two": partial(_score, 2)}, 3 * runs).values()
    return [Figure("Two threads", f"{two:.2f} s", f"one thread: {one:.2f} s", f"{one / two:.2f}× as fast")]


def _score(threads: int) -> None:
    with open_truth(stand_in().truth, "semi-supervised") as truth:
        evaluate(stand_in().semi_supervised, truth, threads=threads)
