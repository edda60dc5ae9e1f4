"""Sequences' attributes, from a db_info.yaml, and how a method does with and without each."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from statistics import fmean
from typing import Any

from maskboard.scoring.analysis.means import ObjectMeans, averages_rows, group_objects
from maskboard.scoring.compat import Self
from maskboard.scoring.contract.base import Benchmark
from maskboard.scoring.contract.columns import Column
from maskboard.scoring.contract.states import States, rows_of_states
from maskboard.scoring.evaluation.results import Result
from maskboard.scoring.problems import safe_yaml
from maskboard.scoring.problems.findings import Finding, UnusableTruth

MAX_BYTES = safe_yaml.MAX_BYTES
MAX_TAGS = 64
MAX_FAULTS = 20
ENTRY_KEYS = ("name", "attributes", "eval_t", "year")
BOOLEANS = {
    "true": True,
    "yes": True,
    "on": True,
    "1": True,
    "false": False,
    "no": False,
    "off": False,
    "0": False,
}

TAG_NAMES = {
    "AC": "Appearance change",
    "BC": "Background clutter",
    "CS": "Camera shake",
    "DB": "Dynamic background",
    "DEF": "Deformation",
    "EA": "Edge ambiguity",
    "FM": "Fast motion",
    "HO": "Heterogeneous object",
    "IO": "Interacting objects",
    "LR": "Low resolution",
    "MB": "Motion blur",
    "OCC": "Occlusion",
    "OV": "Out of view",
    "ROT": "Rotation",
    "SC": "Shape complexity",
    "SV": "Scale variation",
}


@dataclass(frozen=True)
class Attributes:
    by_sequence: Mapping[str, frozenset[str]]  # only the sequences that were annotated
    stability_sequences: frozenset[str] = frozenset()  # those marked eval_t

    @property
    def tags(self) -> list[str]:
        return sorted({tag for tags in self.by_sequence.values() for tag in tags})

    def to_json(self) -> dict[str, Any]:
        """The attributes as plain data. Servers store this: add keys, never change one."""
        return {
            "sequences": {name: sorted(tags) for name, tags in sorted(self.by_sequence.items())},
            "stability_sequences": sorted(self.stability_sequences),
        }

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Self:
        by_sequence = {name: frozenset(tags) for name, tags in stored["sequences"].items()}
        return cls(by_sequence, frozenset(stored["stability_sequences"]))


def attribute_table(
    result: Result, attributes: Attributes, column: str | None = None
) -> dict[str, dict[str, Any]]:
    """Each tag's score `with` it and `without`, the `gain` without, and how many sequences have it.

    A tag that no scored sequence has is left out. Where they all have it, `without` and `gain` are None.
    """
    protocol = result.protocol
    chosen = protocol.column(column) if column else protocol.attribute_column
    return attribute_table_from_states(protocol, chosen, result.states, attributes)


def attribute_table_from_states(
    protocol: Benchmark, column: Column, states: States, attributes: Attributes
) -> dict[str, dict[str, Any]]:
    """The same, from states. Unless the column averages rows, the protocol combines each set of sequences."""
    if averages_rows(protocol, column):
        return attribute_table_from_means(group_objects(rows_of_states(states), column.name), attributes)
    return _table(
        states, attributes, lambda names: protocol.figures({n: states[n] for n in names})[column.name]
    )


def attribute_table_from_means(means: ObjectMeans, attributes: Attributes) -> dict[str, dict[str, Any]]:
    """The table of the DAVIS paper, in which each sequence counts once, however many objects it has."""
    scores = {name: fmean(objects) for name, objects in means.items()}
    return _table(scores, attributes, lambda names: fmean(scores[name] for name in names))


def _table(
    scored: Collection[str], attributes: Attributes, score_of: Callable[[list[str]], float | None]
) -> dict[str, dict[str, Any]]:
    tags = {name: attributes.by_sequence[name] for name in scored if name in attributes.by_sequence}
    table = {}
    for tag in attributes.tags:
        having, others = ([name for name in tags if (tag in tags[name]) is has] for has in (True, False))
        if having and (score := score_of(having)) is not None:
            without = score_of(others) if others else None
            gain = None if without is None else without - score
            table[tag] = {"with": score, "without": without, "gain": gain, "sequences": len(having)}
    return table


def parse_attributes(data: bytes) -> Attributes:
    """Read a db_info.yaml. Raises UnusableTruth, with every fault in it."""
    try:
        document = safe_yaml.load_yaml(data, text_only=True)
    except safe_yaml.UnreadableYaml as fault:
        raise _unusable(str(fault)) from None
    entries = document.get("sequences") if isinstance(document, dict) else None
    if not isinstance(entries, list) or not entries:
        raise _unusable("has no `sequences` list. Each item needs a `name`, and `attributes` or `eval_t`")
    faults: list[str] = []
    sequences: dict[str, _SequenceEntry] = {}
    for position, item in enumerate(entries, 1):
        try:
            name, entry = _read_entry(item, position)
        except ValueError as fault:
            faults.append(str(fault))
            if len(faults) >= MAX_FAULTS:
                break
            continue
        if sequences.setdefault(name, entry) != entry:
            faults.append(f"lists the sequence {name!r} twice, differently")
    if faults:
        raise _unusable(*faults[:MAX_FAULTS])
    # DAVIS gives an empty list to every sequence of a year that it never tagged: unknown, not "without".
    tagged_years = {entry.year for entry in sequences.values() if entry.tags}
    attributes = Attributes(
        {
            name: entry.tags
            for name, entry in sequences.items()
            if entry.year in tagged_years or not entry.year
        },
        frozenset(name for name, entry in sequences.items() if entry.eval_t),
    )
    if not attributes.tags and not attributes.stability_sequences:
        raise _unusable("gives no sequence any `attributes`, and marks none `eval_t: true`")
    if len(attributes.tags) > MAX_TAGS:
        raise _unusable(f"uses {len(attributes.tags)} different attributes; the limit is {MAX_TAGS}")
    return attributes


@dataclass(frozen=True)
class _SequenceEntry:
    tags: frozenset[str]
    eval_t: bool
    year: str


def _read_entry(item: object, position: int) -> tuple[str, _SequenceEntry]:
    if isinstance(item, dict):
        _refuse_misspelt_keys(item, position)
    name = item.get("name") if isinstance(item, dict) else None
    if not isinstance(item, dict) or not isinstance(name, str) or not name.strip():
        raise ValueError(f"has no `name` in item {position} of `sequences`")
    tags, flag, year = item.get("attributes") or [], item.get("eval_t") or "false", item.get("year")
    if tags in ("null", "~"):
        tags = []
    if not isinstance(tags, list) or not all(isinstance(tag, str) and tag.strip() for tag in tags):
        raise ValueError(f"must give the `attributes` of {name!r} as a list, such as [FM, OCC]")
    if len(tags) > MAX_TAGS:
        raise ValueError(f"gives {name!r} more than {MAX_TAGS} attributes")
    if not isinstance(flag, str) or flag.lower() not in BOOLEANS:
        raise ValueError(f"must give the `eval_t` of {name!r} as true or false")
    stripped = frozenset(tag.strip() for tag in tags)
    return name.strip(), _SequenceEntry(
        stripped, BOOLEANS[flag.lower()], year if isinstance(year, str) else ""
    )


def _refuse_misspelt_keys(item: dict[str, object], position: int) -> None:
    """Refuse a key that resembles a missing one. Files may hold others, such as `num_frames`."""
    missing = [key for key in ENTRY_KEYS if key not in item]
    for key in item:
        if key not in ENTRY_KEYS and (meant := get_close_matches(key[:80].lower(), missing, 1, cutoff=0.65)):
            raise ValueError(
                f"has the unknown key {key[:80]!r} in item {position} of `sequences`. Write `{meant[0]}`"
            )


def _unusable(*faults: str) -> UnusableTruth:
    return UnusableTruth(Finding("bad_attributes", f"The attributes file {fault}.") for fault in faults)
