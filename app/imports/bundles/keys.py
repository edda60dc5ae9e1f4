"""Reads competition.yaml, and remembers which keys were never read, so that none is dropped silently."""

from collections.abc import Iterator
from datetime import datetime

from maskboard.app.imports.bundles.files import UnusableBundle
from maskboard.app.imports.bundles.report import quoted
from maskboard.app.kit.text import read_moment
from maskboard.scoring.analysis.attributes import BOOLEANS


class Keys:
    """One mapping of the file. Every value in it is text, a list, a mapping or None."""

    def __init__(self, values: object, place: str = "") -> None:
        if not isinstance(values, dict | None):
            raise UnusableBundle(
                f"In competition.yaml, {place or 'the file'} must hold keys and their values."
            )
        self.place = place
        self._values = {str(key): value for key, value in (values or {}).items()}
        self._read: set[str] = set()
        self._inner: list[Keys] = []

    def __contains__(self, key: str) -> bool:
        return key in self._values

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def peek(self, key: str) -> object:
        return self._values.get(key)

    def value(self, key: str) -> object:
        self._read.add(key)
        return self._values.get(key)

    def text(self, key: str) -> str:
        if not isinstance(value := self.value(key), str | None):
            raise self.refusal(key, "must be one value, not a list")
        return (value or "").strip()

    def switch(self, key: str, *, if_unclear: bool | None = None) -> bool:
        if not (text := self.text(key)):
            return False
        if (on := BOOLEANS.get(text.lower(), if_unclear)) is None:
            raise self.refusal(key, f"is {quoted(text)}, and must be true or false")
        return on

    def number(self, key: str) -> int | None:
        if not (text := self.text(key)) or text == "None":
            return None
        try:
            return int(float(text))
        except (ValueError, OverflowError):
            raise self.refusal(key, f"is {quoted(text)}, and must be a whole number") from None

    def moment(self, key: str) -> datetime | None:
        """Read a time: month before day where it could be either, and UTC without an offset."""
        if not (text := self.text(key)) or text == "None":
            return None
        try:
            return read_moment(text)
        except ValueError:
            fault = f"is {quoted(text)}. Write it as 2027-05-03 or 2027-05-03 12:00:00+02:00"
            raise self.refusal(key, fault) from None

    def mapping(self, key: str) -> "Keys":
        self._inner.append(inner := Keys(self.value(key), self._inside(key)))
        return inner

    def items(self, key: str) -> dict[str, "Keys"]:
        """The mappings in a list, by their places from 0, or those in a mapping, by their keys."""
        values = self.value(key) or {}
        if not isinstance(values, dict | list):
            raise self.refusal(key, "must be a list")
        named = values.items() if isinstance(values, dict) else enumerate(values)
        items = {str(name): Keys(item, f"{self._inside(key)}.{name}") for name, item in named}
        self._inner += items.values()
        return items

    def unread(self) -> Iterator[tuple[str, str, object]]:
        """Each key with its place and its value."""
        yield from ((key, self.place, value) for key, value in self._values.items() if key not in self._read)
        for inner in self._inner:
            yield from inner.unread()

    def refusal(self, key: str, fault: str) -> UnusableBundle:
        return UnusableBundle(f"In competition.yaml, {self._inside(key)} {fault}.")

    def _inside(self, key: str) -> str:
        return f"{self.place}.{key[:80]}" if self.place else key[:80]


def in_order(items: dict[str, Keys], key: str) -> list[Keys]:
    """Sort items by the number under `key`. An item without one keeps its place."""
    numbers = [(item.number(key), place, item) for place, item in enumerate(items.values())]
    return [item for *_, item in sorted(numbers, key=lambda n: n[1] if n[0] is None else n[0])]
