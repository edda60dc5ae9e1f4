"""What is stored of one result for its pages. Only recipes read a result whole, and requests read those.

A recipe with `decimals` starts from scores that are rounded to them, and `Sight.decimals` picks the recipe.
So a mean, an order or an interval that was made for organizers never reaches a team.
"""

import hashlib
from collections import defaultdict
from dataclasses import dataclass

from sqlalchemy import ColumnElement, Text, cast, select

from maskboard.app.challenges.models import Phase
from maskboard.app.challenges.outlines import outline_of, sentences_of
from maskboard.app.kit.backend import Db
from maskboard.app.kit.database import JsonObject
from maskboard.app.kit.derived.recipes import Outdated, Parts, Recipe
from maskboard.app.results.analysis.states import stored_states, unless_the_protocol_fails
from maskboard.app.submissions.models import Evaluation
from maskboard.app.submissions.visibility import Rounder
from maskboard.app.web.long_tables import LongTable
from maskboard.scoring.analysis.attributes import Attributes
from maskboard.scoring.analysis.means import averages_rows, sequence_scores
from maskboard.scoring.contract.base import Benchmark
from maskboard.scoring.contract.columns import Rows
from maskboard.scoring.contract.states import states_of_rows
from maskboard.scoring.contract.targets import row_name, sequence_of
from maskboard.scoring.evaluation.results import Result
from maskboard.scoring.problems.protocols import MissingProtocol
from maskboard.scoring.reporting.breakdown import attribute_rows, break_down

# A request may do this much itself. Every split of DAVIS is within both, for one result.
SMALL_TARGETS = 300
SMALL_TARGET_FRAMES = 20_000


def is_small(db: Db, evaluation_id: int, read_by_frame: int = 0) -> bool:
    """Whether a request may read this result itself, and every frame of `read_by_frame` like it."""
    outline = outline_of(db, truth_id_of(db, evaluation_id))
    return outline.targets <= SMALL_TARGETS and read_by_frame * outline.target_frames <= SMALL_TARGET_FRAMES


def is_small_mean(db: Db, evaluation_id: int, column: str, read_by_frame: int = 0) -> bool:
    """Whether a request may also work out this column's figures. A protocol's own `combine` may be slow."""
    protocol = protocol_of(db, evaluation_id)
    return averages_rows(protocol, protocol.column(column)) and is_small(db, evaluation_id, read_by_frame)


def by_this_version(phase: Phase) -> ColumnElement[bool]:
    """The condition that an evaluation can be analysed: another version's states may mean something else."""
    return Evaluation.protocol_version == phase.protocol.version


def truth_id_of(db: Db, evaluation_id: int) -> int:
    return _evaluation(db, evaluation_id).truth_id


def protocol_of(db: Db, evaluation_id: int) -> Benchmark:
    """The protocol that scored it. Raises MissingProtocol if this process lacks that version of it."""
    evaluation = _evaluation(db, evaluation_id)
    protocol = evaluation.submission.phase.protocol
    if not protocol.has_states or protocol.version != evaluation.protocol_version:
        raise MissingProtocol(f"This needs version {evaluation.protocol_version} of {protocol.name}.")
    return protocol


def _evaluation(db: Db, evaluation_id: int) -> Evaluation:
    evaluation = db.get(Evaluation, evaluation_id)
    if evaluation is None:
        raise Outdated
    return evaluation


def scores_of(db: Db, evaluation_id: int) -> JsonObject:
    return dict(_evaluation(db, evaluation_id).scores or {})


def rows_of(db: Db, evaluation_id: int) -> Rows:
    return db.scalar(select(Evaluation.objects).where(Evaluation.id == evaluation_id)) or {}


def record_of(db: Db, evaluation_id: int) -> JsonObject:
    return db.scalar(select(Evaluation.record).where(Evaluation.id == evaluation_id)) or {}


def rounded_curves(result: Result, rounded: Rounder) -> Result:
    return Result(
        tuple(
            o.with_curves({key: map(rounded, curve) for key, curve in o.curves.items()})
            for o in result.objects
        )
    )


def attributes_digest(db: Db, phase_id: int) -> str | None:
    """A hash of the phase's attributes, or None. Hashing their stored text is quicker than parsing it."""
    text = db.scalar(select(cast(Phase.attributes, Text)).where(Phase.id == phase_id))
    return hashlib.sha256(text.encode()).hexdigest()[:32] if text else None


