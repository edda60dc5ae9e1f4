"""DAVIS 2016: one object a sequence. It alone has the temporal instability T."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from maskboard.protocols import (
    SCORED_FRAMES,
    AnnotatedSequence,
    Column,
    Davis,
    Disclosure,
    Download,
    MaskKind,
    Option,
    ReadIds,
    Report,
    SequenceFacts,
    Stability,
    Target,
    ValuesByFrame,
    numbered_targets,
)
from maskboard.scoring.protocols.common import davis_download

_T_SCALE = 5  # part of the published measure
T = Column(
    "T-Mean",
    "T is how much the predicted outline changes from frame to frame, so lower is better. "
    "It ignores the truth: a mask that never moves gets a perfect 0, so read it beside J and F. "
    "It is close to the published T, but is not the official figure.",
    label="T",
    higher_is_better=False,
    highest=_T_SCALE,
)


def instabilities(masks: Iterable[NDArray[np.bool_]]) -> list[float | None]:
    """T between each mask and the next, or None where either has no outline."""
    from maskboard.scoring.masks.outlines import outline  # slow to import
    from maskboard.scoring.masks.warping import outline_distance, shape_contexts

    contexts = (None if points is None else shape_contexts(points) for points in map(outline, masks))
    return [
        None if first is None or second is None else _T_SCALE * outline_distance(first, second)
        for first, second in pairwise(contexts)
    ]


class SingleObject(Davis):
    name = "single-object"
    title = "Single object"
    summary = "DAVIS 2016; one object a sequence"
    checked_against = "the DAVIS 2016 results"
    choices: ClassVar[Sequence[Option]] = (SCORED_FRAMES,)
    packing_help = "0 is background, and any other value is the object."
    stability: ClassVar[Stability | None] = Stability(T, instabilities)
    masks = replace(
        Davis.masks, true=MaskKind.ONE_OBJECT, sent=MaskKind.ONE_OBJECT, disclosure=Disclosure.NOTHING
    )
    listing = replace(Davis.listing, position=3, usual_splits=("val",))

    def find_truth(self, download: Download) -> dict[str, AnnotatedSequence]:
        editions = ("2016", download.resolution, "480p", "1080p")
        return davis_download.find_sequences(download, self.name, editions)

    def scored_frames(self, frames: tuple[int, ...]) -> tuple[int, ...]:
        return frames if self.option("scored_frames") == "all" else frames[1:-1]

    def find_targets(self, sequence: SequenceFacts, read: ReadIds) -> tuple[Target, ...]:
        return numbered_targets(1, sequence.scored_frames)

    def review_truth(
        self, sequence: SequenceFacts, values: Mapping[str, ValuesByFrame], problems: Report, warnings: Report
    ) -> None:
        if not any(values[""].values()):
            problems.add("no_objects", sequence.name, "every frame is empty")
        if soft := [frame for frame, present in values[""].items() if len(present) > 1]:
            warnings.add("soft_truth", sequence.name, "the masks hold several non-zero values", soft)
