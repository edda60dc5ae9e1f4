"""LVOS: videos of minutes, in which each object has a range of frames."""

from collections.abc import Mapping
from dataclasses import replace
from math import sqrt

import numpy as np

from maskboard.protocols import (
    F_MEASURE,
    J_AND_F,
    J_MEASURE,
    SEEN,
    UNSEEN,
    AnnotatedSequence,
    Column,
    Curves,
    Download,
    F,
    Finding,
    J,
    Listed,
    Listing,
    MaskRules,
    Node,
    Target,
    as_mean,
    beside,
    choose_metadata,
    listed_videos,
    object_id,
    read_json,
    sequence_with,
    shown,
)

STEP = 5  # Every fifth frame is annotated.
_MAX_FRAMES = 1_000_000  # of one object
# The validation videos that the LVOS authors' scorer (LingyiHongfd/lvos-evaluation) counts as unseen.
_UNSEEN_VIDEOS = """
    058oeZ2p 3bvEjhOT 49TNsJzk 6mNj04tC 711gAS21 8lxxCA5h 9NA8c5C3 9RoNInYO 9oLyy7aJ FiQUhyRi FiRTBMg2
    FmzvB44A IlvtT6D6 JGG6MrhF K3OUeINk LWVlKBlK LY2zehlH N6CONZUW Oj1z5fO0 PQfn7XV2 QE1wMR58 Qf9YVXOW
    R3UJGYwy SRRojucs YfoFnMgm ZFqAoImI afoR2rH6 beR0WT11 bwcKqVSN cdzAjcuN dtHbJvYy eEcUJVBZ gdqCcvs2
    gw84JOqH m37l7ti1 nfcT3owb nwflTTf1 o36i3YWC p9RjdKoh pMntJwSQ q2HE4zaM rvwT3piq tAyQIobn v3uNUctx
    vJ8W2TO5 wrrX6bxv xQZlxhxV xpI7xRWN yWnanBID yfzVCnvU yxCvN6OJ
"""


def _deviation(curves: Curves) -> float:
    """The official scorer rounds the variance before it takes the root."""
    return sqrt(np.round(np.var((curves["j"] + curves["f"]) / 2), 4))


def _with_groups(column: Column) -> tuple[Column, ...]:
    """A global mean is that of the seen and the unseen figure, and not that of the rows."""
    main = as_mean(column)
    groups = tuple(
        replace(
            column,
            name=f"{column.name}-{group}-Mean",
            label=f"{column.name} {group}",
            help="Unseen objects are of categories that the training set lacks.",
            group=group,
            detail_of=main.name,
        )
        for group in (SEEN, UNSEEN)
    )
    return replace(main, mean_of=groups), *groups


_V = Column(
    "V",
    "V is how much J&F varies over a video, so lower is better.",
    _deviation,
    higher_is_better=False,
    highest=0.5,
)
_J_COLUMNS, _F_COLUMNS, _V_COLUMNS = map(_with_groups, (J, F, _V))


class Lvos(Listed):
    name = "lvos"
    title = "LVOS"
    summary = "long videos; each object's first mask is given"
    checked_against = "the LVOS authors' scorer"
    truth_help = (
        "The download as it unpacks: valid/valid_meta.json and valid/Annotations/VIDEO/00000001.png. "
        "Other splits need an unseen_videos.txt beside the JSON file."
    )
    measures = (replace(J_MEASURE, column="J-Mean"), replace(F_MEASURE, column="F-Mean"))
    columns = (
        replace(as_mean(J_AND_F), of_frames=None, mean_of=(_J_COLUMNS[0], _F_COLUMNS[0])),
        *_J_COLUMNS,
        *_F_COLUMNS,
        *_V_COLUMNS,
    )
    masks = MaskRules(needs_metadata_for="each object's frames, and which are unseen")
    listing = Listing(position=13, signature=(r"[^/]+_meta\.json",))

    def find_truth(self, download: Download) -> dict[str, AnnotatedSequence]:
        entry, tree = choose_metadata(
            download,
            r"([^/]+)_meta\.json",
            "valid/valid_meta.json",
            lambda match, folder: (match[1], [f"{folder}Annotations/"]),
        )
        videos, unseen = (
            listed_videos(download, read_json(download, entry), tree),
            set(_UNSEEN_VIDEOS.split()),
        )
        if unseen_list := beside(download, entry, "unseen_videos.txt"):
            unseen = set(download.text(unseen_list, "bad_metadata").split())
        elif unseen.isdisjoint(videos):
            text = (
                f"There is no unseen_videos.txt beside {shown(entry.path)}, and no video is among the "
                "validation set's unseen ones. Every object counts as seen, so the figures are unofficial."
            )
            download.warnings.append(Finding("no_unseen_list", text))
        sequences: dict[str, AnnotatedSequence] = {}
        for name, video in videos.items():
            targets = _targets(video["objects"].members(), UNSEEN if name in unseen else SEEN)
            sequences |= sequence_with(download, tree, name, video["objects"], targets)
        return sequences


def _targets(objects: Mapping[str, Node], group: str) -> list[Target]:
    return [
        Target(object_id(key, about), _frames(about["frame_range"])[1:-1], group)
        for key, about in objects.items()
    ]


def _frames(frame_range: Node) -> tuple[int, ...]:
    start, end, count = (frame_range[key].number() for key in ("start", "end", "frame_nums"))
    if end < start or end - start != STEP * (count - 1):
        raise frame_range.fault(
            f"has frame_nums {count}, which does not fit {start} to {end} in steps of {STEP}"
        )
    if count > _MAX_FRAMES:
        raise frame_range.fault(f"has more than {_MAX_FRAMES:,} frames")
    return tuple(range(start, end + 1, STEP))
