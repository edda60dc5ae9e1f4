"""A download's JSON files. Whatever is wrong in one is refused, with the file and the place named."""

import json
import re
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, TypeVar

from maskboard.scoring.archives.frame_names import FRAME_NAME
from maskboard.scoring.archives.sources import Entry
from maskboard.scoring.contract.download import Download, unusable
from maskboard.scoring.problems.findings import UnusableTruth
from maskboard.scoring.problems.messages import shown

Kind = TypeVar("Kind")

MAX_BYTES = 2**30
_CODE = "bad_metadata"
_KINDS: dict[type, str] = {dict: "an object", list: "a list", str: "text"}


@dataclass(frozen=True)
class Node:
    """A value in a JSON file, which knows where it is."""

    value: Any
    file: str
    place: str = ""

    def fault(self, description: str) -> UnusableTruth:
        place = shown(self.place, 160) or "the top level"
        return unusable(_CODE, f"In {shown(self.file)}, {place} {description}.")

    def __contains__(self, key: str) -> bool:
        return key in self._as(dict)

    def __getitem__(self, key: str) -> "Node":
        if key not in self:
            raise self.fault(f'has no "{shown(key)}"')
        return Node(self.value[key], self.file, f"{self.place}.{key}" if self.place else key)

    def members(self) -> dict[str, "Node"]:
        """The members of an object, which must not be empty."""
        if not self._as(dict):
            raise self.fault("is empty")
        return {key: self[key] for key in self.value}

    def elements(self) -> list["Node"]:
        return [Node(value, self.file, f"{self.place}[{at}]") for at, value in enumerate(self._as(list))]

    def text(self) -> str:
        """The value as text. Control characters become spaces, since no page or database holds them all."""
        return "".join(c if c.isprintable() else " " for c in self._as(str)).strip()

    def number(self) -> int:
        """The value as a whole number. It may be written as text, and padded with zeros."""
        digits = str(self.value).strip() if type(self.value) in (int, str) else ""
        if not re.fullmatch("[0-9]{1,18}", digits):
            raise self.fault(f"must be a whole number, not {self._shown_value}")
        return int(digits)

    def name(self) -> str:
        """The value as a name, which may be written as text or as a whole number."""
        return self.value if isinstance(self.value, str) else str(self.number())

    def frames(self) -> tuple[int, ...]:
        """The frame numbers in a list of names such as 00005 or 00005.jpg, which must ascend."""
        frames = []
        for element in self.elements():
            if not (match := FRAME_NAME.fullmatch(str(element.value))) or str(element.value).startswith("-"):
                raise element.fault(f"must be a frame's name, such as 00005, not {element._shown_value}")
            frames.append(int(match[1]))
        if not frames:
            raise self.fault("lists no frame")
        for earlier, later in pairwise(frames):
            if later <= earlier:
                raise self.fault(f"lists frame {later} after frame {earlier}, but frames must ascend")
        return tuple(frames)

    @property
    def _shown_value(self) -> str:
        return shown(json.dumps(self.value), 40)

    def _as(self, kind: type[Kind]) -> Kind:
        if not isinstance(self.value, kind):
            raise self.fault(f"must be {_KINDS[kind]}, not {self._shown_value}")
        return self.value


def read_json(download: Download, entry: Entry) -> Node:
    file = shown(entry.path)

    def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(members := dict(pairs)) < len(pairs):
            ((key, _),) = Counter(key for key, _ in pairs).most_common(1)
            raise unusable(_CODE, f'In {file}, the key "{shown(key)}" occurs twice in one object.')
        return members

    try:
        value = json.loads(download.text(entry, _CODE, MAX_BYTES), object_pairs_hook=without_repeats)
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}"
        raise unusable(_CODE, f"{file} is not valid JSON at {place}: {error.msg}.") from None
    except (RecursionError, ValueError):
        raise unusable(_CODE, f"{file} is nested too deeply, or holds a number that is too long.") from None
    return Node(value, entry.path)
