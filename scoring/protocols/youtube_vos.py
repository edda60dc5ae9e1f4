"""YouTube-VOS: objects may start late, and categories that training never showed count for half."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import cache

import numpy as np
from numpy.typing import NDArray

from maskboard.protocols import (
    J_AND_F,
    SEEN,
    UNSEEN,
    AnnotatedSequence,
    Column,
    Download,
    F,
    Finding,
    J,
    Listed,
    Listing,
    MaskRules,
    Node,
    Scores,
    Shape,
    Target,
    beside,
    boundary_accuracy,
    choose_metadata,
    last_name,
    listed_videos,
    object_id,
    read_json,
    region_similarity,
    sequence_with,
)

SHORT_SIDE = 360  # F is measured at this size, in pixels.
_TRAINING_CATEGORIES = """
    airplane ape bear bike bird boat bucket bus camel cat cow crocodile deer dog dolphin duck eagle
    earless_seal elephant fish fox frisbee frog giant_panda giraffe hand hat hedgehog horse knife leopard
    lion lizard monkey motorbike mouse owl paddle parachute parrot penguin person plant rabbit raccoon sedan
    shark sheep sign skateboard snail snake snowboard squirrel surfboard tennis_racket tiger toilet train
    truck turtle umbrella whale zebra
"""
SEEN_CATEGORIES = frozenset(_TRAINING_CATEGORIES.split())
_BY_GROUP = tuple(
    replace(
        column,
        name=f"{column.name}_{group}",
        label=f"{column.name} {group}",
        help=f"{column.help} An object is seen if the training set has its category.",
        group=group,
    )
    for column in (J, F)
    for group in (SEEN, UNSEEN)
)
_UNGROUPED = replace(J_AND_F, mean_of=(J, F))


class _Overall(Column):
    """The mean of the four groups' figures. Where objects have no group, it is the mean of J and F."""

    def of_rows(self, rows: Collection[Mapping[str, float | None]]) -> float | None:
        return super().of_rows(rows) if super().weights(rows) else _UNGROUPED.of_rows(rows)

    def weights(self, rows: Collection[Mapping[str, float | None]]) -> list[tuple[str, float]]:
        return super().weights(rows) or _UNGROUPED.weights(rows)


def _category(about: Node) -> str | None:
    """The 2018 validation metadata has null for every category."""
    return about["category"].text() if about["category"].value is not None else None


@cache
def nearest_pixels(length: int, new_length: int) -> NDArray[np.intp]:
    """The pixels that Pillow picks to resize an axis. It sums its steps, which affects rounding."""
    steps = np.full(new_length, length / new_length)
    steps[0] /= 2
    return steps.cumsum().astype(np.intp)


class YouTubeVos(Listed):
    name = "youtube-vos"
    title = "YouTube-VOS"
    summary = "seen and unseen categories; each object's first mask is given"
    unofficial_because = "The organizers' scorer could not be obtained. This follows one account of it."
    truth_help = "The download as it unpacks: valid/meta.json, and valid/Annotations/VIDEO/00000.png."
    columns = (
        _Overall("Overall", "Overall is the mean of J and F, seen and unseen.", mean_of=_BY_GROUP),
        *_BY_GROUP,
    )
    masks = MaskRules(needs_metadata_for="each object's frames and category")
    listing = Listing(position=12, signature=(r"meta\.json",))

    @property
    def row_columns(self) -> tuple[Column, ...]:
        return J, F

    def find_truth(self, download: Download) -> dict[str, AnnotatedSequence]:
        entry, tree = choose_metadata(
            download,
            r"meta\.json",
            "valid/meta.json",
            lambda _, folder: (last_name(folder), [f"{folder}Annotations/"]),
        )
        own_list = beside(download, entry, "seen_categories.txt")
        seen = set(download.lines(own_list, "bad_metadata") if own_list else SEEN_CATEGORIES)
        sequences: dict[str, AnnotatedSequence] = {}
        videos = listed_videos(download, read_json(download, entry), tree)
        categories = {_category(o) for video in videos.values() for o in video["objects"].members().values()}
        groups = {category: SEEN if category in seen else UNSEEN for category in categories}
        if None in categories:
            groups = dict.fromkeys(categories, "")
            text = (
                "The metadata lacks categories, so there are no seen and unseen figures. Overall is the mean "
                "of J and F over all objects, which is not the official figure."
            )
            download.warnings.append(Finding("no_categories", text))
        for name, video in videos.items():
            targets = [
                Target(object_id(key, about), about["frames"].frames()[1:], groups[_category(about)])
                for key, about in video["objects"].members().items()
            ]
            sequences |= sequence_with(download, tree, name, video["objects"], targets)
        return sequences

    def measure(self, true: Shape, predicted: Shape) -> Sequence[Scores]:
        height, width = true.geometry.height, true.geometry.width
        scale = SHORT_SIDE / min(height, width)
        rows, columns = nearest_pixels(height, int(height * scale)), nearest_pixels(width, int(width * scale))
        resized = true.resampled(rows, columns), predicted.resampled(rows, columns)
        return region_similarity(true, predicted), boundary_accuracy(*resized)
