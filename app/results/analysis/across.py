"""What a phase's entries say together, for its organizers."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

from sqlalchemy import select

from maskboard.app.challenges.models import Phase
from maskboard.app.kit.backend import Db
from maskboard.app.kit.derived import store
from maskboard.app.kit.derived.recipes import Parts, Recipe
from maskboard.app.results.analysis.schemas import (
    CorrelationOut,
    DependencyOut,
    HardSequenceOut,
    PhaseAnalysisOut,
)
from maskboard.app.results.analysis.service import require_states
from maskboard.app.results.analysis.states import stored_states, unless_the_protocol_fails
from maskboard.app.results.analysis.stored import (
    SMALL_TARGETS,
    attributes_digest,
    attributes_with_digest,
    by_this_version,
    is_small_mean,
    protocol_of,
    record_of,
    rows_of,
    scores_of,
)
from maskboard.app.submissions.models import Evaluation, Purpose, Status
from maskboard.app.submissions.standings import standings
from maskboard.app.web.long_tables import LongTable
from maskboard.scoring.analysis import correlations
from maskboard.scoring.analysis.dependencies import attribute_dependencies
from maskboard.scoring.analysis.failures import hardest_sequences
from maskboard.scoring.analysis.means import averages_rows, group_objects, only_column, sequence_scores
from maskboard.scoring.contract.base import Benchmark
from maskboard.scoring.contract.columns import Column, Rows, mean_or_none
from maskboard.scoring.contract.states import rows_of_states
from maskboard.scoring.contract.targets import row_name
from maskboard.scoring.evaluation.results import Result

MAX_ENTRIES = 50


@dataclass(frozen=True)
class ResultMoments(Recipe):
    """What one result adds to the correlations, so that a new entry does not mean reading all the others."""

    evaluation_id: int
    stability_id: int | None  # the evaluation that measured its stability

    def make(self, db: Db) -> Parts:
        protocol = protocol_of(db, self.evaluation_id)
        record = record_of(db, self.evaluation_id) if protocol.has_rows else {}
        if not record:
            return {}
        measured = record_of(db, self.stability_id) if self.stability_id else {}
        result, stability = Result.from_record(record, protocol), measured.get("stability", {})
        rows, scores = rows_of(db, self.evaluation_id), scores_of(db, self.evaluation_id)
        if protocol.stability:
            scores[protocol.stability.column.name] = mean_or_none(stability.values())
        by_frame = {
            name: {int(frame): value for frame, value in values.items()}
            for name, values in measured.get("stability_by_frame", {}).items()
        }
        moments = {
            "frames": correlations.frame_moments(result, by_frame),
            "sequences": correlations.sequence_moments(rows, stability, protocol),
            "entries": correlations.entry_moments([scores], protocol),
        }
        return {"moments": {over: list(map(asdict, pairs)) for over, pairs in moments.items()}}


@dataclass(frozen=True)
class EntriesTogether(Recipe):
    """The entries' correlations and hardest sequences. They are unrounded, so only for organizers."""

    entries: tuple[tuple[int, int | None], ...]  # the fields of each one's `ResultMoments`
    column: str

    def is_quick(self, db: Db) -> bool:
        return not self.entries or is_small_mean(
            db, self.entries[0][0], self.column, read_by_frame=len(self.entries)
        )

    def make(self, db: Db) -> Parts:
        stored = [store.read_or_make(db, ResultMoments(*entry), "moments") for entry in self.entries]
        moments = [parts["moments"] for parts in stored if parts]
        correlated = [
            {"over": over, **row}
            for over in ("frames", "sequences", "entries")
            for row in correlations.pooled(correlations.Moments(**pair) for m in moments for pair in m[over])
        ]
        hardest = []
        if ids := [evaluation_id for evaluation_id, _ in self.entries]:
            protocol = protocol_of(db, ids[0])
            hardest = _hardest(db, protocol, protocol.ordering_column(protocol.column(self.column)), ids)
        table = LongTable.of({row.pop("sequence"): row for row in hardest})
        return {"correlations": {"rows": correlated}, "hardest": table.to_json()}


