"""DAVIS 2019: a method proposes up to 20 objects, and each true one is matched with the best for it."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from maskboard.protocols import Curves, Davis, Disclosure
from maskboard.scoring.protocols.common.davis import BOTH_TEMPLATES


class Unsupervised(Davis):
    name = "unsupervised"
    title = "Unsupervised"
    summary = "DAVIS 2019; up to 20 proposals"
    checked_against = "the DAVIS 2017 scorer"
    annotations = "Annotations_unsupervised"
    editions = ("2017", "2019")
    packing_help = "A pixel's value is a proposal's id, from 1 to 20; 0 is background."
    masks = replace(
        Davis.masks, has_void=True, disclosure=Disclosure.NOTHING, matches_proposals=True, max_proposals=20
    )
    listing = replace(Davis.listing, position=2, templates=BOTH_TEMPLATES)

    def match(self, proposals: Mapping[int, Curves], targets: int) -> list[int]:
        from scipy.optimize import linear_sum_assignment  # slow to import, and few protocols need it

        # An id that never occurs is an empty mask. There are at least as many proposals as objects.
        highest = max(proposals)
        padded = [proposals.get(k, proposals[0]) for k in range(1, max(highest, targets) + 1)]
        quality = np.array([(curves["j"].mean(axis=1) + curves["f"].mean(axis=1)) / 2 for curves in padded])
        rows, columns = linear_sum_assignment(-quality)
        return [row + 1 if row < highest else 0 for row in rows[np.argsort(columns)].tolist()]
