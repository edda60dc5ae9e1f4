"""MOSE, version 1: crowded scenes, scored as DAVIS's semi-supervised task is."""

import re
from contextlib import suppress

from maskboard.protocols import (
    F_MEASURE,
    J_AND_F,
    J_MEASURE,
    AnnotatedSequence,
    Download,
    F,
    J,
    Listing,
    UnusableTruth,
    read_json,
)
from maskboard.scoring.protocols.common.listed import NO_SCORER
from maskboard.scoring.protocols.semi_supervised import SemiSupervised


class Mose(SemiSupervised):
    name = "mose"
    title = "MOSE"
    summary = "crowded scenes; the first frame is given"
    unofficial_because = f"{NO_SCORER} It is scored as DAVIS's semi-supervised task."
    choices = ()
    truth_help = "The download as it unpacks, with valid/Annotations/VIDEO/00000.png for every frame."
    measures = (J_MEASURE, F_MEASURE)
    columns = (J_AND_F, J, F)
    listing = Listing(position=10)

    def find_truth(self, download: Download) -> dict[str, AnnotatedSequence]:
        if _has_own_metadata(download):
            download.recognise()
        matches = (re.search("([^/]+)/Annotations/$", tree) for tree in download.mask_trees)
        if not (splits := [(match[1], match.string) for match in matches if match]):
            return super().find_truth(download)
        _, tree = download.choose_split(splits, "")
        present = download.mask_trees[tree]
        names = download.usable_names(sorted(present), present, tree, "the download")
        return {name: download.sequence_in(tree, name) for name in names}


def _has_own_metadata(download: Download) -> bool:
    """Both versions have files such as meta_train.json. Version 1's say whether a first frame is complete."""
    for _, entry in download.documents(r"meta_[^/]+\.json"):
        with suppress(UnusableTruth):  # This protocol does not need the file.
            videos = read_json(download, entry)["videos"].members()
            if any("first_frame_exhaustive_anno" in video for video in videos.values()):
                return True
    return False
