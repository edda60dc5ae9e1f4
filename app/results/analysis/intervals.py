"""95% intervals and ties with the leader. They reveal no more digits than the phase shows.

They are worked out from object scores as `sight` rounds them. docs/design/disclosure.md says why.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import asdict, dataclass
from decimal import ROUND_CEILING, ROUND_FLOOR, Decimal
from typing import ClassVar, NamedTuple, Self

from maskboard.app.challenges.models import Phase
from maskboard.app.kit.backend import Db
from maskboard.app.kit.derived import store
from maskboard.app.kit.derived.recipes import Parts, Recipe
from maskboard.app.results.analysis.stored import is_small, protocol_of, rounded_rows
from maskboard.app.submissions.visibility import Sight, shows_rows
from maskboard.scoring.analysis import bootstrap
from maskboard.scoring.analysis.bootstrap import Interval
from maskboard.scoring.analysis.means import WeightedMeans, weighted_means
from maskboard.scoring.reporting.schemas import IntervalOut


@dataclass(frozen=True)
class EntryStanding(Recipe):
    """A result's interval, and its test against a leader. It has no part if they cannot be compared."""

    evaluation_id: int
    leader_id: int
    column: str
    decimals: int | None

    made_together: ClassVar[int] = 50

    def is_quick(self, db: Db) -> bool:
        return is_small(db, self.evaluation_id)

    @classmethod
    def make_all(cls, db: Db, recipes: Sequence[Self]) -> Iterator[tuple[Self, Parts]]:
        boards: defaultdict[tuple[int, str, int | None], dict[int, Self]] = defaultdict(dict)
        for recipe in recipes:
            boards[recipe.leader_id, recipe.column, recipe.decimals][recipe.evaluation_id] = recipe
        for (leader_id, name, decimals), entries in boards.items():
            tested = _test_against(db, leader_id, list(entries), name, decimals)
            yield from ((recipe, tested.get(id_, {})) for id_, recipe in entries.items())


def _test_against(
    db: Db, leader_id: int, evaluation_ids: Sequence[int], name: str, decimals: int | None
) -> dict[int, Parts]:
    column = protocol_of(db, leader_id).column(name)
    ((_, leaders_rows),) = rounded_rows(db, [leader_id], decimals, column)
    leader = weighted_means(leaders_rows, column)
    if not leader.parts:
        return {}
    alike = {leader_id: leader}
    for id_, rows in rounded_rows(db, [id_ for id_ in evaluation_ids if id_ != leader_id], decimals, column):
        if rows.keys() == leaders_rows.keys() and comparable(means := weighted_means(rows, column), leader):
            alike[id_] = means
    return {
        id_: {"standing": {"interval": asdict(standing.score), "tied": standing.tied_with_leader}}
        for id_, standing in zip(alike, bootstrap.standings(list(alike.values())), strict=True)
    }


class Tested(NamedTuple):
    interval: Interval | None
    tied_with_leader: bool | None
    pending: bool  # a worker has yet to test it against this leader


def has_intervals(phase: Phase, seen: Sight) -> bool:
    return seen.scores and phase.protocol.takes_uploads and bound_decimals(phase, seen) != 0


def bound_decimals(phase: Phase, seen: Sight) -> int | None:
    """Where only global scores are shown, an interval's ends have one decimal fewer than scores.

    A change to one sequence moves them several times as far as it moves the mean, so they reveal more.
    """
    return seen.decimals - 1 if seen.decimals and not shows_rows(phase) else seen.decimals


def shown_interval(interval: Interval, value: float, phase: Phase, seen: Sight) -> IntervalOut:
    """Round an interval for the viewer, and widen it to hold `value`, the rounded score."""
    low, high = min(interval.low, value), max(interval.high, value)
    decimals = bound_decimals(phase, seen)
    if decimals is None or decimals == seen.decimals:
        return IntervalOut(low=seen.round(low), high=seen.round(high))
    return IntervalOut(low=_to(low, decimals, ROUND_FLOOR), high=_to(high, decimals, ROUND_CEILING))


def against_leader(
    db: Db, phase: Phase, evaluation_ids: Collection[int], leader_id: int, seen: Sight
) -> dict[int, Tested]:
    """Test each result against the leader, in the column that ranks. A pending one keeps its interval."""
    column = phase.ranking_column.name
    recipes = [EntryStanding(id_, leader_id, column, seen.decimals) for id_ in evaluation_ids]
    ready = {r.evaluation_id: parts for r, parts in store.fetch_all(db, recipes, "standing").items()}
    alone = [EntryStanding(id_, id_, column, seen.decimals) for id_ in evaluation_ids if id_ not in ready]
    meanwhile = {r.evaluation_id: parts for r, parts in store.read(db, alone, "standing").items()}
    return {
        id_: Tested(
            _interval_in(ready.get(id_) or meanwhile.get(id_, {})),
            ready[id_]["standing"]["tied"] if ready.get(id_) else None,
            pending=id_ not in ready,
        )
        for id_ in evaluation_ids
    }


def own_interval(db: Db, phase: Phase, evaluation_id: int, seen: Sight) -> Interval | None:
    """One result's interval, in the column that ranks. Raises NotReady."""
    recipe = EntryStanding(evaluation_id, evaluation_id, phase.ranking_column.name, seen.decimals)
    return _interval_in(store.fetch(db, recipe, "standing"))


def _interval_in(parts: Parts) -> Interval | None:
    return Interval(**parts["standing"]["interval"]) if parts else None


def comparable(a: WeightedMeans, b: WeightedMeans) -> bool:
    """Whether both scores exist, and average equally many targets in each sequence."""

    def counts(score: WeightedMeans) -> list[dict[str, int]]:
        return [{name: len(values) for name, values in means.items()} for _, means in score.parts]

    return bool(a.parts) and counts(a) == counts(b)


def _to(value: float, decimals: int, direction: str) -> float:
    return float(Decimal(f"{value:.12f}").quantize(Decimal(10) ** -decimals, direction)) + 0.0
