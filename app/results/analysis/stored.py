"""Stored results, read whole. Only recipes do that: requests read what the recipes have made."""

import hashlib
from collections.abc import Iterator, Sequence

from sqlalchemy import Text, cast, select

from maskboard.app.challenges.models import Phase
from maskboard.app.challenges.outlines import outline_of
from maskboard.app.kit.backend import Db
from maskboard.app.kit.database import JsonObject
from maskboard.app.kit.derived.recipes import Outdated
from maskboard.app.submissions.models import Evaluation
from maskboard.app.submissions.visibility import Rounder
from maskboard.scoring.analysis.attributes import Attributes
from maskboard.scoring.benchmark.base import Benchmark
from maskboard.scoring.benchmark.columns import Column, Rows, RowValues
from maskboard.scoring.evaluation.results import Result

# A request may do this much itself. Every split of DAVIS is within both, for one result.
SMALL_TARGETS = 300
SMALL_TARGET_FRAMES = 20_000
_RESULTS_A_QUERY = 10


def is_small(db: Db, evaluation_id: int, read_by_frame: int = 0) -> bool:
    """Whether a request may read this result itself, and every frame of `read_by_frame` like it."""
    outline = outline_of(db, truth_id_of(db, evaluation_id))
    return outline.targets <= SMALL_TARGETS and read_by_frame * outline.target_frames <= SMALL_TARGET_FRAMES


def truth_id_of(db: Db, evaluation_id: int) -> int:
    return _evaluation(db, evaluation_id).truth_id


def benchmark_of(db: Db, evaluation_id: int) -> Benchmark:
    return _evaluation(db, evaluation_id).submission.phase.benchmark


def _evaluation(db: Db, evaluation_id: int) -> Evaluation:
    evaluation = db.get(Evaluation, evaluation_id)
    if evaluation is None:
        raise Outdated
    return evaluation


def rows_of(db: Db, evaluation_id: int) -> Rows:
    return db.scalar(select(Evaluation.objects).where(Evaluation.id == evaluation_id)) or {}


def record_of(db: Db, evaluation_id: int) -> JsonObject:
    return db.scalar(select(Evaluation.record).where(Evaluation.id == evaluation_id)) or {}


def rounded_rows(
    db: Db, evaluation_ids: Sequence[int], decimals: int | None, *columns: Column
) -> Iterator[tuple[int, Rows]]:
    """Each evaluation's rows, in any order, with `columns` and the values that they are made from.

    Those values may reveal a target's group. The caller decides what may be shown of them.
    """
    names = {part.name for column in columns for part in (column, *column.sources())}
    rounded = Rounder(decimals)

    def narrowed(values: RowValues) -> RowValues:
        return {name: rounded(values[name]) for name in names if name in values}

    for start in range(0, len(evaluation_ids), _RESULTS_A_QUERY):
        some = Evaluation.id.in_(evaluation_ids[start : start + _RESULTS_A_QUERY])
        for evaluation_id, rows in db.execute(select(Evaluation.id, Evaluation.objects).where(some)).all():
            yield evaluation_id, {row: narrowed(values) for row, values in (rows or {}).items()}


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
