"""MeViS, version 2: some sentences fit nothing in the video. Which ones is a secret."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from maskboard.protocols import (
    F_MEASURE,
    J_AND_F,
    J_MEASURE,
    Column,
    Curves,
    F,
    J,
    Listing,
    Measure,
    Scores,
    Shape,
    Target,
)
from maskboard.scoring.protocols.mevis import NO_TARGET, WITH_TARGET, Mevis

_N_ACC = Column(
    "N-acc",
    "N-acc is the share of expressions without a target that were left empty.",
    lambda curves: not curves["predicted"].any(),
    group=NO_TARGET,
)
_T_ACC = Column(
    "T-acc",
    "T-acc is the share of the others that were not.",
    lambda curves: float(curves["predicted"].any()),
    group=WITH_TARGET,
)
_FINAL = Column("Final", "Final is the mean of J&F, N-acc and T-acc.", mean_of=(J_AND_F, _N_ACC, _T_ACC))


class MevisV2(Mevis):
    name = "mevis-v2"
    title = "MeViSv2"
    summary = "as MeViS, but a sentence may fit no object"
    version = 2
    unofficial_because = "No scorer for version 2 was found. N-acc, T-acc and Final are our reading of it."
    truth_help = "The download as it unpacks: valid_u/meta_expressions_v2.json and valid_u/mask_dict.json."
    yes_or_no_secret = "which expressions have no target"
    expression_files = Mevis.expression_files[::-1]
    measures = (J_MEASURE, F_MEASURE, Measure("predicted"))
    columns = (J_AND_F, J, F, _N_ACC, _T_ACC, _FINAL)
    masks = replace(Mevis.masks, needs_metadata_for=yes_or_no_secret)
    listing = Listing(
        position=17,
        other_tracks={"mevis-v2-audio": "MeViSv2, audio"},
        signature=(r"mask_dict\.json", r"meta_expressions_v2\.json"),
    )

    @property
    def ranked_by(self) -> Column:
        return _FINAL

    def measure(self, true: Shape, predicted: Shape) -> Sequence[Scores]:
        return *super().measure(true, predicted), (predicted.area > 0).astype(np.float64)

    def finish(self, curves: Curves, target: Target) -> Curves:
        """An expression with no target scores 1 if it is left empty throughout, and otherwise 0."""
        if target.group != NO_TARGET:
            return curves
        whole = np.full_like(curves["j"], not curves["predicted"].any())
        return {**curves, "j": whole, "f": whole}
