"""What a folder's or a list's name says about the split that it holds."""

import re

_SPELLINGS = {"valid": "val", "validation": "val", "training": "train", "testing": "test"}
_SPLITS = {"train", "val", "test", "public", "private"}


def _words(name: str) -> set[str]:
    return {_SPELLINGS.get(word, word) for word in re.findall(r"[^\W_]+", name.lower())}


def names_a_split(name: str) -> bool:
    """Whether it is like `train` or `valid_u`, and unlike `my-data`."""
    return not _SPLITS.isdisjoint(_words(name))


def is_split(name: str, wanted: str) -> bool:
    """Whether it stands for the wanted split, as `valid_u` and `sav_val` do for `val`."""
    return bool(_words(wanted)) and _words(wanted) <= _words(name)
