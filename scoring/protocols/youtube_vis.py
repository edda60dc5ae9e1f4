"""YouTube-VIS: every object of 40 categories is found and tracked. Tracks are judged by average precision."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from statistics import fmean
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from maskboard.protocols import (
    Annotations,
    ApFigure,
    Column,
    Download,
    Entry,
    JsonBenchmark,
    Listing,
    Node,
    Option,
    Plot,
    PooledMatches,
    Prediction,
    PublicFacts,
    Range,
    Scores,
    State,
    Table,
    Upload,
    Video,
    best_first,
    confident_masks,
    intersections,
    match_tracks,
    mean_or_none,
    read_track_file,
    read_tracks,
    shown,
    track_ious,
    true_tracks,
    unusable,
)


class _Figure(NamedTuple):
    column: Column
    of: ApFigure
    parts: tuple[str, ...] = ("",)  # It is the mean over these.


_AP, _AP50, _AP75 = ApFigure(), ApFigure(threshold=0), ApFigure(threshold=5)
_OVERALL = {
    "AP": (_AP, "average precision, over categories and over IoU thresholds from 0.5 to 0.95"),
    "AP50": (_AP50, "average precision where a track needs an IoU of 0.5"),
    "AP75": (_AP75, "average precision where a track needs an IoU of 0.75"),
    "AR1": (ApFigure(recall=True, limit=1), "average recall with 1 track for each category in a video"),
    "AR10": (ApFigure(recall=True, limit=10), "average recall with 10 tracks for each category in a video"),
    "AR100": (ApFigure(recall=True), "average recall with 100 tracks for each category in a video"),
}
_PARTS = {"short": "_S", "long": "_L"}
_TWO_PARTS = "short-long"
_SPLIT = re.compile(r"(?<![a-z])(train|valid|val|test)(?![a-z])")


class YouTubeVis(JsonBenchmark):
    name = "youtube-vis"
    title = "YouTube-VIS"
    summary = "every object of the listed categories is found and tracked"
    checked_against = "the YouTube-VIS authors' scorer"
    truth_help = (
        "A file with annotations, such as valid/instances.json. For 2022, gt_short.json and gt_long.json."
    )
    packing_help = "It lists tracks, each with video_id, category_id, score and a run-length mask a frame."
    target_noun = "track"
    choices: ClassVar[Sequence[Option]] = (
        Option(
            "parts",
            "Whether short and long videos are scored apart, as in 2022. A truth with those parts sets it.",
            values={"auto": "As the truth has them", _TWO_PARTS: "Short and long videos apart"},
        ),
    )
    listing = Listing(position=30, signature=(r"(instances|gt_short)\.json",))
    ranges: ClassVar[tuple[Range, ...]] = (
        Range("", "All", "area", 0, 1e10),
        Range("s", "Small", "area", 0, 128**2),
        Range("m", "Medium", "area", 128**2, 256**2),
        Range("l", "Large", "area", 256**2, 1e10),
    )

    @cached_property
    def columns(self) -> tuple[Column, ...]:  # type: ignore[override]
        return tuple(figure.column for figure in self._figures.values())

    @property
    def _has_parts(self) -> bool:
        return self.options.get("parts") == _TWO_PARTS

    @cached_property
    def _figures(self) -> dict[str, _Figure]:
        figures = _figures_of_parts() if self._has_parts else _figures_of_whole(self.ranges)
        return {figure.column.name: figure for figure in figures}

    def fitted_to(self, download: Download) -> JsonBenchmark:
        has_parts = any(option.name == "parts" for option in self.choices) and len(_split_files(download)) > 1
        return self.with_options(parts=_TWO_PARTS) if has_parts else self

    def read_truth(self, download: Download) -> Annotations:
        files = _split_files(download)
        if self._has_parts and len(files) == 1:
            text = f"The option `parts` is {_TWO_PARTS}, but the truth has no gt_short.json and gt_long.json."
            raise unusable("missing_metadata", text)
        parts = {part: read_track_file(download, entry, self.about_track) for part, entry in files.items()}
        if shared := len(parts) > 1 and parts["short"].videos.keys() & parts["long"].videos.keys():
            raise parts["long"].videos[min(shared)].fault("is in both parts")
        videos = (
            file.video(
                key, _name(video), {"part": part if self._has_parts else "", "tracks": file.tracks[key]}
            )
            for part, file in parts.items()
            for key, video in file.videos.items()
        )
        categories = {key: name for file in parts.values() for key, name in file.categories.items()}
        return Annotations(videos, {"categories": categories})

    def about_track(self, annotation: Node) -> dict[str, Any]:
        """What the ranges need of a true track. Its areas are those that the file states."""
        areas = [area.value for area in annotation["areas"].elements() if area.value]
        if not all(type(area) in (int, float) and 0 < area <= 1e10 for area in areas):
            raise annotation["areas"].fault("must list a number of pixels, or null, for each frame")
        return {"area": fmean(areas or [0])}

    def read_results(self, upload: Upload, manifest: PublicFacts) -> Iterator[tuple[str, Prediction]]:
        categories = set(map(int, manifest.public["categories"]))
        return read_tracks(upload, manifest, lambda _: categories)

    def score_sequence(self, video: Video, predictions: list[Prediction]) -> State:
        matches, annotated = {}, video.truth["tracks"]
        for category in sorted({t["category"] for t in annotated} | {p.category for p in predictions}):
            truths = [truth for truth in annotated if truth["category"] == category]
            sent = [prediction for prediction in predictions if prediction.category == category]
            sent = [sent[place] for place in best_first([prediction.score for prediction in sent])]
            true, predicted = true_tracks(video, truths), [prediction.track for prediction in sent]
            areas = [{"area": t.areas.sum() / max(1, np.count_nonzero(t.areas))} for t in predicted]
            matches[category] = match_tracks(
                track_ious(true, predicted, intersections(true, predicted)),
                [prediction.score for prediction in sent],
                [truth["crowd"] for truth in truths],
                self._inside(truths),
                self._inside(areas),
            )
        return {"id": video.public["id"], "part": video.truth["part"], "categories": matches}

    def _inside(self, tracks: Sequence[Mapping[str, Any]]) -> NDArray[np.bool_]:
        return np.array([[within.holds(track) for track in tracks] for within in self.ranges], bool)

    masks_to_draw = staticmethod(confident_masks)

    def combine(self, states: Sequence[State]) -> dict[str, float | None]:
        pooled = {part: _pooled(states, part) for part in (_PARTS if self._has_parts else [""])}
        return {
            name: mean_or_none(pooled[part].value(figure.of) for part in figure.parts)
            for name, figure in self._figures.items()
        }

    def resample(self, states: Sequence[State], column: Column, counts: NDArray[Any]) -> Scores:
        figure, parts = self._figures[column.name], np.array([state["part"] for state in states])
        draws = [_pooled(states, part).draws(figure.of, counts[:, parts == part]) for part in figure.parts]
        means: Scores = np.ma.masked_invalid(draws).mean(axis=0).filled(np.nan)
        return means

    def sequence_group(self, state: State) -> str:
        return str(state["part"])

    def explain(self, states: Sequence[State], public: Mapping[str, Any]) -> Sequence[Table | Plot]:
        parts = sorted({state["part"] for state in states}, reverse=True)
        return [one for part in parts for one in self._explain(_pooled(states, part), part, public)]

    def _explain(self, pooled: PooledMatches, part: str, public: Mapping[str, Any]) -> Iterator[Table | Plot]:
        of_part = f" in {part} videos" if part else ""
        precisions = {"AP": _AP, "AP50": _AP50, "AP75": _AP75}
        by_figure, names = (
            [pooled.by_category(figure) for figure in precisions.values()],
            public["categories"],
        )
        repeats = len(set(names.values())) < len(names)
        rows = {
            f"{names[key]} ({key})" if repeats else names[key]: [values[key] for values in by_figure]
            for key in sorted(by_figure[0], key=names.get)
        }
        yield Table(f"AP by category{of_part}", "Category", tuple(precisions), rows)
        for key in dict.fromkeys(within.key for within in self.ranges):
            noun = "size" if key == "area" else key
            rows = {
                within.label: [pooled.value(ApFigure(recall, place)) for recall in (False, True)]
                for place, within in enumerate(self.ranges)
                if place and within.key == key
            }
            yield Table(f"AP by {noun}{of_part}", noun.capitalize(), ("AP", "AR"), rows)
        if curve := pooled.curve(_AP):
            lines = {"IoU 0.5": pooled.curve(_AP50), "IoU 0.75": pooled.curve(_AP75), "All thresholds": curve}
            yield Plot(f"Precision against recall{of_part}", "Recall", "Precision", lines)


def _name(video: Node) -> str:
    paths = [path.text().replace("\\", "/") for path in video["file_names"].elements()]
    if not paths or not (folder := paths[0].rpartition("/")[0]):
        raise video["file_names"].fault("must list paths such as VIDEO/00000.jpg")
    return folder


def _pooled(states: Sequence[State], part: str) -> PooledMatches:
    return PooledMatches((state["id"], state["categories"]) for state in states if state["part"] == part)


def _figures_of_whole(ranges: Sequence[Range]) -> Iterator[_Figure]:
    for kind, meaning in (("AP", "precision"), ("AR", "recall")):
        for name, (figure, text) in _OVERALL.items():
            if name.startswith(kind):
                yield _Figure(Column(name, f"{name} is {text}.", detail_of="AP" * (name == "AR100")), figure)
        for place, within in list(enumerate(ranges))[1:]:
            name = kind + within.suffix
            text = f"{name} is average {meaning} for {within.label.lower()} objects."
            yield _Figure(Column(name, text, detail_of="AP"), ApFigure(kind == "AR", place))


def _figures_of_parts() -> Iterator[_Figure]:
    yield _Figure(
        Column("mAP", "mAP is the mean of AP in short videos and in long ones."), _AP, tuple(_PARTS)
    )
    for part, suffix in _PARTS.items():
        for name, (figure, text) in list(_OVERALL.items())[:-1]:
            ap = f"mAP{suffix}"
            name, detail_of = (ap, "") if name == "AP" else (name + suffix, ap)
            yield _Figure(
                Column(name, f"{name} is, in {part} videos, {text}.", detail_of=detail_of), figure, (part,)
            )


def _split_files(download: Download) -> dict[str, Entry]:
    """The chosen split's file under "", or else its two parts by name."""
    entries = [entry for _, entry in download.documents(r"(?!results\.json)[^/]+\.json")]
    by_path = {entry.path.lower(): entry for entry in entries}
    splits: list[tuple[str, dict[str, Entry]]] = []
    for _, short in download.documents(r"gt_short\.json"):
        if long := by_path.get(short.path.lower().removesuffix("short.json") + "long.json"):
            splits.append((_split_name(short), {"short": short, "long": long}))
    usual = [
        entry
        for _, entry in download.documents(r"(instances|annotations|gt|train|valid|val|test)[^/]*\.json")
    ]
    in_parts = {files["short"].folder for _, files in splits}
    splits += [
        (_split_name(entry), {"": entry}) for entry in usual or entries if entry.folder not in in_parts
    ]
    names = [name for name, _ in splits]
    # Files that would have one name are told apart by their paths.
    splits = [
        (name if names.count(name) == 1 else shown(min(files.values()).path), files) for name, files in splits
    ]
    return download.choose_split(splits, "The truth has no JSON file, such as valid/instances.json.")[1]


def _split_name(entry: Entry) -> str:
    return next(reversed(_SPLIT.findall(entry.path.lower())), "")
