"""Checks a protocol against its contract, by scoring one submission in each way that a server may."""

import json
import pickle
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing
from copy import deepcopy
from functools import partial
from math import isclose, isnan
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from maskboard.scoring.contract.base import Benchmark
from maskboard.scoring.contract.download import Download
from maskboard.scoring.contract.json_benchmark import JsonBenchmark
from maskboard.scoring.evaluation.evaluate import evaluate
from maskboard.scoring.evaluation.results import Result
from maskboard.scoring.problems.findings import Finding, ScoringError
from maskboard.scoring.problems.messages import Report
from maskboard.scoring.protocols.discovery import require_usable
from maskboard.scoring.truth.importing import import_truth
from maskboard.scoring.truth.manifest import Manifest
from maskboard.scoring.truth.opening import open_truth, open_truth_source
from maskboard.scoring.truth.stored import open_stored_truth

_TOLERANCE = 1e-9
_DRAWS = 8

# By a breach's code: what was seen, and what to do about it.
_BREACHES = {
    "secret_in_manifest": (
        "The manifest tells a secret of the truth",
        "Every team can read the manifest. Keep only public facts in `public`, names and sentences.",
    ),
    "changed_by_storing": (
        "The result changes once it is stored",
        "A worker has only the stored truth, so keep nothing on the protocol while reading the download.",
    ),
    "changed_in_parts": (
        "A sequence scores differently in a part of the truth",
        "Score each sequence from its own data alone, and remember nothing between calls.",
    ),
    "changed_by_order": (
        "The figures depend on the order of the states",
        "Where order matters, as at a tie, have `combine` sort by something that the states hold.",
    ),
    "states_altered": ("`combine` alters the states that it is given", "Have it work on copies."),
    "wrong_resample": (
        "`resample` disagrees with `combine`",
        "A count of k must give what `combine` gives for k copies of that state.",
    ),
    "out_of_range": ("A figure is outside its column's range", "Set the column's `lowest` and `highest`."),
}

Breaches = Iterator[tuple[str, str]]  # each one's code, and where it was seen


class BrokenContract(ScoringError):
    """A protocol would give wrong figures on a server, or tell a secret."""


def check_protocol(
    protocol: Benchmark,
    results: str | PathLike[str],
    truth: str | PathLike[str],
    *,
    subset: str | None = None,
    other_truth: str | PathLike[str] | None = None,
) -> None:
    """Raise BrokenContract, with all its `problems`, unless the protocol keeps its contract on these files.

    Give imperfect `results` for several sequences. `other_truth` has the same public facts as `truth`, but
    other secrets, so its manifest must be the same. Without it, only a plain copy of a secret is noticed.
    What would stop a server's start, or fail a run, is raised as it is.
    """
    require_usable(protocol)
    found: dict[str, str] = {}
    with TemporaryDirectory() as folder:
        stored, other = Path(folder, "truth.zip"), None
        if other_truth is not None:
            other = import_truth(Path(other_truth), stored, protocol, subset=subset).manifest
        manifest = import_truth(Path(truth), stored, protocol, subset=subset).manifest
        breaches = [_of_manifest(manifest, other, Path(truth), subset)]
        if protocol.takes_uploads:
            breaches.append(_of_scoring(protocol, Path(results), Path(truth), subset, stored))
        for code, place in (breach for some in breaches for breach in some):
            found.setdefault(code, place)
    if found:
        raise BrokenContract(
            [
                Finding.of(code, [f"{_BREACHES[code][0]}: {at}."], _BREACHES[code][1])
                for code, at in found.items()
            ]
        )


def _of_manifest(manifest: Manifest, other: Manifest | None, truth: Path, subset: str | None) -> Breaches:
    public = _through_json(manifest.to_json())
    if other is not None:
        for place in _differences(public, _through_json(other.to_json()), "the manifest"):
            yield "secret_in_manifest", f"between the two truths, {place}"
        return
    told = {json.dumps(value, sort_keys=True) for value in _values_in(public)}
    for name, secret in _secrets(manifest.protocol, truth, subset):
        if secret and json.dumps(secret, sort_keys=True) in told:
            yield "secret_in_manifest", f"it holds {secret!r:.80}, which is withheld of {name}"


