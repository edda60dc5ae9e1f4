"""A recipe names something that is worked out once and stored, and knows how to work it out."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields
from typing import Any, ClassVar, Self

from maskboard.app.kit.backend import Db
from maskboard.app.kit.database import JsonObject

Parts = dict[str, JsonObject]  # by name

RECIPES: dict[str, type["Recipe"]] = {}  # by kind


class Outdated(Exception):
    """What the recipe names has changed or gone, so nobody will ask for it again."""


@dataclass(frozen=True)
class Recipe:
    """Something that is worked out once and stored, under a key that is made from the recipe's fields.

    The fields must name all that the outcome depends on, so that it never goes stale. They are numbers,
    text, None or tuples of those.
    """

    # Raise it with any change to what `make` returns. Workers then rebuild what is stored.
    version: ClassVar[int] = 1
    made_together: ClassVar[int] = 1  # how many a worker hands to `make_all` at once

    def __init_subclass__(cls) -> None:
        RECIPES[cls.kind()] = cls

    @classmethod
    def kind(cls) -> str:
        return f"{cls.__name__}.{cls.version}"

    @property
    def key(self) -> str:
        values = [getattr(self, field.name) for field in fields(self)]
        return f"{self.kind()} {json.dumps(values, separators=(',', ':'))}"

    def make(self, db: Db) -> Parts:
        raise NotImplementedError

    @classmethod
    def make_all(cls, db: Db, recipes: Sequence[Self]) -> Iterator[tuple[Self, Parts]]:
        """Make several recipes. Override this where they share most of their work."""
        for recipe in recipes:
            yield recipe, recipe.make(db)

    def is_quick(self, db: Db) -> bool:
        """Whether it is so small that a request which misses it may make it, and need not wait."""
        return False


def from_key(key: str) -> Recipe:
    kind, _, values = key.partition(" ")
    return RECIPES[kind](*_with_tuples(json.loads(values)))


def _with_tuples(value: Any) -> Any:
    return tuple(map(_with_tuples, value)) if isinstance(value, list) else value
