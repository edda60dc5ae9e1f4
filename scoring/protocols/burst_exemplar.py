"""BURST's exemplar-guided task: each object is followed from its first mask, and keeps its id."""

from maskboard.protocols import Burst, Listing


class BurstExemplar(Burst):
    name = "burst-exemplar"
    title = "BURST, exemplar-guided"
    summary = "each object is followed from its first mask, and judged by its bounding boxes"
    checked_against = "TrackEval"
    packing_help = "It lists sequences as the truth does, with its track ids. Only bounding boxes are scored."
    listing = Listing(position=34, usual_splits=("val", "test"), signature=(r"all_classes\.json",))
    is_class_guided = False
