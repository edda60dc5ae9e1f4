"""A made-up protocol with no masks or rows. Teams name the things in each video, and counts are pooled."""

import json
import zipfile
from collections import Counter

from maskboard.protocols import Annotations, Column, JsonBenchmark, Plot, Table, Video, invalid, read_json

KINDS = ["cat", "dog", "<b>owl</b>"]
# By video, the kind of each thing. One video is far larger than the others, so pooling is no mean.
THINGS = {
    "zoo/large": [0] * 12 + [1] * 8,
    "zoo/empty": [],
    **{f"clip_{n}": [n % 3, (n + 1) % 3][: 1 + n % 2] for n in range(10)},
}


def _shares(found, false, missed):
    return {
        "F1": 2 * found / (2 * found + false + missed) if found + false + missed else None,
        "Precision": found / (found + false) if found + false else None,
        "Found": found / (found + missed) if found + missed else None,
    }


def _pooled(states, kinds):
    counts = [state.get(str(kind), (0, 0, 0)) for state in states for kind in kinds]
    return _shares(*(sum(count[at] for count in counts) for at in range(3)))


class Pooled(JsonBenchmark):
    name, title, summary = "pooled", "Pooled", "things are named, and counts are pooled"
    unofficial_because = "It was made up for a test."
    columns = (
        Column("F1", "F1 weighs false and missed things alike."),
        Column("Precision", "Precision is the share of predictions that are right."),
        Column("Found", "Found is the share of things that were predicted."),
    )

    def read_truth(self, download):
        _, entry = download.choose_split([("", e) for _, e in download.documents(r"[^/]+\.json")], "No JSON.")
        document = read_json(download, entry)
        videos = (
            Video(name, 4, 64, 48, video["things"].value, {"id": place}, len(video["things"].elements()))
            for place, (name, video) in enumerate(document["videos"].members().items())
        )
        return Annotations(videos, {"kinds": document["kinds"].value})

    def read_results(self, upload, manifest):
        for place, item in enumerate(upload.items()):
            if not (isinstance(item, dict) and item.get("kind") in range(len(manifest.public["kinds"]))):
                raise invalid("unknown_kind", f"Prediction {place} is of no known kind.")
            yield str(item.get("video")), item["kind"]

    def score_sequence(self, video, predictions):
        true, sent = Counter(video.truth), Counter(predictions)
        return {kind: [(true & sent)[kind], (sent - true)[kind], (true - sent)[kind]] for kind in true | sent}

    def combine(self, states):
        return _pooled(states, {kind for state in states for kind in state})

    def explain(self, states, public):
        by_kind = {name: _pooled(states, [kind]) for kind, name in enumerate(public["kinds"])}
        points = [(s["Found"], s["Precision"]) for s in by_kind.values() if None not in s.values()]
        return (
            Table("F1 by kind", "Kind", ("F1",), {name: [s["F1"]] for name, s in by_kind.items()}),
            Plot("Precision of each kind", "Found", "Precision", {"Precision": points}),
        )


def predictions(missed=0, false=0, things=THINGS):
    """Every thing but the first `missed` of each video, interleaved, and `false` cats in the empty one."""
    found = sorted((at, name, kind) for name, kinds in things.items() for at, kind in enumerate(kinds))
    right = [{"video": name, "kind": kind} for at, name, kind in found if at >= missed]
    return right + [{"video": "zoo/empty", "kind": 0}] * false


def _write(path, name, document):
    """A bare file if the path ends in .json, and otherwise a zip that holds one."""
    if path.suffix == ".json":
        path.write_text(json.dumps(document))
    else:
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr(name, json.dumps(document))
    return path


def write_truth(path, things=THINGS):
    videos = {name: {"things": kinds} for name, kinds in things.items()}
    return _write(path, "things.json", {"kinds": KINDS, "videos": videos})


def write_results(path, missed=0, false=0):
    return _write(path, "results.json", predictions(missed, false))
