"""BURST: every object of 482 classes is found and tracked. HOTA judges the masks by their bounding boxes."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from maskboard.protocols import (
    HOTA_PARTS,
    Annotations,
    Column,
    Detection,
    Detections,
    Download,
    JsonBenchmark,
    Listing,
    Overlaps,
    Plot,
    PublicFacts,
    Scores,
    State,
    Table,
    Track,
    Upload,
    Video,
    assign,
    box_ious,
    hota_by_level,
    hota_plot,
    hota_sums,
    read_burst_results,
    read_burst_truth,
    true_detections,
)

# The benchmark's class ids. The common classes are those that COCO has too.
COMMON = frozenset({
    4, 13, 34, 35, 36, 41, 45, 58, 60, 78, 79, 81, 91, 95, 99, 118, 126, 133, 139, 154, 174, 185, 211, 221,
    229, 235, 237, 276, 299, 347, 371, 382, 392, 428, 429, 452, 475, 480, 502, 544, 579, 621, 625, 642, 699,
    714, 717, 729, 747, 779, 805, 829, 852, 896, 926, 937, 961, 979, 980, 982, 993, 1001, 1018, 1038, 1057,
    1091, 1097, 1099, 1115, 1117, 1122, 1132, 1135, 1144, 1155, 1162, 1215, 1229,
})  # fmt: skip
DISTRACTORS = frozenset({
    20, 63, 108, 180, 188, 204, 212, 247, 303, 403, 407, 415, 490, 504, 507, 513, 529, 567, 569, 588, 672,
    691, 702, 708, 711, 720, 736, 737, 798, 813, 815, 827, 831, 851, 877, 883, 912, 971, 976, 1130, 1133,
    1134, 1169, 1184, 1220,
})  # fmt: skip
MERGED = {504: 347, 720: 347, 912: 529, 967: 529, 207: 554, 153: 943, 201: 1175}
MAX_MASKS_A_FRAME = 300

_GROUPS = ("all", "common", "uncommon")
_Places = dict[int, list[int]]  # by frame, the places of some masks among a video's


class Burst(JsonBenchmark):
    name = "burst"
    title = "BURST"
    summary = "every object of the listed classes is found and tracked, and judged by its bounding boxes"
    checked_against = "the BURST authors' scorer"
    truth_help = "A file with sequences and their masks, such as val/all_classes.json."
    packing_help = "It lists sequences as the truth does. Only each mask's bounding box is scored."
    target_noun = "track"
    listing = Listing(position=33, usual_splits=("val", "test"), signature=(r"all_classes\.json",))
    columns = tuple(
        Column(
            f"{part}_{group}",
            f"{part}_{group} is {HOTA_PARTS[part]}. It averages {group} classes, on bounding boxes.",
            detail_of="" if part == "HOTA" or group == "all" else f"{part}_all",
        )
        for part in ("HOTA", "DetA", "AssA")
        for group in _GROUPS
    )
    is_class_guided: ClassVar[bool] = True  # Otherwise a track's id says which true track it follows.

    def read_truth(self, download: Download) -> Annotations:
        return read_burst_truth(download)

    def read_results(self, upload: Upload, manifest: PublicFacts) -> Iterator[tuple[str, Detections]]:
        return read_burst_results(upload, manifest, with_classes=self.is_class_guided)

    def empty_results(self, manifest: PublicFacts) -> Any:
        return {"sequences": []}

    drawing_help = "All tracks are drawn as one mask, whatever their class, even those that are not scored."

    def masks_to_draw(
        self, video: Video, predictions: list[Detections], frame: int
    ) -> tuple[list[str | None], list[str | None]]:
        def in_frame(sides: list[Detections]) -> list[str | None]:
            masks = (pair for side in sides for pair in zip(side.about, side.masks.counts, strict=True))
            return [text for about, text in masks if about.frame == frame]

        return in_frame([true_detections(video)]), in_frame(predictions)

    def score_sequence(self, video: Video, predictions: list[Detections]) -> State:
        """HOTA's sums for each class that has a mask left."""
        true = true_detections(video)
        (sent,) = predictions or [Detections([], Track.of_counts([], true.masks.pixels))]
        counted = {at: mask for at, mask in enumerate(true.about) if mask.category not in DISTRACTORS}
        true_places, sent_places = _by_class(counted), _by_class(self._kept(sent.about, counted))
        true_boxes, sent_boxes = true.masks.boxes(video.height), sent.masks.boxes(video.height)
        true_ids, sent_ids = _track_numbers(true, true_places), _track_numbers(sent, sent_places)

        def overlaps(category: int) -> Iterator[Overlaps]:
            truths, masks = true_places[category], sent_places[category]
            counts_alone = not self.is_class_guided or category in video.truth["neg"]
            for frame in sorted({*truths, *(masks if counts_alone else ())}):
                rows, columns = (np.array(side.get(frame, []), np.intp) for side in (truths, masks))
                ious = box_ious(true_boxes[rows], sent_boxes[columns])
                if self.is_class_guided and category in video.truth["not_exhaustive"]:
                    matched = _matched(ious)  # The others may be objects that nobody annotated.
                    columns, ious = columns[matched], ious[:, matched]
                yield Overlaps(true_ids[rows], sent_ids[columns], ious)

        clips = {key: list(overlaps(key)) for key in sorted({*true_places, *sent_places} - DISTRACTORS)}
        return {key: hota_sums(frames).tolist() for key, frames in clips.items() if frames}

    def _kept(self, sent: Sequence[Detection], counted: Mapping[int, Detection]) -> dict[int, Detection]:
        """The best predictions in each frame that has a true mask, by their places."""
        frames: _Places = {mask.frame: [] for mask in counted.values()}
        classes = {mask.track: mask.category for mask in counted.values()}
        for at, mask in enumerate(sent):
            if mask.frame in frames and (self.is_class_guided or mask.track in classes):
                frames[mask.frame].append(at)
        for places in frames.values():
            if len(places) > MAX_MASKS_A_FRAME:  # Only then does the official scorer leave the file's order.
                places[:] = sorted(places, key=lambda at: -sent[at].score)[:MAX_MASKS_A_FRAME]
        return {
            at: sent[at] if self.is_class_guided else sent[at]._replace(category=classes[sent[at].track])
            for places in frames.values()
            for at in places
        }

    def combine(self, states: Sequence[State]) -> dict[str, float | None]:
        figures = _figures(states, np.ones((1, len(states))))
        return {name: None if np.isnan(value) else float(value) for name, (value,) in figures.items()}

    def resample(self, states: Sequence[State], column: Column, counts: NDArray[Any]) -> Scores:
        return _figures(states, counts)[column.name]

    def explain(self, states: Sequence[State], public: Mapping[str, Any]) -> Sequence[Table | Plot]:
        sums = {key: one for key, one in _class_sums(states, np.ones(len(states))) if one[0]}
        if not sums:
            return ()
        by_level = hota_by_level(np.array(list(sums.values())))
        means = np.array([values.mean(axis=1) for values in by_level.values()]).T
        groups = {group.capitalize(): [_is_in(key, group) for key in sums] for group in _GROUPS}
        parts = {group: means[held].mean(axis=0).tolist() for group, held in groups.items() if any(held)}
        labels = [f"{public['categories'].get(str(key), 'Class')} ({key})" for key in sums]
        classes = dict(sorted(zip(labels, means.tolist(), strict=True)))
        return [
            Table("HOTA's parts, on bounding boxes", "Classes", tuple(by_level), parts),
            hota_plot({part: values.mean(axis=0) for part, values in by_level.items()}),
            Table("HOTA by class", "Class", tuple(by_level), classes),
        ]


