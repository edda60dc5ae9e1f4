"""Every built-in protocol keeps the contract, and the check names each way to break it."""

import itertools
import json
from dataclasses import replace
from statistics import fmean

import numpy as np
import pytest

from maskboard.protocols import (
    Annotations,
    BrokenContract,
    Column,
    JsonBenchmark,
    Measure,
    MevisV2,
    SemiSupervised,
    Video,
    check_protocol,
    read_json,
)
from maskboard.scoring import synthetic
from maskboard.scoring.protocols import BUILT_IN
from maskboard.scoring.protocols.common.examples import example_results, example_truth
from tests.support.clips import write_zip

SCENE = synthetic.make_scene(1, sequences=4, frames=6, width=64, height=48, max_objects=2)
THINGS = {"ant": ["leaf", "twig"], "bee": ["rose"], "cat": ["ball", "box", "yarn"], "dog": []}
GUESSES = [
    ["ant", "leaf"],
    ["bee", "rose"],
    ["cat", "ball"],
    ["cat", "fish"],
    ["cat", "bird"],
    ["dog", "bone"],
]


def mask_files(protocol, folder):
    """Results and a truth, in the protocol's own layout."""
    true, predicted = (
        {name: np.stack(list(masks)) for name, masks in clips.items()}
        for clips in (synthetic.true_clips(SCENE), synthetic.predicted_clips(SCENE, quality=0.5, seed=1))
    )
    synthetic.write_files(example_results(protocol, true, predicted), folder / "results.zip")
    synthetic.write_files(example_truth(protocol, true), folder / "truth.zip")
    return folder / "results.zip", folder / "truth.zip"


def things_file(path, things):
    listing = {video: [{"name": name} for name in names] for video, names in things.items()}
    return write_zip(path, {"things.json": json.dumps(listing)})


@pytest.fixture
def json_files(tmp_path):
    results = write_zip(tmp_path / "results.zip", {"results.json": json.dumps(GUESSES)})
    return results, things_file(tmp_path / "truth.zip", THINGS)


def breaches(*arguments, **options):
    with pytest.raises(BrokenContract) as broken:
        check_protocol(*arguments, **options)
    return {problem.code: problem.message for problem in broken.value.problems}


@pytest.mark.parametrize("name", [name for name, protocol in BUILT_IN.items() if protocol.has_rows])
def test_every_built_in_protocol_with_rows_passes(name, samples, tmp_path):
    protocol = BUILT_IN[name]
    sessions = not protocol.takes_uploads  # Then only its truth can be checked, which needs scribbles.
    files = (samples.results(0.5), samples.truth()) if sessions else mask_files(protocol, tmp_path)
    check_protocol(protocol, *files)


class Naming(JsonBenchmark):
    """A sound protocol without rows. Each of its subclasses makes one mistake."""

    name, title, summary = "naming", "Naming", "name the things in a video"
    columns = (Column("Precision", "It is the share of guesses that are right."),)

    def read_truth(self, download):
        ((_, entry),) = download.documents(r"things\.json")
        return Annotations([self.video(*pair) for pair in read_json(download, entry).value.items()])

    def video(self, name, things):
        return Video(name, 1, 8, 8, things)

    def read_results(self, upload, manifest):
        return map(tuple, upload.items())

    def score_sequence(self, video, predictions):
        return {"hits": sum({"name": name} in video.truth for name in predictions), "all": len(predictions)}

    def combine(self, states):
        return {"Precision": sum(s["hits"] for s in states) / sum(s["all"] for s in states)}


class FavoursTheFirst(Naming):
    name = "mistaken"

    def combine(self, states):
        return super().combine([states[0], *states])


class Remembers(Naming):
    name = "mistaken"
    calls = itertools.count()

    def score_sequence(self, video, predictions):
        return super().score_sequence(video, predictions) | {"call": next(self.calls)}


class KeepsWhatItRead(Naming):
    name = "mistaken"
    videos = 0

    def read_truth(self, download):
        self.videos = len((annotations := super().read_truth(download)).videos)
        return annotations

    def score_sequence(self, video, predictions):
        return super().score_sequence(video, predictions) | {"of": self.videos}


