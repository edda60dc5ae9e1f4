"""Scores by frame, by target and overall, under the column names of their protocol."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, asdict, dataclass, field, replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

from maskboard.scoring.archives.packing import replacing
from maskboard.scoring.compat import Self
from maskboard.scoring.contract.base import Benchmark
from maskboard.scoring.contract.columns import PROPOSAL, mean_or_none
from maskboard.scoring.contract.states import States, states_of_rows
from maskboard.scoring.contract.targets import row_name
from maskboard.scoring.evaluation.provenance import Provenance
from maskboard.scoring.problems.caveats import caveats_of
from maskboard.scoring.problems.findings import Finding
from maskboard.scoring.protocols import UNNAMED_PROTOCOL, protocol_of

SCORER_VERSION = "1"  # raise it with any change that can move a score

Curve = tuple[float, ...]


@dataclass(frozen=True)
class ObjectResult:
    """One target over its scored frames. `curves` has every measure; `j` and `f` are two of them."""

    sequence: str
    object_id: int  # its id or, where each target has a folder, its place in the sequence from 1
    frames: tuple[int, ...]
    j: Curve
    f: Curve
    proposal: int | None = None  # the predicted id that it was matched with, where ids are matched
    _: KW_ONLY
    protocol: Benchmark = field(default=UNNAMED_PROTOCOL, compare=False, repr=False)
    target: str = ""  # its folder's name, where it has one
    group: str = ""
    sentence: str = ""
    other_curves: Mapping[str, Curve] = field(default_factory=dict, hash=False)
    runs: tuple["ObjectResult", ...] = ()  # where a submission holds several, of which this is the mean

    @property
    def name(self) -> str:
        return row_name(self.sequence, self.target or self.object_id)

    @property
    def curves(self) -> dict[str, Curve]:
        """The values frame by frame, by each measure's key."""
        return {key: curve for key, curve in {"j": self.j, "f": self.f, **self.other_curves}.items() if curve}

    def with_curves(self, curves: Mapping[str, Iterable[float]]) -> Self:
        others = {key: tuple(curve) for key, curve in curves.items()}
        return replace(self, j=others.pop("j", ()), f=others.pop("f", ()), other_curves=others)

    @cached_property
    def scores(self) -> dict[str, Any]:
        """A number for each column that rows have, or None where this one has no value."""
        return {column.name: self.values[column.name] for column in self.protocol.row_columns}

    @cached_property
    def values(self) -> dict[str, float | None]:
        """All that global scores are made from. Unlike `scores`, it may tell secrets such as the group."""
        protocol = self.protocol
        if self.runs:
            means = {c.name: mean_or_none(r.values[c.name] for r in self.runs) for c in protocol.kept_columns}
            runs = zip(protocol.masks.runs, self.runs, strict=True)
            return means | {proposal_key(name): run.proposal for name, run in runs if run.proposal}
        curves = {key: np.asarray(curve, dtype=np.float64) for key, curve in self.curves.items()}
        values = {column.name: column.of_target(curves, self.group) for column in protocol.kept_columns}
        return values if self.proposal is None else values | {PROPOSAL: self.proposal}


