"""Whether the 95% interval covers and the paired test keeps its 5%, in sets drawn from known populations."""

import json
from collections.abc import Callable
from itertools import combinations
from statistics import fmean

import numpy as np

from benchmarks.figures import Figure
from benchmarks.peers import stand_in
from maskboard.scoring.analysis.attributes import Attributes, parse_attributes
from maskboard.scoring.analysis.bootstrap import interval, paired_test
from maskboard.scoring.analysis.dependencies import attribute_dependencies
from maskboard.scoring.analysis.means import group_objects

TRIALS = 1_000  # for each run
LEAST_COVERAGE, MOST_FALSE_POSITIVES = 0.93, 0.07

Population = list[list[float]]  # sequences, each with its objects' scores


def measure(runs: int) -> list[Figure]:
    rng, trials = np.random.default_rng(0), runs * TRIALS
    data = stand_in().truth.parents[1]
    answers = json.loads((data / "expected" / "davis2016-val.json").read_text())
    methods = [_population(answer["objects"]) for answer in answers.values()]
    several = _population(json.loads((data / "expected" / "osvos-standin-semi.json").read_text())["objects"])
    skewed = _synthetic(rng)
    gaps = [
        [[a - b] for (a,), (b,) in zip(first, second, strict=True)]
        for first, second in combinations(methods, 2)
    ]
    synthetic_gaps = [(rng.normal(0, 0.08) + rng.normal(0, 0.04, len(s))).tolist() for s in skewed]

    def share(event: Callable[[Population], bool], populations: list[Population]) -> float:
        return fmean(event(populations[trial % len(populations)]) for trial in range(trials))

    def coverage(work: str, populations: list[Population], size: int) -> Figure:
        def covers(population: Population) -> bool:
            found = interval(_draw(rng, population, size))
            return found.low <= _mean(population) <= found.high

        rate = share(covers, populations)
        return Figure(
            f"Interval covers: {work}, {size} sequences",
            f"{rate:.1%}",
            "95%",
            f"{trials:,} sets",
            f"at least {LEAST_COVERAGE:.0%}",
            rate >= LEAST_COVERAGE,
        )

    def significance(work: str, populations: list[Population], size: int, lead: float = 0) -> Figure:
        def significant(population: Population) -> bool:
            drawn, shift = _draw(rng, population, size), lead - _mean(population)
            return paired_test(drawn, {name: [-shift] * len(drawn[name]) for name in drawn}).significant

        rate, sets = share(significant, populations), f"{trials:,} sets"
        if lead:
            return Figure(
                f"A true lead of {lead} is found: {work}, {size} sequences", f"{rate:.1%}", "", sets
            )
        return Figure(
            f"False positives: {work}, {size} sequences",
            f"{rate:.1%}",
            "5%",
            sets,
            f"at most {MOST_FALSE_POSITIVES:.0%}",
            rate <= MOST_FALSE_POSITIVES,
        )

    return [
        coverage("ten real methods", methods, 20),
        coverage("OSVOS, several objects", [several], 30),
        *(coverage("synthetic, several objects", [skewed], size) for size in (30, 10, 5)),
        significance("45 real pairs", gaps, 20),
        *(significance("synthetic, several objects", [synthetic_gaps], size) for size in (30, 10)),
        *(significance("45 real pairs", gaps, 20, lead) for lead in (0.02, 0.05, 0.1)),
        _chance_dependencies(rng, parse_attributes((data / "db_info.yaml").read_bytes()), 10 * runs),
    ]


def _population(objects: dict[str, dict[str, float]]) -> Population:
    means = {name: {"J&F-Mean": (o["J-Mean"] + o["F-Mean"]) / 2} for name, o in objects.items()}
    return list(group_objects(means, "J&F-Mean").values())


def _synthetic(rng: np.random.Generator) -> Population:
    """Make up scores: mostly good, with a tail of failures. A sequence's objects do alike."""
    levels, counts = rng.beta(4, 1.3, 500), rng.choice([1, 2, 3, 4, 5], 500, p=[0.4, 0.3, 0.2, 0.05, 0.05])
    return [
        rng.normal(level, 0.07, count).clip(0, 1).tolist()
        for level, count in zip(levels, counts, strict=True)
    ]


def _draw(rng: np.random.Generator, population: Population, size: int) -> dict[str, list[float]]:
    return {str(place): population[k] for place, k in enumerate(rng.integers(len(population), size=size))}


def _mean(population: Population) -> float:
    return sum(map(sum, population)) / sum(map(len, population))


def _chance_dependencies(rng: np.random.Generator, attributes: Attributes, shuffles: int) -> Figure:
    """Look for dependencies among tags that are dealt out at random, so every pair found is false."""
    tags, counts = attributes.tags, []
    present = np.array([[tag in having for tag in tags] for having in attributes.by_sequence.values()])
    for _ in range(shuffles):
        rows = enumerate(rng.permuted(present, axis=0))
        shuffled = {str(place): frozenset(tags[k] for k in np.flatnonzero(row)) for place, row in rows}
        counts.append(len(attribute_dependencies(Attributes(shuffled))))
    return Figure(
        "Attribute pairs found with the DAVIS tags shuffled",
        f"{fmean(counts):.1f}",
        f"{len(attribute_dependencies(attributes))} unshuffled",
        f"mean of {shuffles} shuffles",
    )