def _by_class(masks: Mapping[int, Detection]) -> dict[int, _Places]:
    places: dict[int, _Places] = defaultdict(lambda: defaultdict(list))
    for at, mask in masks.items():
        places[MERGED.get(mask.category, mask.category)][mask.frame].append(at)
    return places


def _track_numbers(video: Detections, by_class: Mapping[int, _Places]) -> NDArray[np.intp]:
    """Each mask's track, numbered from 0 within its class."""
    numbers = np.zeros(len(video.about), np.intp)
    for frames in by_class.values():
        places = [at for some in frames.values() for at in some]
        numbers[places] = np.unique([video.about[at].track for at in places], return_inverse=True)[1]
    return numbers


def _matched(ious: Scores) -> NDArray[np.intp]:
    """The predictions that are assigned a truth at an IoU of 0.5 or more, in file order."""
    close = np.where(ious < 0.5 - 2.0**-52, 0, ious)
    rows, columns = assign(close)
    return np.sort(columns[close[rows, columns] > 0])


def _is_in(category: int, group: str) -> bool:
    return group in ("all", "common" if category in COMMON else "uncommon")


def _class_sums(states: Sequence[State], counts: NDArray[Any]) -> Iterator[tuple[int, Scores]]:
    """Each class with its sums, for one row of counts or for each of many."""
    videos = defaultdict(list)
    for place, state in enumerate(states):
        for key in state:
            videos[key].append(place)
    for key, places in sorted(videos.items()):
        yield int(key), counts[..., places] @ np.array([states[place][key] for place in places])


def _figures(states: Sequence[State], counts: NDArray[Any]) -> dict[str, Scores]:
    """Every column for each row of counts. A class counts in the draws that hold a true mask of it."""
    totals = {group: np.zeros((len(HOTA_PARTS), len(counts))) for group in _GROUPS}
    classes = {group: np.zeros(len(counts)) for group in _GROUPS}
    for key, sums in _class_sums(states, counts):
        means = [values.mean(axis=1) for values in hota_by_level(sums).values()]  # Without truth all are 0.
        for group in _GROUPS:
            if _is_in(key, group):
                totals[group] += means
                classes[group] += sums[:, 0] > 0
    return {
        f"{part}_{group}": total / np.where(classes[group] > 0, classes[group], np.nan)
        for group in _GROUPS
        for part, total in zip(HOTA_PARTS, totals[group], strict=True)
    }
