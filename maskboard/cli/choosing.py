"""Which protocol is meant: by its name as typed, by the download, or by the results."""

from collections.abc import Iterator
from contextlib import closing, suppress
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import click

from maskboard.scoring.contract.base import Benchmark
from maskboard.scoring.contract.download import Download
from maskboard.scoring.problems.findings import ScoringError
from maskboard.scoring.problems.messages import Report
from maskboard.scoring.protocols import DEFAULT_PROTOCOL, UPLOAD_PROTOCOLS
from maskboard.scoring.truth.manifest import Manifest
from maskboard.scoring.truth.opening import UnknownSequences, open_truth, open_truth_source
from maskboard.scoring.truth.reading import TRUTH_ADVICE, Truth
from maskboard.scoring.truth.resemblance import resembled


class ProtocolName(click.Choice):  # type: ignore[type-arg]
    """A protocol's name. A benchmark's name, or another spelling, gets a suggestion."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if value not in UPLOAD_PROTOCOLS and (near := _meant_by(value)):
            self.fail(f"{value!r} is not one of the protocols. Did you mean {' or '.join(near)}?", param, ctx)
        return super().convert(value, param, ctx)


def _meant_by(typed: str) -> list[str]:
    def key(name: str) -> str:
        return "".join(filter(str.isalnum, name.casefold()))

    spellings: dict[str, list[str]] = {}
    for name, protocol in UPLOAD_PROTOCOLS.items():
        benchmark = protocol.checked_against.removeprefix("the ").rpartition(" ")[0]  # without "scorer"
        for spelling in {key(name), key(protocol.title), key(benchmark)}:
            spellings.setdefault(spelling, []).append(name)
    return [name for near in get_close_matches(key(typed), spellings, n=1) for name in spellings[near]]


def shown_by(truth: Path, **part: Any) -> str:
    """The name of the protocol that a download is for. A doubt is a usage error."""
    if len(alike := _resembled(truth)) == 1:
        return alike[0].name  # Opening a large truth takes seconds.
    # The longest signature says the most: a download for one protocol may hold all of another's files.
    fitting = [opened.protocol for opened in _opened(truth, alike, part) if _is_its_own(opened)] or alike
    fitting = [
        p for p in fitting if len(p.listing.signature) == max(len(q.listing.signature) for q in fitting)
    ]
    # Protocols that merge a mask's objects can read nearly any download, so they show nothing.
    fitting = [p for p in fitting if p.masks.true is DEFAULT_PROTOCOL.masks.true] or fitting
    if len(fitting) != 1:
        choices = " or ".join(p.name for p in fitting) or "one that `maskboard protocols` lists"
        tasks = "".join(f"\n  {p.name}: {p.summary}" for p in fitting)
        raise click.UsageError(
            f"The truth does not show its protocol. Add --protocol, with {choices}.{tasks}"
        )
    return fitting[0].name


def default_or_shown_by(truth: Path, **part: Any) -> str:
    """The default protocol's name, unless the download is another's and the default cannot read it."""
    if _resembled(truth) and not list(_opened(truth, [DEFAULT_PROTOCOL], part)):
        return shown_by(truth, **part)
    return DEFAULT_PROTOCOL.name


def suggest_another(results: Path, truth: Path, protocol: Benchmark, **part: Any) -> None:
    """Name another protocol under which invalid results are valid, if there is one."""
    from maskboard.scoring.submission.check import check

    alike = _resembled(truth) or [
        p for p in UPLOAD_PROTOCOLS.values() if p.listing.signature == DEFAULT_PROTOCOL.listing.signature
    ]
    others = [p for p in alike if p.name != protocol.name and p.masks.true is protocol.masks.true]
    manifests = {opened.protocol.name: opened.manifest for opened in _opened(truth, others, part)}
    # The download may lack the masks of a sister task, whose videos are the same.
    for own in _opened(truth, [protocol], part):
        for sister in others:
            if sister.masks.matches_proposals and sister.listing.signature == protocol.listing.signature:
                manifests.setdefault(sister.name, Manifest.of(sister, own.sequences.values()))
    for name, manifest in manifests.items():
        with suppress(ScoringError):
            check(results, manifest)
            click.echo(f"These results fit --protocol {name}, with its truth. Is that meant?\n", err=True)
            return


def _resembled(truth: Path) -> list[Benchmark]:
    with closing(open_truth_source(truth, or_bare_json=True)) as source:
        return resembled(Download(source, None, "", Report(TRUTH_ADVICE)), UPLOAD_PROTOCOLS.values())


def _opened(truth: Path, protocols: list[Benchmark], part: dict[str, Any]) -> Iterator[Truth]:
    for protocol in protocols:
        with suppress(ScoringError, UnknownSequences), open_truth(truth, protocol, **part) as opened:
            yield opened


def _is_its_own(truth: Truth) -> bool:
    return all(warning.code != "other_protocol" for warning in truth.warnings)
