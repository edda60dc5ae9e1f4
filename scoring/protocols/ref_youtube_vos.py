"""Ref-YouTube-VOS: a sentence names one object."""

import re
from dataclasses import replace

from maskboard.protocols import (
    J_AND_F,
    TRUTH_LIMITS,
    AnnotatedSequence,
    Download,
    F,
    FolderPerTarget,
    J,
    Listing,
    Node,
    PngMasks,
    choose_metadata,
    expression,
    images_in,
    listed_videos,
    masks_by_target,
    object_id,
    read_json,
    require_masks,
    shown,
    videos_in,
)
from maskboard.scoring.masks.objects_in_ids import ObjectsInIds
from maskboard.scoring.protocols.common.listed import NO_SCORER

_EXPRESSIONS = r"(meta_expressions)/([^/]+)/meta_expressions\.json"
# The published file lists 507 videos. Of those, 202 are for validation and 305 for testing.
_WHOLE_SPLITS = {(507, 202), (507, 305)}


class RefYouTubeVos(FolderPerTarget):
    name = "ref-youtube-vos"
    title = "Ref-YouTube-VOS"
    summary = "an object is named by a sentence"
    unofficial_because = f"{NO_SCORER} J and F are those of DAVIS, over all listed frames."
    truth_help = (
        "meta_expressions/valid/meta_expressions.json, and valid/Annotations/VIDEO/EXPRESSION/00000.png."
    )
    target_noun = "expression"
    columns = (replace(J_AND_F, name="Overall", help="Overall is the mean of J and F."), J, F)
    listing = Listing(position=18, signature=(_EXPRESSIONS,))

    def find_truth(self, download: Download) -> dict[str, AnnotatedSequence]:
        example = "meta_expressions/valid/meta_expressions.json"
        entry, tree = choose_metadata(download, _EXPRESSIONS, example, _split_and_trees)
        metadata, present = read_json(download, entry), videos_in(download, tree)
        if not present and tree in download.mask_trees:
            in_ids = listed_videos(download, metadata, tree)
            return {name: _training_sequence(download, tree, name, video) for name, video in in_ids.items()}
        # The published file also lists the test videos, so the folders say which ones are scored.
        videos = metadata["videos"]
        if (len(videos.members()), len(present)) not in _WHOLE_SPLITS:
            download.unannotated = videos.members().keys() - present
        names = download.usable_names(sorted(present), present, tree, "the download")
        return {name: _sequence(download, tree, name, videos[name]) for name in names}


def _split_and_trees(match: re.Match[str], _folder: str) -> tuple[str, list[str]]:
    return match[2], [f"{match.string[: match.start(1)]}{match[2]}/Annotations/"]


def _training_sequence(download: Download, tree: str, name: str, video: Node) -> AnnotatedSequence:
    """The training split has masks of ids, and each expression names its object by `obj_id`."""
    frames, expressions = video["frames"].frames(), video["expressions"].members()
    whole = download.sequence_in(tree, name)
    require_masks(video["frames"], frames, whole.frames, tree + name)
    ids = {key: int(object_id(about["obj_id"].value, about["obj_id"])) for key, about in expressions.items()}
    targets = tuple(expression(key, about, frames) for key, about in expressions.items())
    return replace(whole, frames=frames, masks=ObjectsInIds(whole.masks, ids, frames), targets=targets)


def _sequence(download: Download, tree: str, name: str, video: Node) -> AnnotatedSequence:
    frames, expressions = video["frames"].frames(), video["expressions"].members()
    masks = masks_by_target(download, tree, name)
    if unlisted := sorted(masks.keys() - expressions.keys()):
        raise video["expressions"].fault(
            f'has no "{shown(unlisted[0])}", which is a folder of {shown(tree + name)}'
        )
    for key, about in expressions.items():
        require_masks(about, frames, masks.get(key, ()), f"{tree}{name}/{key}")
    scored = {key: {frame: masks[key][frame] for frame in frames} for key in expressions}
    return AnnotatedSequence(
        frames,
        PngMasks(download.source, scored, TRUTH_LIMITS),
        tuple(expression(key, about, frames) for key, about in expressions.items()),
        images=images_in(download, f"{tree.removesuffix('Annotations/')}JPEGImages/{name}", frames),
    )
