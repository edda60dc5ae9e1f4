"""DAVIS 2017: a method is given each sequence's first mask, and follows its objects."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import ClassVar

from maskboard.protocols import (
    OBJECTS,
    SCORED_FRAMES,
    VOID,
    Davis,
    Flaw,
    Option,
    ReadIds,
    Report,
    SequenceFacts,
    Target,
    ValuesByFrame,
    listed,
    values_in,
)
from maskboard.scoring.protocols.common.davis import BOTH_TEMPLATES


class SemiSupervised(Davis):
    name = "semi-supervised"
    title = "Semi-supervised"
    summary = "DAVIS 2017; the first frame is given"
    checked_against = "the DAVIS 2017 scorer"
    choices: ClassVar[Sequence[Option]] = (SCORED_FRAMES, OBJECTS)
    packing_help = "A pixel's value is its object's id, as in the given first frame; 0 is background."
    masks = replace(Davis.masks, gives_first_frame=True)
    listing = replace(Davis.listing, position=1, templates=BOTH_TEMPLATES)

    def scored_frames(self, frames: tuple[int, ...]) -> tuple[int, ...]:
        return frames if self.option("scored_frames") == "all" else frames[1:-1]

    def find_targets(self, sequence: SequenceFacts, read: ReadIds) -> tuple[Target, ...]:
        if self.option("objects") == "first-frame":
            return super().find_targets(sequence, read)
        entrances: dict[int, int] = {}
        for frame, ids in read(sequence.frames):
            entrances = dict.fromkeys(values_in(ids), frame) | entrances
        if entrances.pop(VOID, None) is not None and not entrances:
            raise Flaw("binary_truth", "its masks hold only 0 and 255")
        if not entrances:
            raise Flaw("no_objects", "every frame is empty")
        return tuple(
            Target(str(k), self.scored_frames(sequence.frames[sequence.frames.index(first) :]))
            for k, first in sorted(entrances.items())
        )

    def review_truth(
        self, sequence: SequenceFacts, values: Mapping[str, ValuesByFrame], problems: Report, warnings: Report
    ) -> None:
        if self.option("objects") == "first-frame":
            super().review_truth(sequence, values, problems, warnings)
        elif late := [str(k) for k in sequence.unscored_ids]:
            warnings.add("unscored_object", sequence.name, f"id {listed(late)} enters too late to be scored")

    def highest_id(self, sequence: SequenceFacts) -> int:
        return max(sequence.ids)