def attributes_with_digest(db: Db, phase_id: int, digest: str) -> Attributes | None:
    """The phase's attributes, or None if no sequence has a tag. Raises Outdated if they have changed."""
    stored = db.scalar(select(Phase.attributes).where(Phase.id == phase_id))
    if not stored or attributes_digest(db, phase_id) != digest:
        raise Outdated
    attributes = Attributes.from_json(stored)
    return attributes if attributes.tags else None


@dataclass(frozen=True)
class ResultBreakdown(Recipe):
    """Where one result fails. The part `frames` needs `Sight.frames`, and the others `Sight.objects`."""

    version = 2

    evaluation_id: int
    column: str
    decimals: int | None

    def is_quick(self, db: Db) -> bool:
        return is_small_mean(db, self.evaluation_id, self.column, read_by_frame=1)

    def make(self, db: Db) -> Parts:
        protocol, rounded = protocol_of(db, self.evaluation_id), Rounder(self.decimals)
        record = record_of(db, self.evaluation_id)
        column, by_sequence = protocol.column(self.column), {}
        rows = {name: rounded.row(row) for name, row in rows_of(db, self.evaluation_id).items()}
        with unless_the_protocol_fails(self.evaluation_id):
            by_sequence = sequence_scores(protocol, protocol.ordering_column(column), states_of_rows(rows))
        found = break_down(
            protocol,
            column,
            rows,
            rounded_curves(Result.from_record(record, protocol), rounded) if record else None,
            interval=None,
            sentences=sentences_of(db, truth_id_of(db, self.evaluation_id)),
            stability={},
            attributes=None,
            rounded=rounded,
            by_sequence=by_sequence,
        )
        pictured = {row_name(f.sequence, f.target or f.object_id or "") for f in found.worst_frames}
        return {
            "worst": {
                "worst_objects": found.worst_objects,
                "objects": {name: found.objects[name] for name in found.worst_objects},
                "sentences": {n: text for n, text in found.sentences.items() if n in found.worst_objects},
            },
            "frames": found.model_dump(include={"over_time", "worst_frames"})
            | {"sentences": {name: text for name, text in found.sentences.items() if name in pictured}},
            "objects": LongTable.of(found.objects, found.sentences).to_json(),
            "sequences": LongTable.of({s.name: {"score": s.score} for s in found.sequences}).to_json(),
        }


@dataclass(frozen=True)
class ResultBySequence(Recipe):
    """The exact rows and frames, in the parts that `Outline.part_of` names."""

    evaluation_id: int

    def is_quick(self, db: Db) -> bool:
        return is_small(db, self.evaluation_id, read_by_frame=1)

    def make(self, db: Db) -> Parts:
        outline = outline_of(db, truth_id_of(db, self.evaluation_id))
        record = record_of(db, self.evaluation_id)
        shared: JsonObject = record | {"notes": []}
        parts: defaultdict[str, JsonObject] = defaultdict(
            lambda: {"rows": {}, "record": shared | {"objects": []}}
        )
        for name, row in rows_of(db, self.evaluation_id).items():
            parts[outline.part_of(sequence_of(name))]["rows"][name] = row
        for target in record.get("objects", ()):
            parts[outline.part_of(target["sequence"])]["record"]["objects"].append(target)
        return dict(parts)


@dataclass(frozen=True)
class ResultByAttribute(Recipe):
    """A result's scores by attribute, which need `Sight.objects`. Empty if no sequence is tagged."""

    evaluation_id: int
    phase_id: int
    attributes_digest: str
    column: str
    decimals: int | None

    def is_quick(self, db: Db) -> bool:
        return is_small_mean(db, self.evaluation_id, self.column)

    def make(self, db: Db) -> Parts:
        attributes = attributes_with_digest(db, self.phase_id, self.attributes_digest)
        if attributes is None:
            return {}
        protocol, parts = protocol_of(db, self.evaluation_id), Parts()
        column = protocol.column(self.column)
        for id_, states in stored_states(db, protocol, [self.evaluation_id], self.decimals, column):
            with unless_the_protocol_fails(id_):
                table = attribute_rows(states, protocol, attributes, Rounder(self.decimals))
                parts["attributes"] = {tag: row.model_dump() for tag, row in table.items()}
        return parts
