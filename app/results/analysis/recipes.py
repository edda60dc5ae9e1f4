"""What is stored of one result for its pages.

A recipe with `decimals` starts from scores that are rounded to them, and `Sight.decimals` picks the recipe.
So a mean, an order or an interval that was made for organizers never reaches a team.
"""

from collections import defaultdict
from dataclasses import dataclass

from maskboard.app.challenges.outlines import outline_of, sentences_of
from maskboard.app.kit.backend import Db
from maskboard.app.kit.database import JsonObject
from maskboard.app.kit.derived.recipes import Parts, Recipe
from maskboard.app.results.analysis.stored import (
    attributes_with_digest,
    benchmark_of,
    is_small,
    record_of,
    rounded_curves,
    rounded_rows,
    rows_of,
    truth_id_of,
)
from maskboard.app.submissions.visibility import Rounder
from maskboard.app.web.long_tables import LongTable
from maskboard.scoring.benchmark.targets import row_name, sequence_of
from maskboard.scoring.evaluation.results import Result
from maskboard.scoring.reporting.breakdown import attribute_rows, break_down


@dataclass(frozen=True)
class ResultBreakdown(Recipe):
    """Where one result fails. The part `frames` needs `Sight.frames`, and the others `Sight.objects`."""

    evaluation_id: int
    column: str
    decimals: int | None

    def is_quick(self, db: Db) -> bool:
        return is_small(db, self.evaluation_id, read_by_frame=1)

    def make(self, db: Db) -> Parts:
        benchmark, rounded = benchmark_of(db, self.evaluation_id), Rounder(self.decimals)
        record = record_of(db, self.evaluation_id)
        found = break_down(
            benchmark,
            benchmark.column(self.column),
            {name: rounded.row(row) for name, row in rows_of(db, self.evaluation_id).items()},
            rounded_curves(Result.from_record(record), rounded) if record else None,
            interval=None,
            sentences=sentences_of(db, truth_id_of(db, self.evaluation_id)),
            stability={},
            attributes=None,
            rounded=rounded,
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
        return is_small(db, self.evaluation_id)

    def make(self, db: Db) -> Parts:
        attributes = attributes_with_digest(db, self.phase_id, self.attributes_digest)
        if attributes is None:
            return {}
        benchmark = benchmark_of(db, self.evaluation_id)
        ((_, rows),) = rounded_rows(db, [self.evaluation_id], self.decimals, benchmark.column(self.column))
        table = attribute_rows(rows, benchmark, attributes, Rounder(self.decimals))
        return {"attributes": {tag: row.model_dump() for tag, row in table.items()}}
