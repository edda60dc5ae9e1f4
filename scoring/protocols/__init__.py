"""One file a built-in protocol, which is found here with no further edit. `PROTOCOLS` adds the operator's."""

import pkgutil
from collections import UserDict
from collections.abc import Collection
from functools import cached_property
from importlib import import_module
from typing import Any

from maskboard.scoring.contract.base import Benchmark
from maskboard.scoring.contract.columns import Stability
from maskboard.scoring.problems.protocols import MissingProtocol
from maskboard.scoring.protocols.discovery import defined_in, require_own_name, with_installed


def _built_in() -> dict[str, Benchmark]:
    modules = [import_module(f"{__name__}.{m.name}") for m in pkgutil.iter_modules(__path__) if not m.ispkg]
    return _in_order([kind() for module in modules for kind in defined_in(module)])


def _in_order(protocols: Collection[Benchmark]) -> dict[str, Benchmark]:
    return {
        protocol.name: protocol for protocol in sorted(protocols, key=lambda b: (b.listing.position, b.name))
    }


class _Installed(UserDict[str, Benchmark]):
    """Every protocol by name. They are found at the first look-up, because a plug-in imports this package."""

    def __init__(self) -> None:
        pass

    @cached_property
    def data(self) -> dict[str, Benchmark]:  # type: ignore[override]
        return with_installed(BUILT_IN)


class _TakingUploads(_Installed):
    @property
    def data(self) -> dict[str, Benchmark]:  # type: ignore[override]
        return {name: protocol for name, protocol in PROTOCOLS.items() if protocol.takes_uploads}


BUILT_IN = _built_in()
PROTOCOLS = _Installed()
UPLOAD_PROTOCOLS = _TakingUploads()
STABILITY_PROTOCOLS = " or ".join(name for name, protocol in BUILT_IN.items() if protocol.stability)
DEFAULT_PROTOCOL = BUILT_IN["semi-supervised"]
SESSION_PROTOCOL = BUILT_IN["interactive"]
DEMO_PROTOCOLS = {name: BUILT_IN[name] for name in ("semi-supervised", "unsupervised")}
LATER_DEMO_PROTOCOLS = {name: BUILT_IN[name] for name in ("mose-v2", "mevis")}
INSTANCE_DEMO_PROTOCOL = BUILT_IN["youtube-vis"]
# A result that names no protocol has the DAVIS columns, and this is the protocol that has them all.
UNNAMED_PROTOCOL = BUILT_IN["single-object"]


def require_stability(protocol: Benchmark) -> Stability:
    if protocol.stability is None:
        raise ValueError(f"Temporal stability is defined for the {STABILITY_PROTOCOLS} protocol only.")
    return protocol.stability


def protocol_of(protocol: Benchmark | str) -> Benchmark:
    """The protocol itself, or the one with this name. Raises MissingProtocol for an unknown name."""
    if isinstance(protocol, Benchmark):
        require_own_name(protocol)
        return protocol
    if protocol not in PROTOCOLS:
        raise MissingProtocol(
            f"There is no protocol named {protocol!r} here. "
            "Install its package, or set MASKBOARD_PROTOCOL_PATH to its file."
        )
    return PROTOCOLS[protocol]


def describe(protocol: Benchmark) -> dict[str, Any]:
    """A protocol's entry in `maskboard protocols --json` and in the API's list."""
    return {
        "name": protocol.name,
        "title": protocol.title,
        "summary": protocol.summary,
        "version": protocol.version,
        "official": protocol.official,
        "checked_against": protocol.checked_against or None,
        "unofficial_because": protocol.unofficial_because or None,
        "columns": [column.name for column in protocol.columns],
        "ranked_by": protocol.ranked_by.name,
        "options": [
            {
                "name": option.name,
                "help": option.help,
                "values": list(option.values),
                "default": option.default,
            }
            for option in protocol.choices
        ],
    }


def protocol_with_columns(names: Collection[str]) -> Benchmark | None:
    """The first one whose global scores have these names. A newer server may know others."""
    for protocol in PROTOCOLS.values():
        optional = {protocol.stability.column.name} if protocol.stability else set()
        if {column.name for column in protocol.columns} == set(names) - optional:
            return protocol
    return None
