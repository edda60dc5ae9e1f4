"""A stand-in for a protocol that is not installed, made from what its track remembers of it."""

import json
from functools import cache
from typing import Any, NoReturn

from maskboard.app.kit.database import JsonObject
from maskboard.scoring.contract.base import Benchmark
from maskboard.scoring.contract.columns import Column, Stability
from maskboard.scoring.problems.protocols import MissingProtocol

_FACTS = (
    "title",
    "summary",
    "version",
    "checked_against",
    "unofficial_because",
    "target_noun",
    "yes_or_no_secret",
    "takes_uploads",
)
_COLUMN_FACTS = ("name", "help", "label", "higher_is_better", "lowest", "highest", "detail_of")


class Absent(Benchmark):
    """A stand-in for a protocol that is not installed. It only shows and ranks stored global scores."""

    has_states = has_rows = has_pictures = False

    def _refuse(self, *_args: Any, **_options: Any) -> NoReturn:
        raise MissingProtocol(f"This needs the protocol {self.name}, which is not installed here.")

    find_truth = combine = _refuse


def facts_of(protocol: Benchmark) -> JsonObject:
    """What a leaderboard needs to know of a protocol, as plain data."""

    def of_column(column: Column) -> JsonObject:
        return {key: getattr(column, key) for key in _COLUMN_FACTS}

    return {key: getattr(protocol, key) for key in _FACTS} | {
        "columns": [of_column(column) for column in protocol.columns],
        "ranked_by": protocol.ranked_by.name,
        "stability": of_column(protocol.stability.column) if protocol.stability else None,
    }


def stand_in(name: str, facts: JsonObject | None) -> Benchmark:
    return _stand_in(name, json.dumps(facts or {}))


@cache
def _stand_in(name: str, stored: str) -> Benchmark:
    facts = {"title": name, "summary": "not installed", **json.loads(stored)}
    listed = facts.get("columns") or [{"name": "Score"}]
    columns = {column["name"]: Column(**{"help": "", **column}) for column in listed}
    stability = facts.get("stability")
    attributes = {key: facts[key] for key in _FACTS if key in facts} | {
        "name": name,
        "columns": tuple(columns.values()),
        "ranked_by": columns[facts.get("ranked_by", listed[0]["name"])],
        "stability": Stability(Column(**stability), lambda _masks: []) if stability else None,
    }
    protocol: Benchmark = type("Absent", (Absent,), attributes)()
    return protocol
