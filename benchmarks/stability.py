"""Temporal instability T: how close it is to the published figures, and its time beside vos-benchmark."""

import json
from dataclasses import replace
from functools import partial
from statistics import median

from benchmarks.figures import Figure, seconds
from benchmarks.peers import CORES, peer_run, stand_in
from maskboard.scoring.analysis.attributes import parse_attributes
from maskboard.scoring.analysis.bootstrap import standings
from maskboard.scoring.analysis.correlations import entry_moments, frame_moments, pooled
from maskboard.scoring.analysis.failures import hardest_sequences
from maskboard.scoring.analysis.means import object_means
from maskboard.scoring.evaluation.evaluate import evaluate
from maskboard.scoring.evaluation.results import Result
from maskboard.scoring.evaluation.stability import sequence_means, stability_by_frame, temporal_stability
from maskboard.scoring.protocols import PROTOCOLS
from maskboard.scoring.truth.opening import open_truth

TOLERANCE = 0.025
MOST_TIMES_PEER = 3


def measure(runs: int) -> list[Figure]:
    return ten_methods() + speed(runs)


def ten_methods() -> list[Figure]:
    """Measure each of the ten methods' T, and what the other analyses find among them."""
    data = stand_in().truth.parents[1]
    marked = parse_attributes((data / "db_info.yaml").read_bytes()).stability_sequences
    answers = json.loads((data / "expected" / "davis2016-val.json").read_text())
    results, by_frame = {}, []
    with open_truth(data / "truth" / "davis2016-val.zip", "single-object") as truth:
        for method in answers:
            path = data / "results" / "2016" / f"{method}.zip"
            by_frame.append(stability_by_frame(path, truth.manifest, sequences=marked, threads=CORES))
            results[method] = replace(evaluate(path, truth), stability=sequence_means(by_frame[-1]))

    figures = [
        _closeness(method, result.global_scores["T-Mean"], answers[method]["published"]["T-Mean"])
        for method, result in results.items()
    ]
    for over, correlations in (
        (
            "frames",
            pooled(pair for pairs in map(frame_moments, results.values(), by_frame) for pair in pairs),
        ),
        (
            "entries",
            pooled(entry_moments((r.global_scores for r in results.values()), PROTOCOLS["single-object"])),
        ),
    ):
        figures += [
            Figure(f"Correlation of {' and '.join(c['measures'])}, {c['count']:,} {over}", f"{c['r']:.2f}")
            for c in correlations
        ]
    return figures + _leaderboard(results)


def speed(runs: int) -> list[Figure]:
    files = stand_in()
    data = files.truth.parents[1]
    marked = parse_attributes((data / "db_info.yaml").read_bytes()).stability_sequences
    with open_truth(data / "truth" / "davis2016-val.zip", "single-object") as truth:
        val = truth.manifest
    with open_truth(files.truth, "semi-supervised") as truth:
        merged = replace(truth.manifest, protocol=PROTOCOLS["single-object"])
    osvos, t = data / "results" / "2016" / "osvos.zip", partial(temporal_stability, threads=CORES)
    works = {
        "T of OSVOS, DAVIS 2016 val, `eval_t`": partial(t, osvos, val, sequences=marked),
        "T of OSVOS, the whole stand-in set, objects merged": partial(t, files.semi_supervised, merged),
    }
    rounds = [[peer_run(), *map(seconds, works.values())] for _ in range(runs)]
    peer, *times = map(median, zip(*rounds, strict=True))
    return [
        Figure(
            work,
            f"{time:.1f} s",
            f"vos-benchmark on the stand-in set: {peer:.1f} s",
            f"{time / peer:.2f} times as long",
            f"at most {MOST_TIMES_PEER} times",
            time <= MOST_TIMES_PEER * peer,
        )
        for work, time in zip(works, times, strict=True)
    ]


def _closeness(method: str, ours: float, published: float) -> Figure:
    return Figure(
        f"T of {method}",
        f"{ours:.3f}",
        f"{published:.3f} published",
        f"{ours - published:+z.3f}",
        f"within {TOLERANCE}",
        abs(ours - published) <= TOLERANCE,
    )


def _leaderboard(results: dict[str, Result]) -> list[Figure]:
    ranked = sorted(results, key=lambda method: -results[method].global_scores["J&F-Mean"])
    means = [object_means(results[method]) for method in ranked]
    hardest = ", ".join(f"{row['sequence']} {row['mean']:.3f}" for row in hardest_sequences(means)[:3])
    return [Figure("Hardest sequences, by mean J&F", hardest)] + [
        Figure(
            f"J&F of {method}",
            f"{s.score.value:.3f} ({s.score.low:.3f} to {s.score.high:.3f})",
            f"{s.behind.value:.3f} behind {ranked[0]}, p = {s.behind.p_value:.3f}",
            "cannot be told from the leader" if s.tied_with_leader else "",
        )
        for method, s in zip(ranked, standings(means), strict=True)
    ]
