"""The organizer's annotations. Whatever is wrong with them raises UnusableTruth."""

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from maskboard.scoring.archives.sources import Entry, Source
from maskboard.scoring.compat import Self
from maskboard.scoring.contract.base import Benchmark
from maskboard.scoring.contract.batches import Batch, batches_of
from maskboard.scoring.contract.download import AnnotatedSequence
from maskboard.scoring.contract.targets import SequenceFacts
from maskboard.scoring.masks.bits import Ids
from maskboard.scoring.masks.frames import Frames, values_in
from maskboard.scoring.masks.ids import VOID, Encoding
from maskboard.scoring.masks.stores import MaskStore
from maskboard.scoring.problems.findings import Finding, UnusableTruth
from maskboard.scoring.problems.limits import TRUTH_LIMITS
from maskboard.scoring.problems.messages import ADVICE, Flaw, Report, shown
from maskboard.scoring.truth.manifest import Manifest

TRUTH_ADVICE = ADVICE | {
    "missing_sequences": "Correct the split list, or add the annotations.",
    "first_frames_only": "The public test downloads are like this. Scoring needs the mask of every frame.",
    "no_scored_frames": "The first and last frames are not scored, so a sequence needs at least three.",
    "no_objects": "Objects are counted in the first frame, so every one must be annotated there.",
    "binary_truth": "On this track 255 is void and objects are numbered from 1. Renumber them, or use a "
    "protocol for one object.",
    "odd_palette": "Optimisers and adaptive palettes renumber a mask. Use the files from before that step.",
    "sparse_ids": "Every id up to the highest counts as an object, so number them 1, 2, 3 and so on. "
    "Converting the DAVIS colours to grey gives values such as 38, 75 and 113.",
    "empty_object": "No frame of it could be scored. Annotate it, or remove its folder.",
    "mixed_sizes": "All masks of a sequence must have one size.",
}


@dataclass(frozen=True)
class TruthOrigin:
    """The split that a truth is, or is a part of."""

    sequences: tuple[str, ...]
    split: str | None = None
    resolution: str = "480p"
    unannotated: frozenset[str] = frozenset()  # videos that its metadata lists, but that have no masks


class Truth:
    """An open truth, safe to read from several threads. Use it as a context manager, or call `close`."""

    def __init__(
        self,
        source: Source | None,  # None where there are no files
        protocol: Benchmark,
        files: Mapping[str, AnnotatedSequence],
        sequences: Iterable[SequenceFacts],
        warnings: Iterable[Finding] = (),
        origin: TruthOrigin | None = None,
    ) -> None:
        self._source, self.protocol, self.files, self.warnings = source, protocol, files, tuple(warnings)
        self.sequences = {sequence.name: sequence for sequence in sequences}
        self.origin = origin or TruthOrigin(tuple(self.sequences))
        left_out = frozenset(self.origin.sequences).difference(self.sequences)
        manifest = Manifest.of(protocol, self.sequences.values())
        self.manifest = replace(manifest, left_out=left_out, unannotated=self.origin.unannotated)
        self.digest: str | None = None  # known only of a truth that was imported

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def is_arrays(self) -> bool:
        """Whether its masks are a caller's arrays, and not files or prepared."""
        return self._source is None and bool(self.files)

    def close(self) -> None:
        if self._source:
            self._source.close()

    def refusal(self, problems: Report) -> UnusableTruth:
        """The error for these problems. It also names a wrong choice of protocol, their likeliest cause."""
        return UnusableTruth(
            [*problems.findings(), *(w for w in self.warnings if w.code == "other_protocol")]
        )

    def batches(self, *, scored_only: bool = True) -> list[Batch]:
        return batches_of(
            self.sequences.values(), per_target=self.protocol.per_target, scored_only=scored_only
        )

    def read_mask(self, sequence: str, frame: int, target: str = "") -> Ids:
        """One frame, shaped (h, w), with only the ids that are scored, and void where it counts."""
        facts = self.sequences[sequence]
        mask: Ids = self.read_batch(Batch(facts, (frame,), target)).ids[0].copy()
        self.keep_scored_ids(mask, values_in(mask), facts)
        return mask

    def read_image(self, sequence: str, frame: int) -> bytes | None:
        """The video frame as a JPEG, if the truth came with it."""
        entry = self.files[sequence].images.get(frame)
        return self.read_file(entry) if entry else None

    def scribbles(self, sequence: str) -> dict[int, bytes]:
        return {index: self.read_file(entry) for index, entry in self.files[sequence].scribbles.items()}

    def read_file(self, entry: Entry) -> bytes:
        assert self._source
        try:
            return self._source.read(entry, TRUTH_LIMITS.max_frame_bytes)
        except Flaw as flaw:
            raise UnusableTruth([flaw.about(f"In the truth, {shown(entry.path)}:")]) from None

    def read_batch(self, batch: Batch) -> Frames:
        """Read a batch's true masks, with their values as stored."""
        frames, flaws = read_with_flaws(self.files[batch.sequence.name].masks, batch, self.protocol)
        if flaws:
            frame = min(flaws)
            place = f"In the truth, {shown(batch.folder)}, frame {frame:05d}:"
            raise UnusableTruth([flaws[frame].about(place, TRUTH_ADVICE)])
        return frames

    def keep_scored_ids(self, ids: Ids, values: frozenset[int], sequence: SequenceFacts) -> None:
        """Blank the ids that are not scored, in place. `values` are the non-zero values in `ids`."""
        if self.protocol.true_pixels.binary:
            np.not_equal(ids, 0, out=ids.view(np.bool_))
        else:
            for unscored in values - {*sequence.ids, *[VOID] * self.protocol.masks.has_void}:
                ids *= ids != unscored

    def identity(self) -> str:
        """Tells this truth from any other, and costs no reading for a zip.

        An imported truth goes by its digest, so that copies of it in other encodings count as the same.
        """
        if self.digest:
            return self.digest
        checksums = [(s, self.files[s.name].masks.checksums()) for s in self.sequences.values()]
        return hashlib.sha256(ascii((self.protocol, checksums)).encode()).hexdigest()


def read_with_flaws(masks: MaskStore, batch: Batch, protocol: Benchmark) -> tuple[Frames, dict[int, Flaw]]:
    """True masks with their values as stored, and what is wrong with any frame."""
    frames, outcomes = masks.read(batch.target, batch.frames, batch.sequence.geometry, protocol.true_pixels)
    flaws = {}
    for frame, outcome in zip(batch.frames, outcomes, strict=True):
        if outcome is Encoding.ODD_PALETTE:
            flaws[frame] = Flaw("odd_palette", "its colours stand for other ids than its palette indices do")
        elif isinstance(outcome, Flaw):
            flaws[frame] = within_sequence(outcome)
    return frames, flaws


def within_sequence(flaw: Flaw) -> Flaw:
    """Reword a wrong size as mixed sizes, since a truth is compared with its own first frame."""
    return (
        Flaw("mixed_sizes", f"{flaw.description} as in its first frame")
        if flaw.code == "wrong_size"
        else flaw
    )
