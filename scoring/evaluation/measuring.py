"""Measures a batch of frames, and joins a sequence's batches into a row for each target."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from maskboard.scoring.contract.base import Benchmark
from maskboard.scoring.contract.batches import Batch
from maskboard.scoring.contract.columns import Curves
from maskboard.scoring.contract.targets import SequenceFacts, Target
from maskboard.scoring.evaluation.results import ObjectResult
from maskboard.scoring.masks import bits
from maskboard.scoring.masks.bits import Words
from maskboard.scoring.masks.foreground import Foreground
from maskboard.scoring.masks.shapes import Scores, Shape
from maskboard.scoring.truth.prepared import ObjectsShown, TruthBatch

EMPTY = 0  # stands for an empty mask among the proposals


@dataclass(frozen=True)
class BatchScores:
    """A batch's scores by predicted id: against its own target or, where ids are matched, against each."""

    scores: dict[int, Scores]  # (measures, targets, frames)
    checksums: dict[int, Words]  # (frames), of the ids that occur
    frames: int
    true_objects: ObjectsShown
    first_frame_mismatch: str | None = None  # only in a sequence's first batch
    true_checksums: Words | None = None  # only for someone who has the truth
    early_by: float | None = None  # Above 0, the pixels agree with numbers that look one frame early.


ScoresByFolder = Mapping[str, Sequence[BatchScores]]


def measure_batch(
    protocol: Benchmark, batch: Batch, sequence: SequenceFacts, true: TruthBatch, sent: Foreground
) -> BatchScores:
    geometry, frames = sequence.geometry, len(batch.frames)
    measured = BatchScores({}, {}, frames, true.shown)

    def against(targets: Sequence[Shape], predicted: Shape) -> Scores:
        return np.array([protocol.measure_all(target, predicted) for target in targets]).swapaxes(0, 1)

    every_target = []
    if protocol.masks.matches_proposals:
        labels: Sequence[int] = sorted(sent.possible_ids)
        every_target = [Shape(mask, geometry, frames) for mask in true.objects]
        measured.scores[EMPTY] = against(every_target, Shape(None, geometry, frames))
    else:
        labels = [1] if protocol.sent_pixels.binary else sequence.ids

    for place, (label, mask) in enumerate(zip(labels, sent.masks(labels), strict=True)):
        if mask:
            measured.checksums[label] = bits.checksums(mask)
            if true.void:
                bits.erase(mask, true.void)
        if mask or not every_target:
            targets = every_target or [Shape(true.objects[place], geometry, frames)]
            measured.scores[label] = against(targets, Shape(mask, geometry, frames))
    return measured


def rows_of(
    protocol: Benchmark, sequence: SequenceFacts, by_folder: ScoresByFolder
) -> Iterator[ObjectResult]:
    if protocol.per_target:
        for place, target in enumerate(sequence.targets, 1):
            curves = _joined(protocol, by_folder[f"{sequence.name}/{target.name}"], 1)
            yield _row(protocol, sequence, target, place, {key: c[0] for key, c in curves.items()})
        return

    batches, matched = by_folder[sequence.name], None
    if protocol.masks.matches_proposals:
        labels = sorted({label for batch in batches for label in batch.scores})
        matched = protocol.match({k: _joined(protocol, batches, k) for k in labels}, sequence.objects)
    for place, (target, label) in enumerate(zip(sequence.targets, sequence.ids, strict=True)):
        curves = _joined(protocol, batches, matched[place] if matched else label)
        own = place if matched else 0, np.searchsorted(sequence.scored_frames, target.frames)
        proposal = matched[place] or None if matched else None
        yield _row(protocol, sequence, target, label, {key: c[own] for key, c in curves.items()}, proposal)


def _joined(protocol: Benchmark, batches: Sequence[BatchScores], label: int) -> Curves:
    """One predicted id's curves, shaped (targets, frames)."""
    parts = [batch.scores[label if label in batch.scores else EMPTY] for batch in batches]
    return dict(zip((m.key for m in protocol.measures), np.concatenate(parts, axis=2), strict=True))


def _row(
    protocol: Benchmark,
    sequence: SequenceFacts,
    target: Target,
    object_id: int,
    curves: Curves,
    proposal: int | None = None,
) -> ObjectResult:
    curves = protocol.finish(curves, target)
    start = protocol.first_scored(curves)
    row = ObjectResult(
        sequence.name,
        object_id,
        target.frames[start:],
        (),
        (),
        proposal,
        protocol=protocol,
        target=target.name if protocol.per_target else "",
        group=target.group,
        sentence=target.sentence,
    )
    return row.with_curves({key: curve[start:].tolist() for key, curve in curves.items()})


def mask_digest(by_run: Mapping[str, ScoresByFolder]) -> str:
    # Servers store this: the same masks must give the same digest in every release.
    digest = hashlib.sha256()
    for run, by_folder in by_run.items():
        for folder, batches in sorted(by_folder.items()):
            for label in sorted({label for batch in batches for label in batch.checksums}):
                parts = [batch.checksums.get(label, np.zeros(batch.frames, np.uint64)) for batch in batches]
                digest.update(
                    f"{run}{folder}/{label}/".encode() + np.concatenate(parts).astype("<u8").tobytes()
                )
    return digest.hexdigest()
