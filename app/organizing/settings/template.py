"""The tracks and phases that a new challenge can start with. Their dates and truths are left open."""

from typing import TYPE_CHECKING, Literal

from maskboard.app.challenges.models import Registration
from maskboard.app.challenges.spec import PhaseSpec, TrackSpec
from maskboard.scoring.benchmark.base import Benchmark
from maskboard.scoring.protocols import BENCHMARKS, Protocol

ATTEMPTS = 5  # for each team, in a capped phase
EMPTY = "empty"
TEMPLATES = {  # each one's label, by its name
    **{name: label for benchmark in BENCHMARKS.values() for name, label in benchmark.own_templates.items()},
    **{name: f"{benchmark.title} ({benchmark.summary})" for name, benchmark in BENCHMARKS.items()},
    EMPTY: "Nothing: I will add the tracks",
}

if TYPE_CHECKING:
    TemplateName = str
else:
    TemplateName = Literal[*TEMPLATES]


def tracks_of(template: str) -> list[TrackSpec]:
    return [
        TrackSpec(slug=name, title=benchmark.title, protocol=Protocol(name), phases=_usual_phases(benchmark))
        for name, benchmark in BENCHMARKS.items()
        if template in (name, *benchmark.own_templates)
    ]


def _usual_phases(benchmark: Benchmark) -> list[PhaseSpec]:
    # Each global score tells a little of a yes-or-no secret, so no phase that keeps one is left uncapped.
    cap = ATTEMPTS if benchmark.yes_or_no_secret else None
    first, *later = (
        PhaseSpec(slug=split, title=split.title(), truth=None, max_submissions=cap)
        for split in benchmark.usual_splits
    )
    capped = {"max_submissions": ATTEMPTS, "registration": Registration.APPROVAL}
    return [first, *(phase.model_copy(update=capped) for phase in later)]