class MarksItsStates(Naming):
    name = "mistaken"

    def combine(self, states):
        for state in states:
            state["seen"] = True
        return super().combine(states)


class ResamplesAMean(Naming):
    name = "mistaken"

    def resample(self, states, column, counts):
        return counts @ [s["hits"] / s["all"] for s in states] / counts.sum(axis=1)


class InPercent(Naming):
    name = "mistaken"

    def combine(self, states):
        return {"Precision": 100 * super().combine(states)["Precision"]}


class PublishesAThing(Naming):
    name = "mistaken"

    def video(self, name, things):
        return replace(super().video(name, things), public={"examples": things[-1:]})


class PublishesACount(Naming):
    name = "mistaken"

    def video(self, name, things):
        return replace(super().video(name, things), public={"things": len(things)})


def test_a_sound_protocol_without_rows_passes(json_files, tmp_path):
    check_protocol(Naming(), *json_files)
    other = things_file(tmp_path / "other.zip", THINGS | {"dog": ["bone"]})
    check_protocol(Naming(), *json_files, other_truth=other)


@pytest.mark.parametrize(
    ("mistaken", "code", "place"),
    [
        (FavoursTheFirst, "changed_by_order", "figures['Precision']"),
        (Remembers, "changed_in_parts", "states['bee']['call']"),
        (KeepsWhatItRead, "changed_by_storing", "['of'] went from 4 to 0"),
        (MarksItsStates, "states_altered", "'seen': True"),
        (ResamplesAMean, "wrong_resample", "Precision"),
        (InPercent, "out_of_range", "Precision is 50"),
        (PublishesAThing, "secret_in_manifest", "twig"),
    ],
)
def test_each_breach_is_named_with_its_place(json_files, mistaken, code, place):
    found = breaches(mistaken(), *json_files)
    assert place in found.pop(code)
    # A protocol that remembers gives other states each time, and so after storing too.
    assert list(found) == (["changed_by_storing"] if mistaken is Remembers else [])


def test_a_second_truth_shows_a_secret_that_is_no_copy(json_files, tmp_path):
    other = things_file(tmp_path / "other.zip", THINGS | {"dog": ["bone"]})
    found = breaches(PublishesACount(), *json_files, other_truth=other)
    assert "['things'] went from 0 to 1" in found["secret_in_manifest"]


class FadingMean(SemiSupervised):
    name = "mistaken"

    def combine(self, states):
        combine = super().combine
        return {name: fmean((value, combine(states[-1:])[name])) for name, value in combine(states).items()}


class Drifting(SemiSupervised):
    name = "mistaken"
    calls = itertools.count(1)
    measures = (*SemiSupervised.measures, Measure("drift", of_masks=lambda *_: 1 / next(Drifting.calls)))
    columns = (Column("Drift", "It falls.", lambda curves: curves["drift"].mean()), *SemiSupervised.columns)


class SaysTheGroup(MevisV2):
    name = "mistaken"

    def find_truth(self, download):
        return {
            name: replace(found, targets=tuple(replace(t, sentence=t.group) for t in found.targets))
            for name, found in super().find_truth(download).items()
        }


@pytest.mark.parametrize(
    ("mistaken", "code"),
    [(FadingMean, "changed_by_order"), (Drifting, "changed_in_parts"), (SaysTheGroup, "secret_in_manifest")],
)
def test_breaches_are_found_with_masks_too(mistaken, code, tmp_path):
    assert code in breaches(mistaken(), *mask_files(mistaken.__base__(), tmp_path))


def test_one_sequence_is_too_few_to_check(json_files, tmp_path):
    results = write_zip(tmp_path / "one.zip", {"results.json": json.dumps(GUESSES[:1])})
    with pytest.raises(ValueError, match="at least two sequences"):
        check_protocol(Naming(), results, things_file(tmp_path / "ant.zip", {"ant": THINGS["ant"]}))
