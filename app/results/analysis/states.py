"""Results' stored states, from which every figure of the analysis is combined."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from math import isclose

from sqlalchemy import select

from maskboard.app.kit.backend import Db
from maskboard.app.kit.database import JsonObject
from maskboard.app.kit.logs import log
from maskboard.app.submissions.models import Evaluation
from maskboard.app.submissions.visibility import Rounder
from maskboard.scoring.analysis.means import averages_rows
from maskboard.scoring.contract.base import Benchmark
from maskboard.scoring.contract.columns import Column, Rows
from maskboard.scoring.contract.states import States, states_of_rows

_RESULTS_A_QUERY = 10


def stored_states(
    db: Db, protocol: Benchmark, evaluation_ids: Sequence[int], decimals: int | None, *columns: Column
) -> Iterator[tuple[int, States]]:
    """Each evaluation's states, in any order, with at least what `columns` are made from, or else whole.

    Rows are rounded, and other states cannot be. Both are secret: the caller decides what may be shown.
    A result is left out if its states no longer combine to its scores, as when its protocol has changed.
    """
    # Means need only their own values, which saves rounding all the others.
    means = columns if all(averages_rows(protocol, column) for column in columns) else ()
    kept = Evaluation.objects if protocol.has_rows else Evaluation.record
    for start in range(0, len(evaluation_ids), _RESULTS_A_QUERY):
        some = Evaluation.id.in_(evaluation_ids[start : start + _RESULTS_A_QUERY])
        for id_, scores, stored in db.execute(
            select(Evaluation.id, Evaluation.scores, kept).where(some)
        ).all():
            states: States = {}
            with unless_the_protocol_fails(id_):
                if stored and scores and _gives_its_scores(protocol, stored, scores, means):
                    states = _rounded(protocol, stored, Rounder(decimals), means)
                elif stored:
                    log.warning("states_disagree_with_scores", evaluation_id=id_, protocol=protocol.name)
            if states:
                yield id_, states


@contextmanager
def unless_the_protocol_fails(evaluation_id: int) -> Iterator[None]:
    """Log a fault in a protocol's own code and go on, so that it costs one figure and not a whole board."""
    try:
        yield
    except Exception:
        log.exception("protocol_failed_in_analysis", evaluation_id=evaluation_id)


def _gives_its_scores(
    protocol: Benchmark, stored: JsonObject, scores: JsonObject, means: Sequence[Column]
) -> bool:
    if means:
        again = {c.name: c.of_rows(stored.values()) for c in means if c in protocol.columns}
    else:
        again = protocol.figures(states_of_rows(stored) if protocol.has_rows else stored["states"])
    pairs = ((value, scores.get(name)) for name, value in again.items())
    return all(a is b if a is None or b is None else isclose(a, b, abs_tol=1e-9) for a, b in pairs)


def _rounded(protocol: Benchmark, stored: JsonObject, rounded: Rounder, means: Sequence[Column]) -> States:
    if not protocol.has_rows:
        return dict(stored["states"])
    if rounded.decimals is None:
        return states_of_rows(stored)
    if not means:
        return states_of_rows({name: rounded.row(row) for name, row in stored.items()})
    needed = {part.name for column in means for part in (column, *column.sources())}
    rows: Rows = {
        name: {key: rounded(row[key]) for key in needed if key in row} for name, row in stored.items()
    }
    return states_of_rows(rows)
