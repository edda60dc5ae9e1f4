"""Masks that lie further down than a sequence's folder: in `masks/`, or in a folder for each object."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import product
from typing import NamedTuple

from maskboard.scoring.contract.base import Benchmark
from maskboard.scoring.contract.targets import SequenceFacts
from maskboard.scoring.masks.ids import VOID
from maskboard.scoring.problems.messages import Flaw, listed, plural

_MAX_DEPTH = 3  # below a sequence's folder
_OBJECT = re.compile(
    r"(?:(?:o|obj|object|id|inst|instance|mask|masklet|target|track|exp|expression|label)[-_ .]?){0,2}"
    r"0*([0-9]{1,6})(?:[-_ ]masks?)?",
    re.IGNORECASE,
)
_OF_MASKS = re.compile("mask|pred|seg|result|out", re.IGNORECASE)
_OF_PICTURES = re.compile("vis|viz|overlay|paint|image|img|rgb|preview|debug", re.IGNORECASE)


class InnerFolder(NamedTuple):
    path: str
    wrapper: str  # the path above its sequence's folder
    words: str  # the folders below the sequence's, less the object's
    target: str  # the object's folder, as `target_key` spells it, or ""


def target_key(name: str) -> str:
    """The same for 1, 001, obj_1 and Object-01."""
    match = _OBJECT.fullmatch(name.strip())
    return match[1] if match else name.strip().lstrip("0").casefold()


def inner_folders(
    folders: Iterable[str], sequences: Mapping[str, SequenceFacts]
) -> dict[str, list[InnerFolder]]:
    """The `folders` that lie inside a sequence's folder, by sequence."""
    by_loose_name = {name.strip().casefold(): sequence for name, sequence in sequences.items()}
    lengths = sorted({name.count("/") + 1 for name in sequences}, reverse=True)  # A name may hold slashes.
    found: dict[str, list[InnerFolder]] = {}
    for folder in folders:
        parts = folder.split("/")
        for depth, length in product(range(1, min(_MAX_DEPTH + 1, len(parts))), lengths):
            name, below = "/".join(parts[-depth - length : -depth]), parts[-depth:]
            if sequence := sequences.get(name) or by_loose_name.get(name.strip().casefold()):
                names = {target_key(target.name) for target in sequence.targets}
                own = [part for part in below if _OBJECT.fullmatch(part.strip()) or target_key(part) in names]
                if own:
                    below.remove(own[-1])
                wrapper, target = "/".join(parts[: -depth - length]), target_key(own[-1]) if own else ""
                found.setdefault(sequence.name, []).append(
                    InnerFolder(folder, wrapper, "/".join(below), target)
                )
                break
    return found


def choose_set(folders: Sequence[InnerFolder]) -> list[InnerFolder]:
    """One folder of whole masks, or one for each object. Raises Flaw where several could be meant."""
    sets: dict[tuple[str, str, bool], list[InnerFolder]] = {}
    for folder in folders:
        sets.setdefault((folder.wrapper, folder.words, bool(folder.target)), []).append(folder)
    choices = [one for one in sets.values() if not _OF_PICTURES.search(one[0].words)]
    if len(choices) > 1:
        choices = [one for one in choices if _OF_MASKS.search(one[0].words) or not one[0].words] or choices
    if len(choices) > 1:
        raise Flaw(
            "ambiguous_folders", f"its masks could be those in {listed([one[0].path for one in choices])}"
        )
    chosen = choices[0] if choices else []
    if len({folder.target for folder in chosen}) < len(chosen):
        paths = listed([folder.path for folder in chosen], 6)
        raise Flaw("ambiguous_folders", f"several of its folders stand for one object ({paths})")
    return chosen


def object_ids(numbers: Collection[int], protocol: Benchmark, sequence: SequenceFacts) -> dict[int, int]:
    """The id for each folder's number. One that is left out is the background's. Raises Flaw."""
    known, highest = set(sequence.ids), protocol.highest_id(sequence) or VOID - 1
    ids = {number: number for number in numbers}
    if 0 in numbers:
        from_zero = {number: number + 1 for number in numbers}
        if protocol.masks.matches_proposals or set(from_zero.values()) == (known or {1}):
            ids = from_zero
        elif known and set(numbers) == known | {0}:
            del ids[0]
        else:
            raise Flaw(
                "ambiguous_folders",
                f"its folders are numbered {listed([str(n) for n in sorted(numbers)], 6)}, so 0 could be the "
                "background or the first object",
                "Give every object a folder that is named after its id: 1, 2, 3 and so on.",
            )
    if max(ids.values()) > highest:
        noun = "proposal" if protocol.masks.matches_proposals else "object"
        raise Flaw(
            "id_too_high",
            f"found a folder for id {max(ids.values())}, but it can have at most {plural(highest, noun)}",
            "Name each object's folder after its id: 1, 2, 3 and so on.",
        )
    return ids
