"""Ref-DAVIS: each object has four sentences, so a submission is four runs, whose scores are averaged."""

from dataclasses import replace

from maskboard.scoring.protocols.common.listed import NO_SCORER
from maskboard.scoring.protocols.unsupervised import Unsupervised


class RefDavis(Unsupervised):
    name = "ref-davis"
    title = "Ref-DAVIS"
    summary = "DAVIS objects named by sentences; four runs in one zip"
    unofficial_because = f"{NO_SCORER} This is ReferFormer's way, which later papers follow."
    packing_help = (
        "A pixel's value is an object's id, from 1 to 20; 0 is background. All four runs are needed."
    )
    masks = replace(Unsupervised.masks, runs=("anno_0", "anno_1", "anno_2", "anno_3"))
    listing = replace(Unsupervised.listing, position=19, templates={}, usual_splits=("val",))
