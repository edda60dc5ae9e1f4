"""SA-Co/VEval: all that a phrase names in a video is found and tracked. Many phrases name nothing."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from maskboard.protocols import (
    HOTA_PARTS,
    HOTA_SUMS,
    THRESHOLDS,
    Annotations,
    ApFigure,
    Column,
    Download,
    JsonBenchmark,
    Listing,
    Overlaps,
    Plot,
    PooledMatches,
    Prediction,
    PublicFacts,
    Scores,
    State,
    Table,
    Track,
    Upload,
    Video,
    assign,
    best_first,
    choose_file,
    confident_masks,
    hota_by_level,
    hota_plot,
    hota_sums,
    intersections,
    invalid,
    match_tracks,
    read_track_file,
    read_tracks,
    shown,
    track_ious,
    true_tracks,
)

CONFIDENT = 0.5  # cgF1 keeps a track with exactly this score, and HOTA does not.
MAX_CONFIDENT_A_PAIR = 2000  # Each is compared with every true track in every frame, all in memory.


class SaCo(JsonBenchmark):
    name = "sa-co"
    title = "SA-Co"
    summary = "all that a phrase names is found and tracked"
    checked_against = "the SAM 3 authors' scorer"
    truth_help = "A file with annotations and video_np_pairs, such as saco_veval_sav_val.json."
    packing_help = "It lists tracks, each with video_id, category_id, score and a run-length mask a frame."
    target_noun = "track"
    yes_or_no_secret = "which phrases name nothing in their video"
    listing = Listing(position=32, usual_splits=("val", "test"), signature=(r"saco_veval_\w+\.json",))
    columns = (
        Column("cgF1", "cgF1 is pmF1 times IL_MCC.", lowest=-1),
        Column(
            "IL_MCC",
            "IL_MCC is the correlation between a phrase naming something and getting a confident track.",
            lowest=-1,
        ),
        Column(
            "pmF1", "pmF1 is the F1 of confident tracks where a phrase names something, over IoU thresholds."
        ),
        Column("pHOTA", f"pHOTA is {HOTA_PARTS['HOTA']}, with each phrase in a video as a clip."),
        *(Column(part, f"{part} is {HOTA_PARTS[part]}.", detail_of="pHOTA") for part in ("DetA", "AssA")),
        Column("mAP", "mAP is average precision, over phrases and over IoU thresholds from 0.5 to 0.95."),
    )

    def read_truth(self, download: Download) -> Annotations:
        entry = choose_file(download, r"saco_veval_(\w+)\.json", "saco_veval_sav_val.json")
        file = read_track_file(download, entry, lambda _: {}, "video_np_pairs")
        phrases: dict[int, dict[int, str]] = {key: {} for key in file.videos}
        for pair in file.others["video_np_pairs"]:
            if (key := pair["video_id"].number()) not in phrases:
                raise pair.fault("names a video that the file does not list")
            phrases[key][pair["category_id"].number()] = pair["noun_phrase"].text()

        def video(key: int) -> Video:
            node, tracks = file.videos[key], file.tracks[key]
            if unasked := {track["category"] for track in tracks} - phrases[key].keys():
                raise node.fault(
                    f"has a track of category {min(unasked)}, but no such pair in video_np_pairs"
                )
            # The file's order could tell which pairs are empty.
            asked = dict(sorted(phrases[key].items()))
            return file.video(key, node["video_name"].text(), {"tracks": tracks}, phrases=asked)

        return Annotations(map(video, file.videos))

    def read_results(self, upload: Upload, manifest: PublicFacts) -> Iterator[tuple[str, Prediction]]:
        asked = {name: set(map(int, video.public["phrases"])) for name, video in manifest.videos.items()}
        confident = Counter[tuple[str, int]]()
        for name, prediction in read_tracks(upload, manifest, lambda video: asked[video.name]):
            confident[name, prediction.category] += prediction.score >= CONFIDENT
            if confident[name, prediction.category] > MAX_CONFIDENT_A_PAIR:
                limit = f"the limit of {MAX_CONFIDENT_A_PAIR:,} tracks that score {CONFIDENT} or more"
                text = f"Category {prediction.category} of video {shown(name)} is past {limit}."
                raise invalid("too_many_tracks", text, "Leave out the tracks with the lowest scores.")
            yield name, prediction

    def score_sequence(self, video: Video, predictions: list[Prediction]) -> State:
        by_phrase = defaultdict(list)
        for prediction in predictions:
            by_phrase[prediction.category].append(prediction)
        f1, hota, matches = np.zeros(6 + len(THRESHOLDS), int), np.zeros(HOTA_SUMS), {}
        for category in map(int, video.public["phrases"]):
            truths = [truth for truth in video.truth["tracks"] if truth["category"] == category]
            best = set(best_first([prediction.score for prediction in by_phrase[category]]))
            sent = [p for at, p in enumerate(by_phrase[category]) if at in best or p.score >= CONFIDENT]
            scores, crowds = np.array([p.score for p in sent]), [truth["crowd"] for truth in truths]
            true, predicted = true_tracks(video, truths), [prediction.track for prediction in sent]
            shared = intersections(true, predicted)
            ious = track_ious(true, predicted, shared, both_empty=1)

            f1 += _f1_counts(ious[~np.array(crowds, bool)][:, scores >= CONFIDENT])
            kept = np.flatnonzero(scores > CONFIDENT)
            hota += hota_sums(list(_overlaps(true, [predicted[at] for at in kept], shared[:, kept])))
            if true or predicted:
                order = best_first(scores.tolist())
                inside = np.ones((1, len(true)), bool), np.ones((1, len(order)), bool)
                matches[category] = match_tracks(ious[:, order], scores[order].tolist(), crowds, *inside)
        return {"id": video.public["id"], "f1": f1.tolist(), "hota": hota.tolist(), "categories": matches}

    masks_to_draw = staticmethod(confident_masks)

    def combine(self, states: Sequence[State]) -> dict[str, float | None]:
        figures = _summed_figures(states, np.ones(len(states)))
        return {name: float(value) for name, value in figures.items()} | {
            "mAP": _pooled(states).value(ApFigure())
        }

    def resample(self, states: Sequence[State], column: Column, counts: NDArray[Any]) -> Scores:
        if column.name == "mAP":
            return _pooled(states).draws(ApFigure(), counts)
        return _summed_figures(states, counts)[column.name]

    def explain(self, states: Sequence[State], public: Mapping[str, Any]) -> Sequence[Table | Plot]:
        both, sent_only, true_only, neither = np.sum([state["f1"][:4] for state in states], axis=0).tolist()
        answers = {
            label: [right / (right + wrong) if right + wrong else None]
            for label, right, wrong in (("Something", both, true_only), ("Nothing", neither, sent_only))
        }
        by_level = hota_by_level(np.sum([state["hota"] for state in states], axis=0))
        parts = {"All phrases": [float(values.mean()) for values in by_level.values()]}
        curve = _pooled(states).curve(ApFigure())
        plots = [Plot("Precision against recall", "Recall", "Precision", {"All thresholds": curve})]
        return [
            Table("Phrases answered rightly", "The phrase names", ("Share",), answers),
            Table("HOTA's parts", "Clips", tuple(by_level), parts),
            hota_plot(by_level),
            *(plots if curve else ()),
        ]


def _f1_counts(ious: Scores) -> list[int]:
    """One pair's part in cgF1, from IoUs shaped (truths, confident predictions).

    Four numbers say whether it has both, only predictions, only truths, or neither. Then come its predictions
    if it has truths, its truths, and each threshold's hits.
    """
    truths, sent = ious.shape
    kind = [int(at == 2 * (not sent) + (not truths)) for at in range(4)]
    hits = (ious.T[assign(ious.T)][:, None] >= THRESHOLDS).sum(axis=0)
    return [*kind, sent if truths else 0, truths, *hits]


def _overlaps(true: Sequence[Track], predicted: Sequence[Track], shared: NDArray[Any]) -> Iterator[Overlaps]:
    """A true mask is present even if it is empty, but a predicted one needs a pixel."""
    frames = shared.shape[2]
    true_areas, areas = (
        np.array([track.areas for track in side]).reshape(len(side), frames) for side in (true, predicted)
    )
    is_true = np.array([track.has_mask for track in true], bool).reshape(len(true), frames)
    for frame in np.flatnonzero(is_true.any(axis=0) | areas.any(axis=0)).tolist():
        rows, columns = is_true[:, frame].nonzero()[0], areas[:, frame].nonzero()[0]
        both = shared[rows[:, None], columns, frame]
        yield Overlaps(rows, columns, both / (true_areas[rows, frame, None] + areas[columns, frame] - both))


def _summed_figures(states: Sequence[State], counts: NDArray[Any]) -> dict[str, Scores]:
    """All columns but mAP, for one row of counts or for each of many."""
    f1, hota = (counts @ np.array([state[key] for state in states], float) for key in ("f1", "hota"))
    (a, b, c, d, sent, truths), hits = f1.T[:6], f1.T[6:]
    # The small terms are the official scorer's.
    correlation = (a * d - b * c) / (np.sqrt((a + b) * (a + c) * (d + b) * (d + c)) + 1e-6)
    precision, recall = hits / (sent + 1e-4), hits / (truths + 1e-4)
    mean_f1 = (2 * precision * recall / (precision + recall + 1e-4)).mean(axis=0)
    parts = {part: values.mean(axis=-1) for part, values in hota_by_level(hota).items()}
    return {
        "cgF1": mean_f1 * correlation + 0.0,  # The sum turns -0.0 into 0.0.
        "IL_MCC": correlation,
        "pmF1": mean_f1,
        "pHOTA": parts["HOTA"],
        "DetA": parts["DetA"],
        "AssA": parts["AssA"],
    }


def _pooled(states: Sequence[State]) -> PooledMatches:
    return PooledMatches((state["id"], state["categories"]) for state in states)
