"""What is asked of a protocol before anything is scored with it."""

import re

from maskboard.scoring.contract.base import Benchmark

NAME = re.compile(r"[a-z0-9]+(-[a-z0-9]+)*")
MAX_NAME_LENGTH = 32


def fault_of(protocol: Benchmark) -> str | None:
    """The first thing that is wrong, as the rest of a sentence that starts with the protocol's class."""
    name = vars(type(protocol)).get("name")
    if name is None:
        return 'has no name of its own. Give it one, as in `name = "my-benchmark"`.'
    if not (isinstance(name, str) and NAME.fullmatch(name) and len(name) <= MAX_NAME_LENGTH):
        return f"has the name {name!r}. Use up to {MAX_NAME_LENGTH} small letters, digits and hyphens."
    if lacking := [key for key in ("title", "summary", "columns") if not getattr(protocol, key, None)]:
        return f"has no {lacking[0]}."
    names = [column.name for column in protocol.columns]
    if repeated := [name for name in names if names.count(name) > 1]:
        return f"has two columns named {repeated[0]!r}."
    return None
