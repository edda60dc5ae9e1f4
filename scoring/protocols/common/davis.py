"""What the DAVIS protocols have in common, and later benchmarks took over."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import ClassVar

import numpy as np

from maskboard.scoring.contract.base import Benchmark, ReadIds, ValuesByFrame
from maskboard.scoring.contract.columns import Column, Measure
from maskboard.scoring.contract.download import AnnotatedSequence, Download
from maskboard.scoring.contract.rules import Disclosure, Listing, MaskRules
from maskboard.scoring.contract.targets import SequenceFacts, Target, numbered_targets
from maskboard.scoring.masks.frames import highest_below
from maskboard.scoring.masks.ids import VOID
from maskboard.scoring.masks.shapes import Scores, Shape
from maskboard.scoring.problems.messages import Flaw, Report, listed, plural
from maskboard.scoring.protocols.common import davis_download
from maskboard.scoring.protocols.common.measures import (
    F_MEASURE,
    J_AND_F,
    J_MEASURE,
    F,
    J,
    as_mean,
    boundary_accuracy,
    mean_recall_decay,
    region_similarity,
)

J_COLUMNS = mean_recall_decay(J, lambda curves: curves["j"])
F_COLUMNS = mean_recall_decay(F, lambda curves: curves["f"])
INTERACTIVE_TEMPLATE = {"davis-interactive": "DAVIS, with the interactive track too"}
BOTH_TEMPLATES = {"davis": "DAVIS: semi-supervised and unsupervised", **INTERACTIVE_TEMPLATE}
_MANY_OBJECTS = 20  # above this id, a first frame with few ids is more likely grey levels than objects


class Davis(Benchmark):
    """The base of the DAVIS protocols. Objects are the ids from 1 to the highest in the first frame."""

    truth_help = (
        "A DAVIS root as it unpacks, or folders such as SEQUENCE/00000.png, with a mask for every frame."
    )
    annotations: ClassVar[str] = "Annotations"
    editions: ClassVar[tuple[str, ...]] = ("2017",)
    measures: ClassVar[tuple[Measure, ...]] = (
        replace(J_MEASURE, column="J-Mean"),
        replace(F_MEASURE, column="F-Mean"),
    )
    columns: ClassVar[tuple[Column, ...]] = (as_mean(J_AND_F), *J_COLUMNS, *F_COLUMNS)
    masks = MaskRules(annotates_every_frame=True, disclosure=Disclosure.HIGHEST_ID)
    listing = Listing(
        usual_splits=("test-dev", "test-challenge"),
        signature=(r"ImageSets/(2016|2017|2019|480p)/[^/]+\.txt",),
    )

    @property
    def attribute_column(self) -> Column:
        """The first measure's column, unless a protocol that builds on this one has dropped it."""
        of_first = {measure.column for measure in self.measures[:1]}
        return next((c for c in self.row_columns if c.name in of_first), super().attribute_column)

    def find_truth(self, download: Download) -> dict[str, AnnotatedSequence]:
        return davis_download.find_sequences(download, self.name, self.editions, self.annotations)

    def measure(self, true: Shape, predicted: Shape) -> Sequence[Scores]:
        return region_similarity(true, predicted), boundary_accuracy(true, predicted)

    def find_targets(self, sequence: SequenceFacts, read: ReadIds) -> tuple[Target, ...]:
        ((_, ids),) = read(sequence.frames[:1])
        objects = highest_below(ids, VOID)
        if objects < 1 and ids.any():
            raise Flaw("binary_truth", "its first frame holds only 0 and 255")
        if objects < 1:
            raise Flaw("no_objects", "its first frame is empty")
        if objects > _MANY_OBJECTS and 2 * (present := int(np.count_nonzero(np.unique(ids)))) < objects:
            raise Flaw("sparse_ids", f"its first frame holds {plural(present, 'id')}, the highest {objects}")
        return numbered_targets(objects, sequence.scored_frames)

    def review_truth(
        self, sequence: SequenceFacts, values: Mapping[str, ValuesByFrame], problems: Report, warnings: Report
    ) -> None:
        by_frame = values[""]
        if late := {k for present in by_frame.values() for k in present if sequence.objects < k < VOID}:
            text = f"id {listed([str(k) for k in sorted(late)])} appears only after the first frame"
            warnings.add("late_object", sequence.name, text, [f for f in by_frame if by_frame[f] & late])
        first = by_frame[sequence.frames[0]]
        if absent := [str(k) for k in sequence.ids if k not in first]:
            warnings.add("absent_object", sequence.name, f"id {listed(absent)} is not in the first frame")
