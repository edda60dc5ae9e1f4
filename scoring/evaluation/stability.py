"""Measures a protocol's optional stability column, which compares each predicted mask with the next."""

from collections.abc import Collection, Mapping
from functools import partial
from pathlib import Path
from statistics import fmean

import numpy as np

from maskboard.scoring.contract.batches import Batch, Progress, batches_of, in_threads
from maskboard.scoring.contract.processes import in_processes
from maskboard.scoring.masks.arrays import MasksBySequence
from maskboard.scoring.problems.findings import InvalidSubmission
from maskboard.scoring.problems.limits import DEFAULT_LIMITS, Limits
from maskboard.scoring.protocols import require_stability
from maskboard.scoring.submission.reading import open_runs
from maskboard.scoring.truth.manifest import Manifest

_EFFORT = 12  # It takes at least this many times as long as the usual measures.


def temporal_stability(
    results: Path | MasksBySequence,
    manifest: Manifest,
    *,
    sequences: Collection[str] | None = None,
    limits: Limits = DEFAULT_LIMITS,
    threads: int | None = None,
    progress: Progress | None = None,
    processes: bool = False,
) -> dict[str, float]:
    """Measure the instability of each of `sequences`, or of all. One with no pair of outlines is left out."""
    return sequence_means(
        stability_by_frame(
            results,
            manifest,
            sequences=sequences,
            limits=limits,
            threads=threads,
            progress=progress,
            processes=processes,
        )
    )


def stability_by_frame(
    results: Path | MasksBySequence,
    manifest: Manifest,
    *,
    sequences: Collection[str] | None = None,
    limits: Limits = DEFAULT_LIMITS,
    threads: int | None = None,
    progress: Progress | None = None,
    processes: bool = False,
) -> dict[str, dict[int, float]]:
    """Measure the change from each scored frame to the next, under the first. Raises InvalidSubmission."""
    between_frames = require_stability(manifest.protocol).between_frames
    chosen = [s for s in manifest.sequences.values() if sequences is None or s.name in sequences]
    by_frame: dict[str, dict[int, float]] = {s.name: {} for s in chosen}
    with open_runs(results, manifest, limits) as (submission, *_):
        if submission.layout.problems:
            raise InvalidSubmission(submission.layout.problems)

        def measure(batch: Batch) -> dict[int, float]:
            scored = batch.sequence.scored_frames
            start = scored.index(batch.frames[0])
            frames = scored[start : start + len(batch.frames) + 1]  # the last pair ends in the next batch
            masks = (submission.read_mask(batch.sequence.name, frame).view(np.bool_) for frame in frames)
            return {
                frame: t for frame, t in zip(frames, between_frames(masks), strict=False) if t is not None
            }

        in_parallel = partial(in_processes, effort=_EFFORT) if processes else in_threads
        with in_parallel(measure, batches_of(chosen), threads, progress) as measured:
            for batch, pairs in measured:
                by_frame[batch.sequence.name] |= pairs
    return by_frame


def sequence_means(by_frame: Mapping[str, Mapping[int, float]]) -> dict[str, float]:
    return {name: fmean(pairs.values()) for name, pairs in by_frame.items() if pairs}
