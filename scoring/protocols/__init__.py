"""One file a protocol. Each defines one Benchmark, which is found here with no further edit."""

import pkgutil
from collections.abc import Collection
from importlib import import_module
from typing import Any

from maskboard.scoring.contract.base import Benchmark
from maskboard.scoring.contract.columns import Stability


def _discover() -> dict[str, Benchmark]:
    modules = [import_module(f"{__name__}.{m.name}") for m in pkgutil.iter_modules(__path__) if not m.ispkg]
    protocols = [
        value()
        for module in modules
        for value in vars(module).values()
        # The module is compared first, because Python 3.10 takes an alias such as list[int] for a type.
        if isinstance(value, type) and value.__module__ == module.__name__ and issubclass(value, Benchmark)
    ]
    return {protocol.name: protocol for protocol in sorted(protocols, key=lambda b: (b.position, b.name))}


PROTOCOLS = _discover()
UPLOAD_PROTOCOLS = {name: protocol for name, protocol in PROTOCOLS.items() if protocol.takes_uploads}
STABILITY_PROTOCOLS = " or ".join(name for name, protocol in PROTOCOLS.items() if protocol.stability)
DEFAULT_PROTOCOL = PROTOCOLS["semi-supervised"]
SESSION_PROTOCOL = PROTOCOLS["interactive"]
DEMO_PROTOCOLS = {name: PROTOCOLS[name] for name in ("semi-supervised", "unsupervised")}
LATER_DEMO_PROTOCOLS = {name: PROTOCOLS[name] for name in ("mose-v2", "mevis")}
# A result that names no protocol has the DAVIS columns, and this is the protocol that has them all.
UNNAMED_PROTOCOL = PROTOCOLS["single-object"]


def require_stability(protocol: Benchmark) -> Stability:
    if protocol.stability is None:
        raise ValueError(f"Temporal stability is defined for the {STABILITY_PROTOCOLS} protocol only.")
    return protocol.stability


def protocol_of(protocol: Benchmark | str) -> Benchmark:
    """The protocol itself, or the one with this name. Raises ValueError for an unknown name."""
    if isinstance(protocol, Benchmark):
        return protocol
    if protocol not in PROTOCOLS:
        raise ValueError(f"There is no protocol named {protocol!r}.")
    return PROTOCOLS[protocol]


def describe(protocol: Benchmark) -> dict[str, Any]:
    """A protocol's entry in `maskboard protocols --json` and in the API's list."""
    return {
        "name": protocol.name,
        "title": protocol.title,
        "summary": protocol.summary,
        "official": protocol.official,
        "unofficial_because": protocol.unofficial_because or None,
        "columns": [column.name for column in protocol.columns],
        "ranked_by": protocol.ranked_by.name,
    }


def protocol_with_columns(names: Collection[str]) -> Benchmark | None:
    """The first one whose global scores have these names. A newer server may know others."""
    for protocol in PROTOCOLS.values():
        optional = {protocol.stability.column.name} if protocol.stability else set()
        if {column.name for column in protocol.columns} == set(names) - optional:
            return protocol
    return None
