"""Joins a folder of binary masks for each object into masks of ids."""

from collections.abc import Mapping, Sequence

import numpy as np

from maskboard.scoring.archives.sources import Entry, Source
from maskboard.scoring.masks.bits import Geometry, Ids
from maskboard.scoring.masks.frames import Frames, highest_below
from maskboard.scoring.masks.ids import Encoding, PixelRule
from maskboard.scoring.masks.stores import Outcomes, PngMasks
from maskboard.scoring.problems.limits import Limits
from maskboard.scoring.problems.messages import Flaw, plural


class ObjectFolderMasks(PngMasks):
    """Masks sent in a folder for each object, read as one mask of ids. `files` are by object id."""

    def __init__(
        self,
        source: Source,
        files: Mapping[str, Mapping[int, Entry]],
        limits: Limits,
        lowest_wins: bool = False,
    ) -> None:
        super().__init__(source, files, limits)
        self._objects, self._lowest_wins = sorted(files, key=int), lowest_wins

    def read(
        self, target: str, frames: Sequence[int], geometry: Geometry, rule: PixelRule
    ) -> tuple[Frames, Outcomes]:
        joined = Frames.blank(len(frames), geometry).lines
        outcomes: Outcomes = [None] * len(frames)
        for name in self._objects:
            masks, of_object = super().read(name, frames, geometry, PixelRule(binary=True))
            for place, (mask, ids, outcome) in enumerate(zip(masks.lines, joined, of_object, strict=True)):
                if outcome is None or isinstance(outcomes[place], Flaw):
                    continue
                if isinstance(outcome, Flaw):
                    text = f"for object {name}, {outcome.description}"
                    outcomes[place] = Flaw(outcome.code, text, outcome.fix)
                elif flaw := paint(
                    ids, mask * (ids == 0) if self._lowest_wins else mask, int(name), merge=rule.binary
                ):
                    outcomes[place] = flaw
                elif outcomes[place] is not Encoding.ODD_PALETTE:
                    outcomes[place] = outcome if outcome is Encoding.ODD_PALETTE else Encoding.PALETTE
        joined[[isinstance(outcome, Flaw) for outcome in outcomes]] = 0
        return Frames(joined), outcomes


def paint(ids: Ids, mask: Ids, object_id: int, *, merge: bool) -> Flaw | None:
    """Paint one object into `ids`. With `merge`, all objects count as one, so they may overlap."""
    peak = int(mask.max())
    if peak > 1 and highest_below(mask, peak):
        return Flaw("not_binary", f"the mask of object {object_id} holds several non-zero values")
    region = mask != 0
    if not merge and (taken := ids[region]).any():
        other = int(taken.max())
        shared = plural(int(np.count_nonzero(taken == other)), "pixel")
        return Flaw("overlapping_objects", f"objects {other} and {object_id} overlap in {shared}")
    ids[region] = 1 if merge else object_id
    return None
