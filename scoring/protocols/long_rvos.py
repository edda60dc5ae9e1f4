"""Long-RVOS: a sentence names an object in a long video, where it also matters when the object is there."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from maskboard.protocols import (
    F_MEASURE,
    J_AND_F,
    J_MEASURE,
    TRUTH_LIMITS,
    AnnotatedSequence,
    Column,
    Curves,
    Download,
    Entry,
    F,
    FolderPerTarget,
    Geometry,
    J,
    Listing,
    Measure,
    Node,
    PngMasks,
    Scores,
    Shape,
    choose_metadata,
    expression,
    group_at,
    images_in,
    last_name,
    read_json,
    shown,
    with_groups,
)
from maskboard.scoring.masks.palette import encode_png
from maskboard.scoring.protocols.mevis import Mevis, size_of_images

_EXPRESSIONS = r"meta_expressions\.json"
_GROUPS = {"static": "static", "dynamic": "dynamic", "static+dynamic": "hybrid"}


def _over_time(curves: Curves, worth: Scores | float) -> float:
    """What the frames where both masks have a pixel are worth, over the number where either has."""
    either = curves["either"].sum()
    return float((curves["both"] * worth).sum() / either) if either else 1.0


_T_IOU = Column(
    "tIoU",
    "tIoU is the overlap in time: of the frames where either mask has a pixel, the share where both have.",
    lambda curves: _over_time(curves, 1),
)
_V_IOU = Column(
    "vIoU",
    "vIoU is tIoU with each frame weighted by its J.",
    lambda curves: _over_time(curves, curves["j"]),
)


class LongRvos(FolderPerTarget):
    name = "long-rvos"
    title = "Long-RVOS"
    summary = "an object is named by a sentence, in a long video"
    checked_against = "the Long-RVOS authors' scorer"
    truth_help = (
        "The download as it unpacks: valid/meta_expressions.json and valid/Annotations/VIDEO/OBJECT/."
    )
    target_noun = "expression"
    packing_help = Mevis.packing_help
    measures = (J_MEASURE, F_MEASURE, Measure("both"), Measure("either"))
    columns = with_groups((J_AND_F, J, F, _T_IOU, _V_IOU), tuple(_GROUPS.values()), weigh_equally=False)
    masks = replace(Mevis.masks, needs_metadata_for="the kind of each expression")
    listing = Listing(
        position=23,
        # Ref-YouTube-VOS has the same folders, but keeps its metadata apart from them.
        signature=(
            rf"(?<!meta_expressions/)(valid|test)/{_EXPRESSIONS}",
            r"Annotations/[^/\n]+/[^/\n]+/[^/\n]+\.png",
        ),
    )

    def measure(self, true: Shape, predicted: Shape) -> Sequence[Scores]:
        is_there, is_predicted = true.area > 0, predicted.area > 0
        both, either = is_there & is_predicted, is_there | is_predicted
        return *super().measure(true, predicted), both.astype(np.float64), either.astype(np.float64)

    def find_truth(self, download: Download) -> dict[str, AnnotatedSequence]:
        entry, tree = choose_metadata(
            download,
            _EXPRESSIONS,
            "valid/meta_expressions.json",
            lambda _, at: (last_name(at), [f"{at}Annotations/"]),
        )
        videos = read_json(download, entry)["videos"].members()
        names = download.usable_names(videos, videos, "", shown(entry.path))
        return {name: _sequence(download, tree, name, videos[name]) for name in names}


class _SparseMasks(PngMasks):
    """True masks where a frame without a file is empty. A stored truth gets a file for each."""

    def __init__(
        self,
        download: Download,
        files: Mapping[str, Mapping[int, Entry]],
        frames: Sequence[int],
        size: Geometry | None,
    ) -> None:
        super().__init__(download.source, files, TRUTH_LIMITS)
        self._frames, self._size_of_images = frames, size

    def end_sizes(self) -> list[Geometry]:
        return [self._size_of_images] if self._size_of_images else super().end_sizes()

    def checksums(self) -> list[int]:
        return [*super().checksums(), *(frame for files in self._files.values() for frame in (*files, -1))]

    def files_to_keep(self) -> Iterator[tuple[str, bytes]]:
        yield from super().files_to_keep()
        size = self.end_sizes()[0]
        blank = encode_png(np.zeros((size.height, size.width), np.uint8))
        for target, files in self._files.items():
            yield from ((f"{target}/{frame:05d}.png", blank) for frame in self._frames if frame not in files)


def _sequence(download: Download, tree: str, name: str, video: Node) -> AnnotatedSequence:
    frames, expressions = video["frames"].frames(), video["expressions"].members()
    objects = {key: about["obj_id"].name() for key, about in expressions.items()}
    by_object = {}
    for folder in dict.fromkeys(objects.values()):
        files = download.numbered_files(f"{tree}{name}/{folder}", ("png",), name)
        by_object[folder] = {frame: files[frame] for frame in frames if frame in files}
    images_folder = f"{tree.removesuffix('Annotations/')}JPEGImages/{name}"
    images, size = images_in(download, images_folder, frames), None
    if not any(by_object.values()) and not (size := size_of_images(download, images)):
        raise video.fault(f"has no mask, and no image in {shown(images_folder)}, so its size is unknown")
    masks = _SparseMasks(download, {key: by_object[folder] for key, folder in objects.items()}, frames, size)
    targets = tuple(
        expression(key, about, frames, group_at(about["type"], _GROUPS)) for key, about in expressions.items()
    )
    return AnnotatedSequence(frames, masks, targets, images=images)