def _secrets(protocol: Benchmark, truth: Path, subset: str | None) -> Iterator[tuple[str, Any]]:
    """Each secret after its sequence's name. Bare numbers are left out: a public one may equal them."""
    if not isinstance(protocol, JsonBenchmark):
        with open_truth(truth, protocol, subset=subset) as opened:
            yield from ((s.name, target.group) for s in opened.sequences.values() for target in s.targets)
        return
    with closing(open_truth_source(truth)) as source:
        for video in protocol.read_truth(Download(source, subset, "", Report())).videos:
            whole, *inner = _values_in(_through_json(video.truth))
            if isinstance(whole, list | dict | str):
                yield video.name, whole
            yield from ((video.name, value) for value in inner if isinstance(value, dict))


def _of_scoring(
    protocol: Benchmark, results: Path, truth: Path, subset: str | None, stored: Path
) -> Breaches:
    opened = partial(open_truth, truth, protocol, subset=subset)
    with opened() as whole:
        result = evaluate(results, whole)
    states = deepcopy(dict(result.states))
    if len(states) < 2:
        raise ValueError("Checking a protocol needs a truth with at least two sequences.")

    names = sorted(states)
    for part in (names[1::2], names[::2]):
        with opened(sequences=part) as some:
            alone = evaluate(results, some).states
        for place in _differences({name: states[name] for name in part}, alone, "states"):
            yield "changed_in_parts", place

    # A worker gets the protocol as a pickle, and the truth as the server stored it.
    with open_stored_truth(stored, pickle.loads(pickle.dumps(protocol))) as kept:
        on_server = evaluate(results, kept)
    read_back = Result.from_record(_through_json(on_server.to_record()), protocol)
    for place in _differences(states, read_back.states, "states"):
        yield "changed_by_storing", place

    yield from _of_combining(protocol, [states[name] for name in names])


def _of_combining(protocol: Benchmark, states: list[Any]) -> Breaches:
    def figures(order: Iterable[int]) -> dict[str, float | None]:
        # `figures` refuses a missing column and NaN, and takes the states in the order of their names.
        return protocol.figures({f"{place:09}": deepcopy(states[k]) for place, k in enumerate(order)})

    given, count, rng = deepcopy(states), len(states), np.random.default_rng(0)
    protocol.combine(given)
    for place in _differences(states, given, "states"):
        yield "states_altered", place

    whole = figures(range(count))
    for order in (range(count)[::-1], *(rng.permutation(count) for _ in range(_DRAWS))):
        for place in _differences(whole, figures(order), "figures"):
            yield "changed_by_order", place

    # The draws are the whole, each sequence alone, and some with repeats.
    repeats = rng.multinomial(count, np.full(count, 1 / count), _DRAWS)
    counts = np.vstack([np.ones(count, int), np.eye(count, dtype=int), repeats])
    draws = [figures(np.repeat(np.arange(count), draw)) for draw in counts]
    for column in protocol.columns:
        combined = [draw[column.name] for draw in draws]
        resampled = [None if isnan(x) else x for x in protocol.resample(deepcopy(states), column, counts)]
        for place in _differences(combined, resampled, f"the draws of {column.name}"):
            yield "wrong_resample", place
        for value in combined:
            if value is not None and not column.lowest - _TOLERANCE <= value <= column.highest + _TOLERANCE:
                yield "out_of_range", f"{column.name} is {value:g}"


def _through_json(value: Any) -> Any:
    return json.loads(json.dumps(value, allow_nan=False))


def _values_in(value: Any) -> Iterator[Any]:
    """A JSON value, and every value nested in it."""
    yield value
    for inner in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from _values_in(inner)


def _differences(a: Any, b: Any, place: str) -> Iterator[str]:
    """Where two nested values differ by more than rounding."""
    if isinstance(a, Mapping) and isinstance(b, Mapping) and a.keys() == b.keys():
        for key in a:
            yield from _differences(a[key], b[key], f"{place}[{key!r}]")
    elif isinstance(a, list | tuple) and isinstance(b, list | tuple) and len(a) == len(b):
        for index, pair in enumerate(zip(a, b, strict=True)):
            yield from _differences(*pair, f"{place}[{index}]")
    elif isinstance(a, int | float) and isinstance(b, int | float):
        if not isclose(a, b, rel_tol=_TOLERANCE, abs_tol=_TOLERANCE):
            yield f"{place} went from {a:.12g} to {b:.12g}"
    elif a != b:
        yield f"{place} went from {a!r:.80} to {b!r:.80}"
