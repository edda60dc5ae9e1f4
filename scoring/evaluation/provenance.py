"""What a result was scored against. It tells of the truth, so it is only for someone who has that."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from maskboard.scoring.contract.targets import SequenceFacts
from maskboard.scoring.masks import bits
from maskboard.scoring.masks.bits import Words
from maskboard.scoring.truth.prepared import TruthBatch
from maskboard.scoring.truth.reading import Truth

PARTIAL = "partial_result"  # the code of the note on a part


@dataclass(frozen=True)
class Provenance:
    """What a result was scored against, and by what. Saved results hold these keys: never change one."""

    protocol: str
    options: dict[str, str] = field(hash=False)
    split: str | None
    resolution: str
    partial: bool  # whether only some of the split's sequences were scored
    sequences_in_split: int
    truth_digest: str
    scorer_version: str


def true_checksums(true: TruthBatch, frames: int) -> Words:
    """The checksums of each true object and of the void, shaped (masks, frames)."""
    blank = np.zeros(frames, np.uint64)
    return np.stack([bits.checksums(mask) if mask else blank for mask in (*true.objects, true.void)])


def truth_digest(truth: Truth, checksums: Mapping[str, Sequence[Words]]) -> str:
    """Hash all that can move a score, however it was packed. `checksums` are by folder and batch.

    It is made from what scoring has read anyway. A server's digest is another, which takes a pass of its own.
    """
    # Saved results hold this: the same truth must give the same digest in every release.
    digest = hashlib.sha256()
    has_groups = any(column.group for column in truth.protocol.kept_columns)
    for name in sorted(truth.sequences):
        digest.update(json.dumps(_facts(truth.sequences[name], has_groups)).encode())
    for folder in sorted(checksums):
        digest.update(np.concatenate(checksums[folder], axis=1).astype("<u8").tobytes())
    return digest.hexdigest()


def _facts(sequence: SequenceFacts, has_groups: bool) -> list[object]:
    targets = sorted((t.name, t.frames, t.group if has_groups else "") for t in sequence.targets)
    values = sorted((t.name, t.frame_values) for t in sequence.targets if t.frame_values)
    return [sequence.name, sequence.width, sequence.height, targets, *values]
