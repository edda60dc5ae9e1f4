"""Downloads whose metadata lists the videos and their targets."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import ClassVar

from maskboard.scoring.archives.sources import Entry
from maskboard.scoring.contract.base import Benchmark
from maskboard.scoring.contract.columns import Measure
from maskboard.scoring.contract.download import AnnotatedSequence, Download, unusable
from maskboard.scoring.contract.metadata import Node
from maskboard.scoring.contract.targets import TARGET_NAME, Target
from maskboard.scoring.masks.ids import VOID
from maskboard.scoring.masks.shapes import Scores, Shape
from maskboard.scoring.problems.findings import Finding
from maskboard.scoring.problems.messages import MAX_NAMES, frame_list, listed, shown
from maskboard.scoring.protocols.common.measures import (
    F_MEASURE,
    J_MEASURE,
    boundary_accuracy,
    region_similarity,
)

SEEN, UNSEEN = "seen", "unseen"
NO_SCORER = "No scorer by the benchmark's authors was found."


class Listed(Benchmark):
    """The base of protocols whose metadata lists the videos. They measure J and F as DAVIS does."""

    measures: ClassVar[tuple[Measure, ...]] = (J_MEASURE, F_MEASURE)

    def measure(self, true: Shape, predicted: Shape) -> Sequence[Scores]:
        return region_similarity(true, predicted), boundary_accuracy(true, predicted)


def folder_of(entry: Entry) -> str:
    """An entry's folder, which is empty or ends in a slash."""
    return entry.path.removesuffix(entry.name)


def last_name(folder: str) -> str:
    return folder.rstrip("/").rpartition("/")[2]


def beside(download: Download, entry: Entry, name: str) -> Entry | None:
    return next((other for other in download.folders[entry.folder] if other.name.lower() == name), None)


def choose_metadata(
    download: Download,
    pattern: str,
    example: str,
    split_and_trees: Callable[[re.Match[str], str], tuple[str, Sequence[str]]],
) -> tuple[Entry, str]:
    """One split's metadata file, and the folder of its masks.

    From a path that ends in `pattern`, and its folder, `split_and_trees` gives the split's name and the
    folders where its masks may be. Downloads also describe splits whose masks they lack.
    """
    described, with_masks = [], []
    folders = [f"{folder}/" for folder in download.folders]
    for match, entry in download.documents(pattern):
        split, trees = split_and_trees(match, folder_of(entry))
        described.append((split, (entry, trees[0])))
        if present := [tree for tree in trees if any(folder.startswith(tree) for folder in folders)]:
            with_masks.append((split, (entry, present[0])))
    wanted = [split for split in described if split[0] == download.subset]
    missing = f"The truth has no file such as {example}, which this protocol needs. Give the whole download."
    _, (entry, tree) = download.choose_split(wanted or with_masks or described, missing)
    if (entry, tree) not in (place for _, place in with_masks):
        raise unusable("missing_annotations", f"{shown(entry.path)} needs its masks in {shown(tree)}.")
    return entry, tree


def listed_videos(download: Download, metadata: Node, tree: str) -> dict[str, Node]:
    """The metadata's videos that have a folder of masks. The others are reported."""
    videos, present = metadata["videos"].members(), download.mask_trees.get(tree, set())
    if unlisted := sorted(present - videos.keys()):
        text = f"Left out of the truth, since {shown(metadata.file)} does not list them"
        download.warnings.append(Finding("skipped_folders", f"{text}: {listed(unlisted, MAX_NAMES)}."))
    return {name: videos[name] for name in download.usable_names(videos, present, tree, shown(metadata.file))}


def object_id(name: object, place: Node) -> str:
    number = replace(place, value=name).number()
    if not 0 < number < VOID:
        raise place.fault(f"has the id {number}, but ids run from 1 to {VOID - 1}")
    return str(number)


def target_name(name: str, place: Node) -> str:
    """Check a target's name, which becomes a folder's name and the last part of a row's."""
    if not re.fullmatch(TARGET_NAME, name):
        raise place.fault("must be named with at most 40 letters, digits and hyphens")
    return name


def require_masks(place: Node, frames: Iterable[int], present: Iterable[int], folder: str) -> None:
    if absent := set(frames) - set(present):
        raise place.fault(f"needs {frame_list(absent)}, but {shown(folder)} has no such mask")


def sequence_with(
    download: Download, tree: str, name: str, place: Node, targets: Sequence[Target]
) -> dict[str, AnnotatedSequence]:
    """The sequence by its name, or nothing if none of its objects has a frame to score."""
    if len({target.name for target in targets}) < len(targets):
        raise place.fault("lists an object twice")
    sequence = download.sequence_in(tree, name)
    first_masks_only = len(sequence.frames) <= len(targets)
    for target in targets:
        if first_masks_only and not set(target.frames) <= set(sequence.frames):
            text = f"{shown(place.file)} lists frames that have no mask, as if each object had only its first"
            download.problems.add("first_frames_only", name, text)
            return {}
        require_masks(place, target.frames, sequence.frames, tree + name)
    if unscored := [target.name for target in targets if not target.frames]:
        text = f"In {shown(name)}, object {listed(unscored)} has no frame to score, and gets no row."
        download.warnings.append(Finding("unscored_object", text))
    scored = tuple(sorted((target for target in targets if target.frames), key=lambda t: int(t.name)))
    return {name: replace(sequence, targets=scored)} if scored else {}
