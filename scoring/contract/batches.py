"""Work is cut into batches of frames, so memory is bounded and one long sequence still uses every core."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from math import ceil
from typing import TypeVar

import numpy as np

from maskboard.scoring.contract.targets import SequenceFacts
from maskboard.scoring.masks.bits import Geometry

T = TypeVar("T")
Progress = Callable[[int, int], None]  # frames done, frames in all

# A batch is measured as bits. A larger one calls NumPy less often, but its objects move across a larger box.
BATCH_PIXELS = 10_000_000
BATCH_FRAMES = 256
_FEW_FRAMES = 12  # A batch may be twice as large, to hold this many.
PART_PIXELS = 2_200_000  # The pixels that are read at a time. At a byte each, they fit the CPU's cache.
MAX_DEFAULT_THREADS = 8  # each one holds a batch in memory


@dataclass(frozen=True)
class Batch:
    sequence: SequenceFacts
    frames: tuple[int, ...]
    target: str = ""  # where each target has masks of its own

    @property
    def folder(self) -> str:
        return f"{self.sequence.name}/{self.target}" if self.target else self.sequence.name

    def parts(self) -> list["Batch"]:
        step = max(PART_PIXELS // (self.sequence.width * self.sequence.height), 1)
        starts = range(0, len(self.frames), step)
        return [Batch(self.sequence, self.frames[start : start + step], self.target) for start in starts]


def frames_per_batch(geometry: Geometry) -> int:
    fitting = BATCH_PIXELS / (geometry.width * geometry.height)
    return min(int(max(fitting, min(2 * fitting, _FEW_FRAMES), 1)), BATCH_FRAMES)


def batches_of(
    sequences: Iterable[SequenceFacts], *, per_target: bool = False, scored_only: bool = True
) -> list[Batch]:
    batches = []
    for sequence in sequences:
        if per_target:
            for target in sequence.targets:
                batches += split_frames(sequence, target.frames, target.name)
        else:
            batches += split_frames(sequence, sequence.scored_frames if scored_only else sequence.frames)
    return batches


def split_frames(sequence: SequenceFacts, frames: tuple[int, ...], target: str = "") -> list[Batch]:
    parts = ceil(len(frames) / frames_per_batch(sequence.geometry))
    return [
        Batch(sequence, frames[len(frames) * part // parts : len(frames) * (part + 1) // parts], target)
        for part in range(parts)
    ]


def default_threads() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(cores, MAX_DEFAULT_THREADS)


def warm_allocator() -> None:
    """glibc returns freed memory to the system unless it has once seen a larger block freed.

    So one large block is made and freed here. Without it, a sixth of the scoring time goes on page faults.
    """
    np.empty(3 * BATCH_PIXELS, np.uint8)


@contextmanager
def in_threads(
    work: Callable[[Batch], T],
    batches: Sequence[Batch],
    threads: int | None = None,
    progress: Progress | None = None,
) -> Iterator[Iterator[tuple[Batch, T]]]:
    """Yield each batch with its outcome, in order. `progress` runs in the caller's thread, and may raise."""
    warm_allocator()
    pool = ThreadPoolExecutor(default_threads() if threads is None else threads, "scoring")

    def outcomes() -> Iterator[tuple[Batch, T]]:
        done, total = 0, sum(len(batch.frames) for batch in batches)
        for batch, outcome in zip(batches, pool.map(work, batches), strict=True):
            done += len(batch.frames)
            if progress:
                progress(done, total)
            yield batch, outcome

    try:
        yield outcomes()
    finally:
        pool.shutdown(cancel_futures=True)
