"""Ref-YouTube-VOS: a sentence names one object."""

import re
from dataclasses import replace

from maskboard.scoring.contract.download import AnnotatedSequence, Download
from maskboard.scoring.contract.metadata import Node, read_json
from maskboard.scoring.masks.stores import PngMasks
from maskboard.scoring.problems.limits import TRUTH_LIMITS
from maskboard.scoring.problems.messages import shown
from maskboard.scoring.protocols.common import folders, listed
from maskboard.scoring.protocols.common.measures import J_AND_F, F, J

_EXPRESSIONS = r"(meta_expressions)/([^/]+)/meta_expressions\.json"


class RefYouTubeVos(folders.FolderPerTarget):
    name = "ref-youtube-vos"
    title = "Ref-YouTube-VOS"
    summary = "an object is named by a sentence"
    position = 18
    unofficial_because = f"{listed.NO_SCORER} J and F are those of DAVIS, over all listed frames."
    truth_help = (
        "meta_expressions/valid/meta_expressions.json, and valid/Annotations/VIDEO/EXPRESSION/00000.png."
    )
    signature = (_EXPRESSIONS,)
    target_noun = "expression"
    columns = (replace(J_AND_F, name="Overall", help="Overall is the mean of J and F."), J, F)

    def find_truth(self, download: Download) -> dict[str, AnnotatedSequence]:
        example = "meta_expressions/valid/meta_expressions.json"
        entry, tree = listed.choose_metadata(download, _EXPRESSIONS, example, _split_and_trees)
        # The published file also lists the test videos, so the folders say which ones are scored.
        videos, present = read_json(download, entry)["videos"], folders.videos_in(download, tree)
        names = download.usable_names(sorted(present), present, tree, "the download")
        return {name: _sequence(download, tree, name, videos[name]) for name in names}


def _split_and_trees(match: re.Match[str], _folder: str) -> tuple[str, list[str]]:
    return match[2], [f"{match.string[: match.start(1)]}{match[2]}/Annotations/"]


def _sequence(download: Download, tree: str, name: str, video: Node) -> AnnotatedSequence:
    frames, expressions = video["frames"].frames(), video["expressions"].members()
    masks = folders.masks_by_target(download, tree, name)
    if unlisted := sorted(masks.keys() - expressions.keys()):
        raise video["expressions"].fault(
            f'has no "{shown(unlisted[0])}", which is a folder of {shown(tree + name)}'
        )
    for key, about in expressions.items():
        listed.require_masks(about, frames, masks.get(key, ()), f"{tree}{name}/{key}")
    scored = {key: {frame: masks[key][frame] for frame in frames} for key in expressions}
    return AnnotatedSequence(
        frames,
        PngMasks(download.source, scored, TRUTH_LIMITS),
        tuple(folders.expression(key, about, frames) for key, about in expressions.items()),
        images=folders.images_in(download, f"{tree.removesuffix('Annotations/')}JPEGImages/{name}", frames),
    )
