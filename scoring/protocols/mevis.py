"""MeViS: a sentence about motion picks out one or more objects. Its truth is run lengths, not PNGs."""

from collections.abc import Mapping
from dataclasses import replace
from io import BytesIO
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from maskboard.protocols import (
    J_AND_F,
    TRUTH_LIMITS,
    AnnotatedSequence,
    Column,
    Download,
    Entry,
    F,
    Flaw,
    FolderPerTarget,
    Geometry,
    Ids,
    J,
    Listing,
    Members,
    Node,
    RunLengthMasks,
    StringsByFrame,
    beside,
    expression,
    folder_of,
    images_in,
    last_name,
    listed,
    read_json,
    read_members,
    shown,
    unusable,
)
from maskboard.scoring.protocols.common.folders import OR_JSON

WITH_TARGET, NO_TARGET = "with target", "no target"
_MASKS = "mask_dict.json"


def _is_not_black_in_grey(colours: Ids) -> NDArray[np.bool_]:
    """The official scorer reads a prediction as grey, whatever its palette."""
    foreground: NDArray[np.bool_] = colours @ np.array([299, 587, 114], np.uint32) >= 1000
    return foreground


class Mevis(FolderPerTarget):
    name = "mevis"
    title = "MeViS"
    summary = "objects are named by a sentence about their motion"
    checked_against = "the MeViS authors' scorer"
    truth_help = "The download as it unpacks: valid_u/meta_expressions.json and valid_u/mask_dict.json."
    target_noun = "expression"
    packing_help = f"Black is background, and any other colour is the target. Targets may overlap. {OR_JSON}"
    columns: ClassVar[tuple[Column, ...]] = (J_AND_F, J, F)
    # The first of these that a split has is read. Some downloads keep version 1's name for version 2.
    expression_files: ClassVar[tuple[str, ...]] = ("meta_expressions.json", "meta_expressions_v2.json")
    masks = replace(FolderPerTarget.masks, foreground_colours=_is_not_black_in_grey)
    listing = Listing(
        position=16,
        other_tracks={"mevis-audio": "MeViS, audio"},
        signature=(r"mask_dict\.json", r"meta_expressions\.json"),
    )

    def find_truth(self, download: Download) -> dict[str, AnnotatedSequence]:
        splits = [(last_name(entry.folder), entry) for _, entry in download.documents(r"mask_dict\.json")]
        missing = f"The truth has no file such as valid_u/{_MASKS}. Of the public splits, only some have it."
        described = {last_name(entry.folder) for _, entry in download.documents(r"meta_expressions[^/]*")}
        if splits and download.subset in described - {name for name, _ in splits}:
            text = f"The set {shown(download.subset)} has no {_MASKS}. It is in {listed(dict(splits))}."
            raise unusable("missing_annotations", text)
        _, masks_file = download.choose_split(splits, missing)
        candidates = (beside(download, masks_file, name) for name in self.expression_files)
        if not (entry := next(filter(None, candidates), None)):
            text = f"There is no {self.expression_files[0]} beside {shown(masks_file.path)}."
            raise unusable("missing_metadata", text)
        videos, masks = read_json(download, entry)["videos"].members(), read_members(download, masks_file)
        sequences = {
            name: run_length_sequence(download, f"{folder_of(entry)}JPEGImages/{name}", videos[name], masks)
            for name in download.usable_names(videos, videos, "", shown(entry.path))
        }
        if any(target.group == NO_TARGET for one in sequences.values() for target in one.targets):
            if not self.yes_or_no_secret:  # Its rows would show which expressions have no target.
                text = f"{shown(entry.path)} has expressions without a target, so it is version 2 of MeViS."
                raise unusable("other_protocol", text, "Use the mevis-v2 protocol, or version 1's metadata.")
            download.recognise()
        return sequences


def run_length_sequence(
    download: Download, images_folder: str, video: Node, masks: Members, stated: Geometry | None = None
) -> AnnotatedSequence:
    """A video whose expressions name their masks by `anno_id`. Its size is `stated` where it has no mask."""
    frames, expressions = video["frames"].frames(), video["expressions"].members()
    ids = {name: _annotation_ids(about["anno_id"], masks) for name, about in expressions.items()}
    annotations = {key: masks[key] for keys in ids.values() for key in keys}
    images = images_in(download, images_folder, frames)
    size = _size_of_masks(annotations, len(frames)) or stated or size_of_images(download, images)
    if size is None:
        raise video.fault(f"has no mask, and no image in {shown(images_folder)}, so its size is unknown")

    def strings_of(name: str) -> StringsByFrame:
        by_frame = zip(frames, *(masks[key].value for key in ids[name]), strict=True)
        return {str(frame): [mask["counts"] for mask in parts if mask] for frame, *parts in by_frame}

    def origin_of(name: str) -> str:
        return f"{shown(masks.file)}, anno_id {listed(ids[name])}"

    targets = tuple(
        expression(name, about, frames, WITH_TARGET if ids[name] else NO_TARGET)
        for name, about in expressions.items()
    )
    return AnnotatedSequence(
        frames, RunLengthMasks(size, list(ids), strings_of, origin_of), targets, images=images
    )


def _annotation_ids(place: Node, masks: Members) -> list[str]:
    keys = [element.name() for element in place.elements()]
    if absent := [key for key in keys if key not in masks]:
        raise place.fault(f"names {listed(absent)}, which {shown(masks.file)} does not have")
    return keys


def _size_of_masks(annotations: Mapping[str, Node], frames: int) -> Geometry | None:
    """The size that the masks share. Each one's form is checked here, and its runs when it is read."""
    size, stated = None, None
    for annotation in annotations.values():
        if len(masks := annotation.elements()) != frames:
            raise annotation.fault(f"has {len(masks)} entries, but its video has {frames} frames")
        for mask in (mask for mask in masks if mask.value is not None):
            if not isinstance(mask["counts"].value, str):
                raise mask["counts"].fault("must be text, in COCO's compressed run-length form")
            if size is None:
                size, stated = _size(mask["size"]), mask["size"].value
            elif mask["size"].value != stated:
                raise mask["size"].fault(f"differs from {stated}, the size of the video's other masks")
    return size


def _size(place: Node) -> Geometry:
    sides = [side.number() for side in place.elements()]
    if len(sides) != 2 or not all(sides):
        raise place.fault("must be a height and a width")
    return Geometry(sides[1], sides[0])


def size_of_images(download: Download, images: Mapping[int, Entry]) -> Geometry | None:
    if not (entry := next(iter(images.values()), None)):
        return None
    from PIL import Image  # Scoring starts sooner without it.

    try:
        content = download.source.read(entry, TRUTH_LIMITS.max_frame_bytes)
        with Image.open(BytesIO(content), formats=("JPEG", "PNG")) as image:
            return Geometry(*image.size)
    except (Flaw, OSError, Image.DecompressionBombError):
        raise unusable("damaged_image", f"{shown(entry.path)} cannot be read as an image.") from None
