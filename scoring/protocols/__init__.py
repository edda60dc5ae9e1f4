"""One file a protocol. Each defines one Benchmark, which is found here with no further edit."""

import pkgutil
from collections.abc import Collection
from importlib import import_module
from typing import Any

from maskboard.scoring.benchmark.base import Benchmark
from maskboard.scoring.benchmark.columns import Stability
from maskboard.scoring.compat import StrEnum


def _discover() -> dict[str, Benchmark]:
    modules = [import_module(f"{__name__}.{m.name}") for m in pkgutil.iter_modules(__path__) if not m.ispkg]
    benchmarks = [
        value()
        for module in modules
        for value in vars(module).values()
        # The module is compared first, because Python 3.10 takes an alias such as list[int] for a type.
        if isinstance(value, type) and value.__module__ == module.__name__ and issubclass(value, Benchmark)
    ]
    return {benchmark.name: benchmark for benchmark in sorted(benchmarks, key=lambda b: (b.position, b.name))}


BENCHMARKS = _discover()


class Protocol(StrEnum):
    """A protocol's name. Each has a member, spelled in capitals and with underscores for hyphens."""

    # These four are written out for programs whose type checkers know them.
    SEMI_SUPERVISED = "semi-supervised"
    UNSUPERVISED = "unsupervised"
    SINGLE_OBJECT = "single-object"
    INTERACTIVE = "interactive"

    _ignore_ = "name_"
    for name_ in BENCHMARKS:
        if name_.upper().replace("-", "_") not in vars():
            vars()[name_.upper().replace("-", "_")] = name_

    @property
    def benchmark(self) -> Benchmark:
        return BENCHMARKS[self]


UPLOAD_PROTOCOLS = tuple(protocol for protocol in Protocol if protocol.benchmark.takes_uploads)
STABILITY_PROTOCOLS = " or ".join(name for name, benchmark in BENCHMARKS.items() if benchmark.stability)
DEFAULT_PROTOCOL = Protocol.SEMI_SUPERVISED
SESSION_PROTOCOL = Protocol.INTERACTIVE
DEMO_PROTOCOLS = (Protocol.SEMI_SUPERVISED, Protocol.UNSUPERVISED)
LATER_DEMO_PROTOCOLS = (Protocol("mose-v2"), Protocol("mevis"))
# A result that names no protocol has the DAVIS columns, and this is the protocol that has them all.
UNNAMED_PROTOCOL = Protocol.SINGLE_OBJECT


def require_stability(benchmark: Benchmark) -> Stability:
    if benchmark.stability is None:
        raise ValueError(f"Temporal stability is defined for the {STABILITY_PROTOCOLS} protocol only.")
    return benchmark.stability


def benchmark_of(protocol: Benchmark | str) -> Benchmark:
    return protocol if isinstance(protocol, Benchmark) else Protocol(protocol).benchmark


def describe(benchmark: Benchmark) -> dict[str, Any]:
    """A protocol's entry in `maskboard protocols --json` and in the API's list."""
    return {
        "name": benchmark.name,
        "title": benchmark.title,
        "summary": benchmark.summary,
        "official": benchmark.official,
        "unofficial_because": benchmark.unofficial_because or None,
        "columns": [column.name for column in benchmark.columns],
        "ranked_by": benchmark.ranked_by.name,
    }


def benchmark_with_columns(names: Collection[str]) -> Benchmark | None:
    """The first one whose global scores have these names. A newer server may know others."""
    for benchmark in BENCHMARKS.values():
        optional = {benchmark.stability.column.name} if benchmark.stability else set()
        if {column.name for column in benchmark.columns} == set(names) - optional:
            return benchmark
    return None
