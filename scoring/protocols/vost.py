"""VOST: objects that are cut, torn or moulded. It ranks by how well they are held at the end."""

from collections.abc import Sequence
from dataclasses import replace

from maskboard.protocols import (
    J_COLUMNS,
    J_MEASURE,
    AnnotatedSequence,
    Column,
    Curves,
    Davis,
    Download,
    Listing,
    Scores,
    Shape,
    choose_metadata,
    mean,
    mean_recall_decay,
    region_similarity,
    shown,
)


def _last_quarter(curves: Curves) -> Scores:
    return curves["j"][3 * len(curves["j"]) // 4 :]


_J_LAST = Column(
    "J_last",
    "J_last (J_tr in papers) is J in the last quarter of a video.",
    lambda curves: mean(_last_quarter(curves)),
)
_LAST_COLUMNS = mean_recall_decay(_J_LAST, _last_quarter)


class Vost(Davis):
    name = "vost"
    title = "VOST"
    summary = "objects that are transformed; the first frame is given"
    checked_against = "the VOST authors' scorer"
    truth_help = "The download as it unpacks: ImageSets/val.txt, and Annotations/VIDEO/frame00000.png."
    packing_help = "A pixel's value is its object's id, as in the given first frame; 0 is background."
    measures = (replace(J_MEASURE, column="J-Mean"),)
    columns = (*J_COLUMNS, *_LAST_COLUMNS)
    masks = replace(Davis.masks, annotates_every_frame=False, gives_first_frame=True)
    listing = Listing(
        position=15,
        usual_splits=("val", "test"),
        signature=(r"ImageSets/[^/]+\.txt", r"Annotations/[^/]+/frame\d+\.png"),
    )

    @property
    def ranked_by(self) -> Column:
        return _LAST_COLUMNS[0]

    def find_truth(self, download: Download) -> dict[str, AnnotatedSequence]:
        entry, tree = choose_metadata(
            download,
            r"ImageSets/([^/]+)\.txt",
            "ImageSets/val.txt",
            lambda match, folder: (match[1], [f"{folder[: -len('ImageSets/')]}Annotations/"]),
        )
        present = download.mask_trees.get(tree, set())
        names = download.usable_names(download.lines(entry), present, tree, shown(entry.path))
        return {name: download.sequence_in(tree, name) for name in names}

    def scored_frames(self, frames: tuple[int, ...]) -> tuple[int, ...]:
        return frames[1:-1]

    def measure(self, true: Shape, predicted: Shape) -> Sequence[Scores]:
        return (region_similarity(true, predicted),)
