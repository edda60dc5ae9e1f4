"""YouTube-VOS: objects may start late, and categories that training never showed count for half."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import numpy as np
from numpy.typing import NDArray

from maskboard.protocols import (
    SEEN,
    UNSEEN,
    AnnotatedSequence,
    Column,
    Download,
    F,
    J,
    Listed,
    Listing,
    MaskRules,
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
        Column("Overall", "Overall is the mean of J and F, seen and unseen.", mean_of=_BY_GROUP),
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
        for name, video in listed_videos(download, read_json(download, entry), tree).items():
            targets = [
                Target(
                    object_id(key, about),
                    about["frames"].frames()[1:],
                    SEEN if about["category"].text() in seen else UNSEEN,
                )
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
