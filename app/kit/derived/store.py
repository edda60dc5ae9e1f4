"""Read what is derived, and ask for what is missing. After a miss these functions commit the session."""

import threading
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import TypeVar

from sqlalchemy import select, update

from maskboard.app.kit.backend import Db
from maskboard.app.kit.database import upsert, utcnow
from maskboard.app.kit.derived.models import Derivation, DerivedPart
from maskboard.app.kit.derived.recipes import Outdated, Parts, Recipe
from maskboard.app.kit.errors import Unavailable

R = TypeVar("R", bound=Recipe)
T = TypeVar("T")

_KEYS_A_QUERY = 500
# Requests make one thing at a time, so that many cold views cost no more than one.
_making = threading.RLock()


class NotReady(Unavailable):
    code = "analysis_pending"

    def __init__(self) -> None:
        super().__init__("A worker is still preparing this analysis. Try again in a moment.", retry_after=2)


def fetch(db: Db, recipe: Recipe, *names: str) -> Parts:
    """Return the named parts of what a recipe makes. If it is not made, ask a worker and raise NotReady."""
    found = fetch_all(db, [recipe], *names)
    if recipe not in found:
        raise NotReady
    return found[recipe]


def fetch_all(db: Db, recipes: Collection[R], *names: str) -> dict[R, Parts]:
    """Fetch several recipes of one kind and size. Those that a worker has still to make are left out."""
    found, asked_for = _look_up(db, recipes, names)
    missing = [recipe for recipe in recipes if recipe not in found]
    if missing and missing[0].is_quick(db):
        with _making:
            found |= _look_up(db, missing, names)[0]
            try:
                made = make(db, [recipe for recipe in missing if recipe not in found])
            except Outdated:
                return found
        return found | {recipe: _only(parts, names) for recipe, parts in made.items()}
    if new := [recipe for recipe in missing if recipe not in asked_for]:
        _add(db, new)
        for keys in _in_batches([recipe.key for recipe in new]):
            db.execute(update(Derivation).where(Derivation.key.in_(keys)).values(urgent=True))
        db.commit()
    return found


def read(db: Db, recipes: Collection[R], *names: str) -> dict[R, Parts]:
    """Return the recipes that are ready, without asking for the others."""
    return _look_up(db, recipes, names)[0]


def read_or_make(db: Db, recipe: Recipe, *names: str) -> Parts:
    """Return a recipe's parts, making them now if need be. Recipes that build on others call this."""
    return _only((read(db, [recipe], *names) or make(db, [recipe]))[recipe], names)


def want(db: Db, recipes: Sequence[Recipe]) -> None:
    """Have a worker make these when it has time, and keep those that are made from expiring."""
    for batch in _in_batches(recipes):
        _add(db, batch)
        known = update(Derivation).where(Derivation.key.in_([recipe.key for recipe in batch]))
        today = utcnow().replace(hour=0, minute=0)
        db.execute(known.where(Derivation.wanted_at < today).values(wanted_at=utcnow()))
        db.commit()


def make(db: Db, recipes: Sequence[R]) -> dict[R, Parts]:
    """Make and store several of one kind. If another process stored one first, that one stays."""
    if not recipes:
        return {}
    made = dict(recipes[0].make_all(db, recipes))
    _add(db, recipes)
    for batch in _in_batches(recipes):
        by_key = {recipe.key: made[recipe] for recipe in batch}
        unmade = (Derivation.key.in_(by_key), ~Derivation.ready)
        listed = db.execute(select(Derivation.id, Derivation.key).where(*unmade).order_by(Derivation.key))
        if rows := [
            {"derivation_id": id_, "name": name, "value": value}
            for id_, key in listed
            for name, value in by_key[key].items()
        ]:
            db.execute(upsert(db, DerivedPart).on_conflict_do_nothing(), rows)
        # This comes last, because a poll's session has no transaction.
        db.execute(update(Derivation).where(*unmade).values(ready=True))
    db.commit()
    return made


def _look_up(db: Db, recipes: Collection[R], names: Sequence[str]) -> tuple[dict[R, Parts], set[R]]:
    """Return the parts of the recipes that are ready, and the recipes that a request has asked for."""
    by_key = {recipe.key: recipe for recipe in recipes}
    named = (DerivedPart.derivation_id == Derivation.id) & DerivedPart.name.in_(names)
    columns = select(Derivation.key, Derivation.ready, Derivation.urgent, DerivedPart.name, DerivedPart.value)
    found: dict[R, Parts] = {}
    asked_for = set()
    for keys in _in_batches(list(by_key)):
        for row in db.execute(columns.outerjoin(DerivedPart, named).where(Derivation.key.in_(keys))):
            if row.ready:
                found.setdefault(by_key[row.key], {}).update({row.name: row.value} if row.name else {})
            elif row.urgent:
                asked_for.add(by_key[row.key])
    return found, asked_for


def _add(db: Db, recipes: Iterable[Recipe]) -> None:
    """Add the missing rows, in the order of their keys, so that two processes cannot deadlock."""
    rows = [{"key": key, "kind": kind} for key, kind in sorted((r.key, r.kind()) for r in recipes)]
    for batch in _in_batches(rows):
        # On Postgres a refused insert still uses up an id, so rows that exist are left out first.
        keys = [row["key"] for row in batch]
        known = set(db.scalars(select(Derivation.key).where(Derivation.key.in_(keys))))
        if new := [row for row in batch if row["key"] not in known]:
            db.execute(upsert(db, Derivation).on_conflict_do_nothing(), new)


def _only(parts: Parts, names: Sequence[str]) -> Parts:
    return {name: parts[name] for name in names if name in parts}


def _in_batches(items: Sequence[T]) -> Iterator[Sequence[T]]:
    return (items[start : start + _KEYS_A_QUERY] for start in range(0, len(items), _KEYS_A_QUERY))
