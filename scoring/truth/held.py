"""A truth that is prepared once and held in memory, compressed, for scoring many times."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from maskboard.scoring.archives.deflate import zlib
from maskboard.scoring.compat import Self
from maskboard.scoring.contract.batches import Batch, Progress, in_threads
from maskboard.scoring.contract.targets import SequenceFacts
from maskboard.scoring.masks.bits import Ids
from maskboard.scoring.truth.prepared import Boxes, TruthBatch, compute_batch, from_words, to_words
from maskboard.scoring.truth.reading import Truth

_QUICKLY = 1  # zlib's level


@dataclass(frozen=True)
class _HeldBatch:
    boxes: Boxes
    highest_id: int
    checksum: int
    # Two machines may compress the same bytes differently.
    words: bytes = field(compare=False)


@dataclass(frozen=True)
class _HeldSequence:
    facts: SequenceFacts
    batches: dict[tuple[str, int], _HeldBatch]  # by target and first frame
    first_mask: bytes = field(compare=False)  # empty where each target has masks of its own


class HeldTruth(Truth):
    """A truth in memory, which can be pickled or forked. Of whole masks, it keeps each sequence's first."""

    def __init__(self, original: Truth, held: Mapping[str, _HeldSequence]) -> None:
        facts = (held[name].facts for name in original.origin.sequences if name in held)
        super().__init__(None, original.protocol, {}, facts, original.warnings, original.origin)
        self._held = held

    @classmethod
    def of(cls, truth: Truth, threads: int | None = None, progress: Progress | None = None) -> Self:
        """Reads every scored frame. Raises UnusableTruth."""

        def pack(batch: Batch) -> _HeldBatch:
            computed = compute_batch(truth, batch)
            boxes, words = to_words(computed)
            return _HeldBatch(boxes, computed.highest_id, zlib.crc32(words), zlib.compress(words, _QUICKLY))

        def first_mask(sequence: SequenceFacts) -> bytes:
            if truth.protocol.per_target:
                return b""
            return zlib.compress(truth.read_mask(sequence.name, sequence.frames[0]).tobytes(), _QUICKLY)

        held = {name: _HeldSequence(facts, {}, first_mask(facts)) for name, facts in truth.sequences.items()}
        with in_threads(pack, truth.batches(), threads, progress) as packed:
            for batch, block in packed:
                held[batch.sequence.name].batches[batch.target, batch.frames[0]] = block
        return cls(truth, held)

    def prepared_batch(self, batch: Batch) -> TruthBatch:
        held = self._held[batch.sequence.name].batches[batch.target, batch.frames[0]]
        return replace(from_words(held.boxes, held.words), highest_id=held.highest_id)

    def read_mask(self, sequence: str, frame: int, target: str = "") -> Ids:
        held = self._held[sequence]
        if frame != held.facts.frames[0] or not held.first_mask:
            raise LookupError("Only a sequence's first mask is held")
        return np.frombuffer(zlib.decompress(held.first_mask), np.uint8).reshape(held.facts.height, -1)

    def part(self, names: Collection[str]) -> "HeldTruth":
        return HeldTruth(self, {name: self._held[name] for name in names})

    def joined(self, other: Truth) -> "HeldTruth":
        """Two parts of one truth, as one. Raises ValueError if they are not that."""
        if not isinstance(other, HeldTruth) or self.protocol != other.protocol:
            raise ValueError("These scorers have different protocols or options, and cannot be merged.")
        shared = self._held.keys() & other._held.keys()
        if set(self.origin.sequences) != set(other.origin.sequences) or any(
            self._held[name] != other._held[name] for name in shared
        ):
            raise ValueError("These scorers have different truths, and cannot be merged.")
        return HeldTruth(self, {**other._held, **self._held})
