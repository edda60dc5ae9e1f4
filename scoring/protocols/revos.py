"""ReVOS: a sentence names its objects, or leaves them to be reasoned out. Which fit nothing is a secret."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import ClassVar

import numpy as np

from maskboard.protocols import (
    J_AND_F,
    AnnotatedSequence,
    Column,
    Curves,
    Download,
    Entry,
    F,
    J,
    Listing,
    Measure,
    Node,
    Scores,
    Shape,
    Target,
    intersection_and_union,
    mean,
    shown,
    unusable,
    with_groups,
)
from maskboard.scoring.masks.tracks import BadMask, Track
from maskboard.scoring.protocols.mevis import NO_TARGET
from maskboard.scoring.protocols.ref_sav import ACCURACY, RefSav, members_beside

_ROBUSTNESS = Column(
    "R",
    "R is robustness: it falls as false pixels grow, against the area of all the video's objects.",
    lambda curves: mean(curves["r"]),
)
_ROBUSTNESS_255 = Column(
    "R255",
    "R255 counts each false pixel 255 times, as the official scorer does on masks of 0 and 255.",
    lambda curves: mean(curves["r255"]),
)
_FOREGROUND = "mask_dict_foreground.json"


class Revos(RefSav):
    name = "revos"
    title = "ReVOS"
    summary = "objects are named by a sentence that may need reasoning"
    checked_against = "the ReVOS authors' scorer"
    truth_help = (
        f"The download as it unpacks: meta_expressions_valid_.json, mask_dict.json and {_FOREGROUND}."
    )
    yes_or_no_secret = "which expressions have no target"
    measures = (*RefSav.measures, Measure("r"), Measure("r255"))
    columns = with_groups(
        (J_AND_F, J, F, ACCURACY, _ROBUSTNESS, _ROBUSTNESS_255),
        ("referring", "reasoning"),
        weigh_equally=True,
    )
    listing = Listing(
        position=20, usual_splits=("valid",), signature=(r"mask_dict\.json", r"meta_expressions_valid_\.json")
    )
    expression_file = "meta_expressions_{}_.json"
    groups: ClassVar[Mapping[str, str]] = {"0": "referring", "1": "reasoning", "2": NO_TARGET}

    def measure(self, true: Shape, predicted: Shape) -> Sequence[Scores]:
        """For robustness this only counts the false pixels. `finish` sets them against the foreground."""
        false = (predicted.area - intersection_and_union(true, predicted)[0]).astype(np.float64)
        return *super().measure(true, predicted), false, 255 * false

    def finish(self, curves: Curves, target: Target) -> Curves:
        foreground = np.array(target.frame_values) + 1e-6
        return {**curves, **{key: np.maximum(1 - curves[key] / foreground, 0) for key in ("r", "r255")}}

    def read_split(self, download: Download, entry: Entry) -> dict[str, AnnotatedSequence]:
        sequences = super().read_split(download, entry)
        foregrounds = members_beside(download, entry, _FOREGROUND)
        for name, sequence in sequences.items():
            if name not in foregrounds:
                raise unusable("bad_metadata", f"{shown(foregrounds.file)} has no video {shown(name)}.")
            areas = _areas(foregrounds[name]["masks_rle"], sequence)
            targets = tuple(replace(target, frame_values=areas) for target in sequence.targets)
            sequences[name] = replace(sequence, targets=targets)
        return sequences


def _areas(place: Node, sequence: AnnotatedSequence) -> tuple[int, ...]:
    """The number of foreground pixels in each frame."""
    (size,), masks = sequence.masks.end_sizes(), place.elements()
    if len(masks) != len(sequence.frames):
        raise place.fault(f"has {len(masks)} entries, but its video has {len(sequence.frames)} frames")
    try:
        return tuple(Track.of_masks(place.value, size.height, size.width).areas.tolist())
    except BadMask as fault:
        raise masks[fault.frame].fault(f"is no mask of this video: {fault}") from None
