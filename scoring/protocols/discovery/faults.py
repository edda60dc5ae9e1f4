"""What is asked of a protocol before anything is scored with it."""

import re

from maskboard.scoring.contract.base import Benchmark
from maskboard.scoring.protocols.discovery.slips import slips_of

NAME = re.compile(r"[a-z0-9]+(-[a-z0-9]+)*")
MAX_NAME_LENGTH = 32


def fault_of(protocol: Benchmark) -> str | None:
    """The first thing that is wrong, as the rest of a sentence that starts with the protocol's class."""
    name = protocol.name
    if not (isinstance(name, str) and NAME.fullmatch(name) and len(name) <= MAX_NAME_LENGTH):
        return f"has the name {name!r}. Use up to {MAX_NAME_LENGTH} small letters, digits and hyphens."
    if lacking := [key for key in ("title", "summary", "columns") if not getattr(protocol, key, None)]:
        return f"has no {lacking[0]}."
    if slip := next(slips_of(protocol), None):
        return slip
    names = [column.name for column in protocol.columns]
    if repeated := [name for name in names if names.count(name) > 1]:
        return f"has two columns named {repeated[0]!r}."
    if not (type(protocol.version) is int and 1 <= protocol.version < 2**31):
        return f"has the version {protocol.version!r}. Use a whole number, from 1."
    if lacking := _not_combined(protocol):
        return f"has the column {lacking[0]!r}, which its `combine` does not give."
    return None


def _not_combined(protocol: Benchmark) -> list[str]:
    """The columns that `combine` leaves out, when it is tried on a made-up sequence."""
    if not protocol.has_states:
        return []
    states = [{"1": {column.name: 0.5 for column in protocol.kept_columns}}] if protocol.has_rows else []
    try:
        given = protocol.combine(states)
    except Exception:  # It may need real states. Then the first run finds what is missing.
        return []
    return [column.name for column in protocol.columns if column.name not in (given or ())]
