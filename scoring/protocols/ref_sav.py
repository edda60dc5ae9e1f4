"""Ref-SAV: long and short sentences about SA-V's videos. The two kinds weigh equally."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import ClassVar

from maskboard.protocols import (
    F_MEASURE,
    J_AND_F,
    J_MEASURE,
    AnnotatedSequence,
    Column,
    Download,
    Entry,
    F,
    FolderPerTarget,
    Geometry,
    J,
    Listing,
    Measure,
    Members,
    Node,
    Scores,
    Shape,
    beside,
    folder_of,
    group_at,
    intersection_and_union,
    mean,
    read_json,
    read_members,
    shown,
    unusable,
    with_groups,
)
from maskboard.scoring.protocols.mevis import NO_TARGET, Mevis, run_length_sequence

ACCURACY = Column("A", "A is the share of all pixels that are right.", lambda curves: mean(curves["a"]))


class RefSav(FolderPerTarget):
    name = "ref-sav"
    title = "Ref-SAV"
    summary = "an object is named by a long or a short sentence"
    checked_against = "the Sa2VA authors' scorer"
    truth_help = "The download as it unpacks: meta_expressions_valid.json and mask_dict.json."
    target_noun = "expression"
    packing_help = Mevis.packing_help
    measures: ClassVar[tuple[Measure, ...]] = (J_MEASURE, F_MEASURE, Measure("a"))
    columns = with_groups((J_AND_F, J, F, ACCURACY), ("long", "short"), weigh_equally=True)
    masks = replace(Mevis.masks, needs_metadata_for="the kind of each expression")
    listing = Listing(
        position=21, usual_splits=("valid",), signature=(r"mask_dict\.json", r"meta_expressions_valid\.json")
    )
    expression_file: ClassVar[str] = "meta_expressions_{}.json"  # with a place for the split's name
    groups: ClassVar[Mapping[str, str]] = {"0": "long", "1": "short"}  # by `type_id`

    def measure(self, true: Shape, predicted: Shape) -> Sequence[Scores]:
        both, either = intersection_and_union(true, predicted)
        accuracy = 1 - (either - both) / (true.geometry.width * true.geometry.height)
        return *super().measure(true, predicted), accuracy

    def find_truth(self, download: Download) -> dict[str, AnnotatedSequence]:
        pattern = self.expression_file.replace(".", r"\.").format("([^/]*[^/_])")
        splits = [(match[1], entry) for match, entry in download.documents(pattern)]
        missing = f"The truth has no file such as {self.expression_file.format('valid')}."
        return self.read_split(download, download.choose_split(splits, missing)[1])

    def read_split(self, download: Download, entry: Entry) -> dict[str, AnnotatedSequence]:
        videos = read_json(download, entry)["videos"].members()
        masks = members_beside(download, entry, "mask_dict.json")
        return {
            name: self._sequence(download, f"{folder_of(entry)}JPEGImages/{name}", videos[name], masks)
            for name in download.usable_names(videos, videos, "", shown(entry.path))
        }

    def _sequence(self, download: Download, images: str, video: Node, masks: Members) -> AnnotatedSequence:
        stated = Geometry(video["width"].number(), video["height"].number())
        sequence, targets = run_length_sequence(download, images, video, masks, stated), []
        if not (stated.width and stated.height) or sequence.masks.end_sizes() != [stated]:
            raise video.fault(
                f"gives the size {stated.width}x{stated.height}, which is not that of its masks"
            )
        for target in sequence.targets:
            about = video["expressions"][target.name]
            group = group_at(about["type_id"], self.groups)
            if target.group == NO_TARGET and NO_TARGET not in self.groups.values():
                raise about["anno_id"].fault("is empty, but every expression of this protocol has a target")
            targets.append(replace(target, group=group))
        return replace(sequence, targets=tuple(targets))


def members_beside(download: Download, entry: Entry, name: str) -> Members:
    if not (file := beside(download, entry, name)):
        raise unusable("missing_metadata", f"There is no {name} beside {shown(entry.path)}.")
    return read_members(download, file)
