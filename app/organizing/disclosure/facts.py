"""The kinds of fact about a challenge, and how two lists of them are compared."""

from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, field
from typing import Any

_NAMES_SHOWN = 10


@dataclass(frozen=True)
class Allowed:
    """Something that people may see or do. A change that widens it needs confirming."""

    key: Hashable  # finds the same fact after the change
    extent: Any  # a number or a set, which is larger where more is allowed
    sentence: str  # what it means that the extent has grown to this
    # The settings that stand for this very fact, with their values. Naming one that changes confirms it.
    settings: Mapping[str, object] = field(default_factory=dict)
    provided: object = None  # If this changes too, it may be the cause, so naming a setting confirms nothing.
    # The extent while the fact is not listed. With None, a fact that is new is not compared.
    unlisted: float | None = None

    def widens(self, old: "Allowed | None", named: Collection[str]) -> bool:
        earlier, settings = (old.extent, old.settings) if old else (self.unlisted, {})
        if earlier is None or self.extent <= earlier:
            return False
        if old and old.provided != self.provided:
            return True
        return not any(name in named and value != settings.get(name) for name, value in self.settings.items())


@dataclass(frozen=True)
class Given:
    """Things that people gave. A change that drops any of them needs confirming."""

    key: Hashable
    items: Mapping[Any, str]  # the name of each, by its id
    sentence: str  # what it means to lose some. Their names follow it, unless they are blank.
    requests: Collection[str] = ()  # those that ask for this very loss

    def loss(self, new: "Given | None", named: Collection[str]) -> str | None:
        kept = new.items if new else {}
        names = sorted({name for item, name in self.items.items() if item not in kept})
        if not names or any(request in named for request in self.requests):
            return None
        return _naming(self.sentence, names) if any(names) else self.sentence


@dataclass(frozen=True)
class Divided:
    """Things that are kept on one side. A change that moves any of them to the other needs confirming."""

    key: Hashable
    kept: Set[str]
    other_side: Set[str]
    sentence: str  # what it means to move some. Their names follow it.

    def moved(self, old: "Divided | None") -> str | None:
        return _naming(self.sentence, sorted(old.kept & self.other_side)) if old else None


def _naming(sentence: str, names: Sequence[str]) -> str | None:
    more = f" and {len(names) - _NAMES_SHOWN} more" if names[_NAMES_SHOWN:] else ""
    return f"{sentence}: {', '.join(names[:_NAMES_SHOWN])}{more}." if names else None


Fact = Allowed | Given | Divided


def consequences(before: Collection[Fact], after: Collection[Fact], named: Collection[str] = ()) -> list[str]:
    """A sentence for each thing that is widened or lost, but for those that the request named."""
    allowed = {fact.key: fact for fact in before if isinstance(fact, Allowed)}
    kept = {fact.key: fact for fact in after if isinstance(fact, Given)}
    divided = {fact.key: fact for fact in before if isinstance(fact, Divided)}
    sentences: Iterable[str | None] = (
        *(
            new.sentence
            for new in after
            if isinstance(new, Allowed) and new.widens(allowed.get(new.key), named)
        ),
        *(old.loss(kept.get(old.key), named) for old in before if isinstance(old, Given)),
        *(new.moved(divided.get(new.key)) for new in after if isinstance(new, Divided)),
    )
    return list(dict.fromkeys(filter(None, sentences)))