@dataclass(frozen=True)
class Result:
    """One scored run. `objects` is empty where the protocol has no rows."""

    objects: tuple[ObjectResult, ...]
    notes: tuple[Finding, ...] = ()
    mask_digest: str = ""  # of the scored masks' ids, however they were packed
    stability: Mapping[str, float] = field(default_factory=dict)  # by sequence, where it was asked for
    provenance: Provenance | None = field(default=None, compare=False)  # a server's results have none
    _: KW_ONLY
    protocol: Benchmark = field(default=UNNAMED_PROTOCOL, compare=False, repr=False)  # with its options
    version: int = 0  # of the protocol, when it scored this. By default it is the present one.
    states_without_rows: States = field(default_factory=dict, repr=False)

    def __post_init__(self) -> None:
        if self.objects:
            object.__setattr__(self, "protocol", self.objects[0].protocol)
        object.__setattr__(self, "version", self.version or self.protocol.version)

    @cached_property
    def states(self) -> States:
        """Each sequence's state. `protocol.figures` combines all of them, or any part."""
        return states_of_rows(self.rows) if self.objects else self.states_without_rows

    @property
    def partial(self) -> bool:
        """Whether only some of the split's sequences were scored."""
        return bool(self.provenance and self.provenance.partial)

    @property
    def caveats(self) -> list[str]:
        """Sentences that must stay with these figures."""
        return caveats_of(self.notes)

    @property
    def rows(self) -> dict[str, dict[str, float | None]]:
        """Each target's `values`. Servers store this."""
        return {o.name: o.values for o in self.objects}

    @cached_property
    def global_scores(self) -> dict[str, Any]:
        """A number for each column, or None where no target has a value."""
        scores = self.protocol.figures(self.states)
        if self.stability and self.protocol.stability:
            scores[self.protocol.stability.column.name] = fmean(self.stability.values())
        return scores

    def to_json(self) -> dict[str, Any]:
        """What `maskboard score --json` prints."""
        sentences = {o.name: o.sentence for o in self.objects if o.sentence}
        return {
            "global": self.global_scores,
            "objects": {o.name: self.protocol.shown_values(o.values) for o in self.objects},
            **({"sentences": sentences} if sentences else {}),
            "caveats": self.caveats,
            "notes": [note.to_json() for note in self.notes],
        }

    def to_saved(self) -> dict[str, Any]:
        """The result as it is saved: `to_json`, what was scored, and all that the paired test needs."""
        about = asdict(self.provenance) if self.provenance else {}
        hidden = {"rows": self.rows} if self.protocol.hides_values else self._states_to_keep()
        return about | {"protocol_version": self.version} | self.to_json() | hidden

    def _states_to_keep(self) -> dict[str, Any]:
        return {} if self.objects else {"states": dict(self.states)}

    def save(self, path: str | PathLike[str], **extras: Any) -> None:
        """Write the file that `maskboard score --out` does, for `table` and `compare`. `extras` add keys."""
        with replacing(Path(path)) as file:
            file.write(json.dumps(extras | self.to_saved()).encode() + b"\n")

    def to_record(self) -> dict[str, Any]:
        """Everything, frame by frame. Servers store this: add keys, never change one."""
        return {
            "protocol": self.protocol.name,
            "version": self.version,
            "options": dict(self.protocol.options),
            **self._states_to_keep(),
            "objects": list(map(_to_record, self.objects)),
            "notes": [note.to_record() for note in self.notes],
            "mask_digest": self.mask_digest,
            "stability": dict(self.stability),
            **({"provenance": asdict(self.provenance)} if self.provenance else {}),
        }

    @classmethod
    def from_record(cls, record: Mapping[str, Any], protocol: Benchmark | None = None) -> Self:
        """Read a record back. Give its `protocol` where that is known, since early records name none."""
        if protocol is None:
            named = protocol_of(record.get("protocol", UNNAMED_PROTOCOL))
            protocol = named.with_options(**record.get("options", {}))
        return cls(
            protocol=protocol,
            version=record.get("version", 1),
            states_without_rows=record.get("states", {}),
            objects=tuple(_from_record(o, protocol) for o in record["objects"]),
            notes=tuple(Finding(**note) for note in record["notes"]),
            mask_digest=record["mask_digest"],
            stability=record["stability"],
            provenance=Provenance(**record["provenance"]) if "provenance" in record else None,
        )


def proposal_key(run: str) -> str:
    """The key under which a row keeps the predicted id that it was matched with in this run."""
    return f"{PROPOSAL} in {run}" if run else PROPOSAL


def mean_of_runs(runs: Sequence[ObjectResult]) -> ObjectResult:
    first = runs[0]
    if len(runs) == 1:
        return first
    curves = {key: np.mean([run.curves[key] for run in runs], axis=0).tolist() for key in first.curves}
    return replace(first, proposal=None, runs=tuple(runs)).with_curves(curves)


def _to_record(row: ObjectResult) -> dict[str, Any]:
    always = {key: getattr(row, key) for key in ("sequence", "object_id", "frames", "j", "f", "proposal")}
    extras = {key: getattr(row, key) for key in ("target", "group", "sentence", "other_curves")}
    extras["runs"] = list(map(_to_record, row.runs))
    return always | {key: value for key, value in extras.items() if value}


def _from_record(row: Mapping[str, Any], protocol: Benchmark) -> ObjectResult:
    return ObjectResult(
        row["sequence"],
        row["object_id"],
        tuple(row["frames"]),
        tuple(row["j"]),
        tuple(row["f"]),
        row["proposal"],
        protocol=protocol,
        other_curves={key: tuple(curve) for key, curve in row.get("other_curves", {}).items()},
        runs=tuple(_from_record(run, protocol) for run in row.get("runs", ())),
        **{key: row.get(key, "") for key in ("target", "group", "sentence")},
    )
