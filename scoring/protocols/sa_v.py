"""SA-V: masklets that may overlap, each scored from when it or its prediction first shows."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from maskboard.protocols import (
    F_MEASURE,
    J_AND_F,
    J_MEASURE,
    TRUTH_LIMITS,
    AnnotatedSequence,
    Curves,
    Download,
    F,
    FolderPerTarget,
    J,
    Listing,
    Measure,
    Node,
    PngMasks,
    Report,
    Scores,
    SequenceFacts,
    Shape,
    Target,
    ValuesByFrame,
    choose_metadata,
    masks_by_target,
    plural,
    shown,
    target_name,
    videos_in,
)

_ANNOTATIONS = "Annotations_6fps/"
_LIST = r"sav_([^/]+)\.txt"


class SaV(FolderPerTarget):
    name = "sa-v"
    title = "SA-V"
    summary = "objects and their parts, which may overlap; each one's first mask is given"
    checked_against = "the SA-V authors' scorer"
    truth_help = (
        "The download as it unpacks: sav_val/sav_val.txt, and sav_val/Annotations_6fps/VIDEO/000/00000.png."
    )
    measures = (J_MEASURE, F_MEASURE, Measure("either_shows"))
    columns = (J_AND_F, J, F)
    masks = replace(FolderPerTarget.masks, two_values_only=True)
    listing = Listing(position=14, usual_splits=("val", "test"), signature=(r"sav_[^/]+\.txt",))

    def find_truth(self, download: Download) -> dict[str, AnnotatedSequence]:
        if download.subset:
            download.subset = download.subset.removeprefix("sav_")
        if not download.documents(_LIST) and (trees := _trees_of_masklets(download)):
            _, tree = download.choose_split(((_split_of(download, tree), tree) for tree in trees), "")
            wanted, listing = sorted(videos_in(download, tree)), "the download"
        else:
            entry, tree = choose_metadata(
                download,
                _LIST,
                "sav_val/sav_val.txt",
                lambda match, folder: (match[1], [folder + _ANNOTATIONS]),
            )
            wanted, listing = download.lines(entry), shown(entry.path)
        names = download.usable_names(wanted, videos_in(download, tree), tree, listing)
        sequences = {name: _sequence(self, download, tree, name) for name in names}
        return {name: sequence for name, sequence in sequences.items() if sequence.targets}

    def scored_frames(self, frames: tuple[int, ...]) -> tuple[int, ...]:
        return frames[1:-1]

    def review_truth(
        self, sequence: SequenceFacts, values: Mapping[str, ValuesByFrame], problems: Report, warnings: Report
    ) -> None:
        for target, by_frame in values.items():
            if not any(by_frame.values()):
                text = "it is empty in every frame between its first and its last"
                problems.add("empty_object", f"{sequence.name}/{target}", text)

    def measure(self, true: Shape, predicted: Shape) -> Sequence[Scores]:
        return *super().measure(true, predicted), ((true.area | predicted.area) > 0).astype(np.float64)

    def first_scored(self, curves: Curves) -> int:
        return int(curves["either_shows"].argmax())


def _trees_of_masklets(download: Download) -> list[str]:
    """The folders that hold VIDEO/000/00000.png, which is all that the official scorer is given."""
    videos = (video for video, names in download.mask_trees.items() if video and all(map(str.isdigit, names)))
    return sorted({re.sub("[^/]+/$", "", video) for video in videos})


def _split_of(download: Download, tree: str) -> str:
    names = re.findall("(?<=/)sav_(train|val|test)/", f"{download.location}/{tree}")
    return names[-1] if names else ""


def _sequence(protocol: SaV, download: Download, tree: str, name: str) -> AnnotatedSequence:
    masks, targets = masks_by_target(download, tree, name), []
    for target, files in masks.items():
        target_name(target, Node(target, tree + name, f"the folder {target}"))
        if scored := protocol.scored_frames(tuple(files)):
            targets.append(Target(target, scored))
        else:
            code = "first_frames_only" if len(files) == 1 else "no_scored_frames"
            download.problems.add(code, f"{name}/{target}", f"it has {plural(len(files), 'mask')}")
    frames = tuple(sorted({frame for files in masks.values() for frame in files}))
    folder = f"{tree.removesuffix(_ANNOTATIONS)}JPEGImages_24fps/{name}"
    images = download.numbered_files(folder, ("jpg", "jpeg"), name)
    return AnnotatedSequence(
        frames,
        PngMasks(download.source, masks, TRUTH_LIMITS),
        tuple(targets),
        images={frame: images[frame] for frame in frames if frame in images},
        video_frames=tuple(images),
    )
