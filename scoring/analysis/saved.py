"""A result as `maskboard score` saved it, or as any release printed it."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from math import isclose
from pathlib import Path
from typing import Any

from maskboard.scoring.compat import Self
from maskboard.scoring.contract.base import Benchmark
from maskboard.scoring.contract.columns import PROPOSAL, Column, Rows, RowValues
from maskboard.scoring.contract.states import States, states_of_rows
from maskboard.scoring.evaluation.provenance import PARTIAL, Provenance
from maskboard.scoring.problems.findings import Finding, UnusableScores
from maskboard.scoring.problems.messages import listed, shown
from maskboard.scoring.protocols import PROTOCOLS, protocol_with_columns

MAX_BYTES = 256 * 2**20
_FAR_PAST_ANY_SCORE = 1000
_SAVE = "Save each run with `maskboard score --out FOLDER`."
_SCORE_AGAIN = "Score them again with the same truth, protocol, options and sequences."


@dataclass(frozen=True)
class SavedResult:
    label: str  # for messages
    protocol: Benchmark  # without a provenance, any one that has these columns
    global_scores: RowValues
    rows: Rows
    sentences: dict[str, str]
    notes: tuple[Finding, ...]
    provenance: Provenance | None  # What was only printed has none.
    has_all_values: bool  # whether it has those that a protocol hides
    version: int  # of the protocol
    kept_states: States

    @classmethod
    def read(cls, path: Path) -> Self:
        """Read a saved result from a file. Raises UnusableScores."""
        label = shown(str(path), 200)
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
        if len(content) > MAX_BYTES:
            raise refusal("bad_scores", f"{label} is past the limit of {MAX_BYTES:,} bytes.", _SAVE)
        try:
            document = json.loads(content)  # From bytes, it also reads the UTF-16 that PowerShell writes.
        except (ValueError, RecursionError) as error:
            fault = f"is not JSON ({error})" if content else "is empty"
            raise refusal("bad_scores", f"{label} {fault}.", _SAVE) from None
        return cls.from_json(document, label)

    @classmethod
    def from_json(cls, document: Any, label: str) -> Self:
        """Read a saved result from its JSON. Raises UnusableScores."""
        try:
            provenance = _provenance(_object(document, "the file"))
            overall = _scores(document["global"], '"global"')
            protocol = _protocol(provenance, overall)
            if protocol.has_rows:
                has_all_values = "rows" in document or not protocol.hides_values
                columns = protocol.kept_columns if has_all_values else protocol.row_columns
                rows = _rows(document, "rows" if "rows" in document else "objects", columns)
                states = states_of_rows(rows)
            else:
                rows, states = {}, _object(document.get("states", {}), '"states"')
                has_all_values = bool(states)
            if type(version := document.get("protocol_version", 1)) is not int:
                raise ValueError('"protocol_version" must be a whole number')
            sentences = {k: str(v) for k, v in _object(document.get("sentences", {}), '"sentences"').items()}
            notes = _notes(document.get("notes", []))
        except ValueError as fault:
            raise refusal("bad_scores", f"In {label}, {fault}.", _SAVE) from None
        return cls(
            label, protocol, overall, rows, sentences, notes, provenance, has_all_values, version, states
        )

    @property
    def sequences(self) -> set[str]:
        return set(self.kept_states)

    @property
    def partial(self) -> bool:
        return any(note.code == PARTIAL for note in self.notes)

    @cached_property
    def states(self) -> States:
        """The states, for an interval or a test. Raises UnusableScores."""
        if not self.has_all_values:
            lacking = "groups that this protocol averages" if self.rows else "state of each sequence"
            raise refusal("bad_scores", f"{self.label} lacks the {lacking}.", _SAVE)
        if not self.protocol.is_mean(self.protocol.ranked_by) and not self._states_give_its_scores():
            text = f"{self.label} is damaged, or from another version of the {self.protocol.name} protocol."
            raise refusal("bad_scores", text, "Score that run again.")
        return self.kept_states

    def _states_give_its_scores(self) -> bool:
        try:
            figures = self.protocol.figures(self.kept_states)
        except Exception:  # Only the protocol knows a state's form, so a wrong one may raise anything.
            return False
        saved = self.global_scores
        return all(isclose(value or 0, saved[name] or 0, abs_tol=1e-9) for name, value in figures.items())

    def differs_from(self, other: "SavedResult") -> str:
        """Why the two cannot be compared, in words that follow their names. It is empty if they can."""
        ours, theirs = self.provenance, other.provenance
        if ours and theirs:
            if ours.protocol != theirs.protocol:
                return f"have different protocols ({ours.protocol} and {theirs.protocol})"
            if self.version != other.version:
                return f"have different versions of the protocol ({self.version} and {other.version})"
            if ours.options != theirs.options:
                return f"have different options ({json.dumps(ours.options)} and {json.dumps(theirs.options)})"
        elif self._traits != other._traits:
            return "have different protocols"
        if unshared := sorted(self.sequences ^ other.sequences):
            return f"were scored on different truths or parts: only one has {listed(unshared)}"
        if unshared := sorted(self.rows.keys() ^ other.rows.keys()):
            return f"were scored on different truths: only one has {listed(unshared)}"
        if ours and theirs and ours.truth_digest != theirs.truth_digest:
            digests = " and ".join(shown(one.truth_digest[:12]) for one in (ours, theirs))
            return f"were scored on different truths, whose digests start {digests}"
        return ""

    @property
    def _traits(self) -> tuple[list[str], bool]:
        """What scores alone tell of their protocol."""
        matches = any(PROPOSAL in row for row in self.rows.values())
        if self.provenance:
            matches = self.protocol.masks.matches_proposals
        return [column.name for column in self.protocol.columns], matches


def refusal(code: str, text: str, fix: str) -> UnusableScores:
    return UnusableScores([Finding.of(code, [text], fix)])


def require_comparable(a: SavedResult, b: SavedResult) -> None:
    if difference := a.differs_from(b):
        raise refusal("different_truths", f"{a.label} and {b.label} {difference}.", _SCORE_AGAIN)


def doubts_about(results: list[SavedResult]) -> list[Finding]:
    """Notes on results that are set side by side."""
    notes = []
    if len(results) > 1 and (silent := [one.label for one in results if not one.provenance]):
        text = f"No truth is named in {listed(silent)}, so only the names of the rows could be checked."
        notes.append(Finding("unknown_truth", f"{text} {_SAVE}"))
    if len(versions := {one.provenance.scorer_version for one in results if one.provenance}) > 1:
        text = f"These results come from different versions of the scorer: {listed(sorted(versions))}."
        notes.append(Finding("different_scorers", text))
    return notes


def _provenance(document: Mapping[str, Any]) -> Provenance | None:
    if "global" not in document:
        if "problems" in document:
            raise ValueError("there are no scores, but the problems of a run that could not be scored")
        raise ValueError("there are several runs" if "runs" in document else 'there is no "global"')
    if "truth_digest" not in document:
        return None
    kinds: dict[str, Any] = {"options": dict, "split": str | None, "partial": bool, "sequences_in_split": int}
    values: dict[str, Any] = {field.name: document.get(field.name) for field in fields(Provenance)}
    if wrong := [name for name, value in values.items() if not isinstance(value, kinds.get(name, str))]:
        raise ValueError(f'"{wrong[0]}" is absent, or has the wrong type')
    return Provenance(**values)


def _protocol(provenance: Provenance | None, overall: RowValues) -> Benchmark:
    if provenance is None:
        if protocol := protocol_with_columns(overall):
            return protocol
        raise ValueError(f"no protocol has the columns {listed(overall, 8)}")
    if provenance.protocol not in PROTOCOLS:
        raise ValueError(f"the protocol {shown(provenance.protocol)} is unknown to this release")
    protocol = PROTOCOLS[provenance.protocol].with_options(**provenance.options)
    if absent := [column.name for column in protocol.columns if column.name not in overall]:
        raise ValueError(f'"global" has no {listed(absent)}')
    return protocol


def _rows(document: Mapping[str, Any], key: str, columns: Sequence[Column]) -> Rows:
    rows = {name: _scores(row, shown(name)) for name, row in _object(document.get(key), f'"{key}"').items()}
    for name, row in rows.items():
        if absent := [column.name for column in columns if column.name not in row]:
            raise ValueError(f"{shown(name)} has no {listed(absent)}")
    if not any(column.weights(rows.values()) for column in columns):
        raise ValueError(f'"{key}" has no scores')
    return rows


def _notes(notes: Any) -> tuple[Finding, ...]:
    try:
        return tuple(
            Finding(
                str(n["code"]),
                str(n["message"]),
                tuple(map(str, n.get("places", ()))),
                n.get("fix", ""),
                n.get("unchecked", ""),
            )
            for n in notes
        )
    except (KeyError, TypeError):
        raise ValueError('"notes" must list objects with a code and a message') from None


def _object(value: object, place: str) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise ValueError(f"{place} must be an object")
    return value


def _scores(value: object, place: str) -> RowValues:
    scores = _object(value, place)
    for name, score in scores.items():
        if score is not None and not (type(score) in (int, float) and abs(score) < _FAR_PAST_ANY_SCORE):
            raise ValueError(f"{shown(name)} of {place} is {shown(json.dumps(score), 40)}, which is no score")
    return scores
