"""DAVIS 2016, for methods that give several segments: in each sequence, the best one by J is scored."""

from collections.abc import Mapping
from dataclasses import replace

from maskboard.protocols import Curves, MaskKind
from maskboard.scoring.protocols.single_object import SingleObject


class MultiSegment(SingleObject):
    name = "multi-segment"
    title = "Multi-segment"
    summary = "DAVIS 2016; the best of several segments counts"
    unofficial_because = "No official code was found. This is our reading of the DAVIS 2016 paper."
    choices = ()
    packing_help = (
        "A pixel's value is its segment's id, which must stay the same in a sequence; 0 is background."
    )
    stability = None
    masks = replace(SingleObject.masks, sent=MaskKind.IDS, matches_proposals=True)
    listing = replace(SingleObject.listing, position=20)

    def match(self, proposals: Mapping[int, Curves], targets: int) -> list[int]:
        # At a tie, `max` keeps the first, which is the lowest id.
        return [max(sorted(proposals.keys() - {0}), key=lambda k: proposals[k]["j"].mean(), default=0)]
