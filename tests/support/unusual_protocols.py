"""Two made-up protocols that differ from DAVIS in every way that the analysis pages must handle."""

from dataclasses import replace

import numpy as np
from PIL import Image

from maskboard.protocols import (
    TRUTH_LIMITS,
    AnnotatedSequence,
    Benchmark,
    Column,
    MaskKind,
    MaskRules,
    Measure,
    PngMasks,
    Target,
    Unsupervised,
    region_similarity,
)

SENTENCE = "the <b>square</b> that comes in late, after a long wait at the far side of the picture"
FRAMES = {"early": (0, 1, 2), "late": (2, 3)}

ERROR = Column("Error", "It is 1 minus overlap.", lambda c: 1 - c["o"].mean(), higher_is_better=False)
THIRD = Column("Third", "Overlap in the third frame.", lambda c: c["o"][2] if len(c["o"]) > 2 else None)
BY_GROUP = tuple(replace(ERROR, name=f"Error_{group}", group=group) for group in ("secret", "plain", "none"))


class Phrases(Benchmark):
    """One measure, and a folder for each target. Rows lack the ranking column, where lower is better."""

    name, title, summary = "phrases", "Phrases", "an example"
    unofficial_because = "It is an example."
    masks = MaskRules(true=MaskKind.FOLDER_PER_TARGET, sent=MaskKind.FOLDER_PER_TARGET)
    target_noun = "expression"
    measures = (Measure("o", "Overlap", column="Error"),)
    columns = (
        Column("Overall", "It ranks.", mean_of=BY_GROUP, higher_is_better=False),
        ERROR,
        THIRD,
        BY_GROUP[2],
    )

    def find_truth(self, download):
        targets = (
            Target("early", FRAMES["early"], "plain", "the first square"),
            Target("late", FRAMES["late"], "secret", SENTENCE),
        )
        sequences = {}
        for tree in sorted(download.mask_trees):
            name = tree.split("/")[-2]
            files = {t.name: download.numbered_files(tree + t.name, ("png",), name) for t in targets}
            sequences[name] = AnnotatedSequence(
                (0, 1, 2, 3), PngMasks(download.source, files, TRUTH_LIMITS), targets
            )
        return sequences

    def measure(self, true, predicted):
        return (region_similarity(true, predicted),)


class TwoRuns(Unsupervised):
    name = "two-runs"
    masks = replace(Unsupervised.masks, runs=("first", "second"))


def write_squares(folder, shifts):
    """For Phrases. Each sequence's squares are moved by its shift, and the late one twice as far."""
    for sequence, shift in shifts.items():
        for step, (target, frames) in enumerate(FRAMES.items(), 1):
            mask = np.zeros((48, 64), np.uint8)
            mask[10:30, 10 + step * shift : 30 + step * shift] = 255
            (folder / sequence / target).mkdir(parents=True)
            for frame in frames:
                Image.fromarray(mask).save(folder / sequence / target / f"{frame:05d}.png")
    return folder