@dataclass(frozen=True)
class AttributeDependencies(Recipe):
    """Which attributes go together, as in the DAVIS paper, over the tagged sequences of every split."""

    phase_id: int
    attributes_digest: str

    def is_quick(self, db: Db) -> bool:
        attributes = db.scalar(select(Phase.attributes).where(Phase.id == self.phase_id))
        return not attributes or len(attributes["sequences"]) <= SMALL_TARGETS

    def make(self, db: Db) -> Parts:
        attributes = attributes_with_digest(db, self.phase_id, self.attributes_digest)
        return {"dependencies": {"rows": attribute_dependencies(attributes)}} if attributes else {}


class PhaseAnalysis(NamedTuple):
    summary: PhaseAnalysisOut  # its `hardest_sequences` are left empty
    hardest: LongTable

    def whole(self) -> PhaseAnalysisOut:
        rows = self.hardest.rows().items()
        hardest = [HardSequenceOut.model_validate({"sequence": name, **row}) for name, row in rows]
        return self.summary.model_copy(update={"hardest_sequences": hardest})


def analyse_phase(db: Db, phase: Phase) -> PhaseAnalysis:
    """The phase's hardest sequences, correlations and attribute dependencies. Raises NotReady."""
    require_states(phase)
    together, dependencies = recipes_of(db, phase)
    parts = store.fetch(db, together, "correlations", "hardest")
    edges = store.fetch(db, dependencies, "dependencies").get("dependencies") if dependencies else None
    summary = PhaseAnalysisOut(
        entries=len(together.entries),
        hardest_sequences=[],
        correlations=[CorrelationOut(**row) for row in parts["correlations"]["rows"]],
        attribute_dependencies=[DependencyOut(**edge) for edge in edges["rows"]] if edges else None,
    )
    return PhaseAnalysis(summary, LongTable.from_json(parts["hardest"]))


def recipes_of(db: Db, phase: Phase) -> tuple[EntriesTogether, AttributeDependencies | None]:
    column, digest = phase.protocol.ordering_column(phase.ranking_column), attributes_digest(db, phase.id)
    together = EntriesTogether(_best_entries(db, phase), column.name)
    return together, AttributeDependencies(phase.id, digest) if digest else None


def _best_entries(db: Db, phase: Phase) -> tuple[tuple[int, int | None], ...]:
    """The top entries, each as the ids of its scoring run and of its stability run."""
    top = [standing.submission_id for standing in standings(db, phase, limit=MAX_ENTRIES, imported=False)]
    rows = db.execute(
        select(
            Evaluation.id,
            Evaluation.whole_id,
            Evaluation.submission_id,
            Evaluation.purpose,
            Evaluation.is_current,
        )
        .where(by_this_version(phase) | (Evaluation.purpose == Purpose.STABILITY))
        .where(Evaluation.submission_id.in_(top), Evaluation.status == Status.FINISHED)
        .order_by(Evaluation.id)
    ).all()
    measured = {row.submission_id: row.id for row in rows if row.purpose == Purpose.STABILITY}
    return tuple(
        (row.whole_id or row.id, measured.get(row.submission_id) if phase.stability_column else None)
        for row in rows
        if row.is_current
    )


def _hardest(
    db: Db, protocol: Benchmark, column: Column, evaluation_ids: Sequence[int]
) -> list[dict[str, Any]]:
    """The sequences with the worst scores, over the targets or sequences that have a value in every entry."""
    entries: list[Rows] = []
    for id_, states in stored_states(db, protocol, evaluation_ids, None, column):
        with unless_the_protocol_fails(id_):
            if averages_rows(protocol, column):
                entries.append(only_column(rows_of_states(states), column))
            else:
                scores = sequence_scores(protocol, column, states)
                entries.append({row_name(name, 1): {column.name: score} for name, score in scores.items()})
    shared = [
        name
        for name in (entries[0] if entries else ())
        if all(rows.get(name, {}).get(column.name) is not None for rows in entries)
    ]
    means = [group_objects({name: rows[name] for name in shared}, column.name) for rows in entries]
    return hardest_sequences(means, column.higher_is_better)
