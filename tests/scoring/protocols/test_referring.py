"""ReVOS, Ref-SAV, ReasonVOS and Long-RVOS, against their official figures and their rules as worded."""

import json

import numpy as np
import pytest

import maskboard
from maskboard.protocols import check_protocol
from maskboard.scoring.contract import batches
from maskboard.scoring.problems.findings import UnusableTruth
from maskboard.scoring.protocols import PROTOCOLS
from maskboard.scoring.truth.importing import import_truth
from maskboard.scoring.truth.stored import open_stored_truth
from tests.scoring.protocols.test_against_plain import clips_for
from tests.scoring.protocols.test_metadata import GONE, imported, refusal, setting
from tests.scoring.protocols.test_published import exactly
from tests.support.clips import by_code, saved, write_zip
from tests.support.downloads import results_files, truth_files, with_json
from tests.support.needs import real_data
from tests.support.plain_protocols import j_and_f, mean, means_of
from tests.support.plain_scorer import region_similarity

REFERRING = ("revos", "ref-sav", "reason-vos", "long-rvos")
METADATA = {
    "revos": "valid_.json",
    "ref-sav": "valid.json",
    "reason-vos": "meta_expressions.json",
    "long-rvos": "meta_expressions.json",
}
KINDS = {
    "revos": ("referring", "reasoning"),
    "ref-sav": ("long", "short"),
    "reason-vos": (),
    "long-rvos": ("static", "dynamic", "hybrid"),
}


@pytest.mark.parametrize("sent", ["results.zip", "results.json"])
@pytest.mark.parametrize("protocol", [*REFERRING, "mevis"])
def test_every_figure_is_the_official_one(tmp_path, protocol, sent):
    folder = real_data() / "referring" / protocol
    expected = json.loads((folder / "expected.json").read_text())

    result = maskboard.score(folder / sent, folder / "truth.zip", protocol=protocol)

    assert result.to_json()["global"] == pytest.approx(expected["global"], abs=1e-9)
    assert list(result.global_scores) == list(expected["global"])
    assert result.to_json()["objects"] == exactly(expected["objects"])
    assert result.protocol.ranked_by.name == expected["ranked_by"] and result.protocol.official
    assert "other_protocol" not in by_code(result.notes)
    some = sorted(result.states)[::2]
    part = maskboard.score(folder / sent, folder / "truth.zip", protocol=protocol, sequences=some)
    rows = {name: row for name, row in expected["objects"].items() if name.rpartition("_")[0] in some}
    assert part.to_json()["objects"] == exactly(rows)
    check_protocol(result.protocol, folder / sent, folder / "truth.zip")


def test_a_results_file_as_sa2va_packs_it_is_scored():
    folder = real_data() / "misread"
    expected = json.loads((folder / "expected.json").read_text())["sa2va-results-json"]["global"]["J&F"]
    case = folder / "sa2va-results-json"
    result = maskboard.score(case / "results.zip", case / "truth.zip", protocol="mevis")
    assert result.global_scores["J&F"] == pytest.approx(expected, abs=1e-9)


def plain_row(protocol, true, sent, foreground):
    row = j_and_f(true, sent)
    if protocol in ("revos", "ref-sav"):
        row["A"] = mean([(t == p).mean() for t, p in zip(true, sent, strict=True)])
    if protocol == "revos":
        for name, weight in (("R", 1), ("R255", 255)):
            frames = zip(true, sent, foreground, strict=True)
            row[name] = mean([max(0, 1 - weight * (p & ~t).sum() / (g.sum() + 1e-6)) for t, p, g in frames])
    if protocol == "long-rvos":
        pairs = list(zip(true, sent, strict=True))
        either = sum(t.any() or p.any() for t, p in pairs)
        overlaps = [region_similarity(t, p) for t, p in pairs if t.any() and p.any()]
        row |= {"tIoU": len(overlaps) / either, "vIoU": sum(overlaps) / either}
    return row


def plain_scores(protocol, truth, predicted):
    """The kinds of expression take turns. On revos, each video has one more, which has no target."""
    rows, kinds = {}, {kind: [] for kind in KINDS[protocol]}
    for place, (video, clip) in enumerate(truth.items()):
        objects = int(clip[0].max())
        for k in range(1, objects + 1 + (protocol == "revos")):
            name = f"synthetic_{video}_{k}" if protocol == "reason-vos" else video
            rows[f"{name}_{k - 1}"] = row = plain_row(protocol, clip == k, predicted[video] == k, clip > 0)
            if kinds and k <= objects:
                kinds[KINDS[protocol][(place + k) % len(kinds)]].append(row)
    by_kind = {kind: means_of(members) for kind, members in kinds.items()}
    overall = means_of(list(by_kind.values() if protocol in ("revos", "ref-sav") else rows.values()))
    return rows, overall | {f"{c}_{kind}": value for kind, row in by_kind.items() for c, value in row.items()}


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("protocol", REFERRING)
def test_it_equals_a_plain_implementation(tmp_path, monkeypatch, protocol, seed):
    monkeypatch.setattr(batches, "BATCH_FRAMES", 4)
    rng, shapes = np.random.default_rng(seed), [(9, 37, 65, 3), (6, 131, 63, 2), (7, 13, 17, 2)]
    pairs = {f"video_{place}": clips_for(rng, *shape) for place, shape in enumerate(shapes)}
    truth, predicted = ({video: pair[side] for video, pair in pairs.items()} for side in (0, 1))
    predicted["video_0"][1, :2, :3] = 4  # No object has this id.
    files = truth_files(protocol, truth)
    if protocol == "long-rvos":  # Its download has no file for an empty mask.
        blank = results_files(protocol, {video: clip * 0 for video, clip in truth.items()}, truth).values()
        files = {path: content for path, content in files.items() if content not in set(blank)}
    sent = write_zip(tmp_path / "results.zip", results_files(protocol, predicted, truth))
    download = write_zip(tmp_path / "truth.zip", files)

    scored = maskboard.score(sent, download, protocol=protocol)

    rows, overall = plain_scores(protocol, truth, predicted)
    assert scored.to_json()["objects"] == exactly(rows)
    assert scored.global_scores == pytest.approx(overall, abs=1e-9)
    check_protocol(PROTOCOLS[protocol], sent, download)


@pytest.mark.parametrize(
    ("protocol", "place", "value", "words"),
    [
        ("revos", "expressions.0.type_id", 3, "0.type_id must be one of 0, 1, 2"),
        ("revos", "width", 71, "videos.swan gives the size 71x40"),
        ("ref-sav", "expressions.0.type_id", 2, "0.type_id must be one of 0, 1"),
        ("ref-sav", "expressions.0.anno_id", [], "0.anno_id is empty"),
        ("reason-vos", "expressions.#0.obj_id", 9, "synthetic_swan_9: it is in"),
        ("reason-vos", "expressions.#0.exp_text", GONE, 'has no "exp_text"'),
        ("long-rvos", "expressions.0.type", "both", "0.type must be one of static"),
        ("long-rvos", "expressions.0.obj_id", 9, "its size is unknown"),
    ],
)
def test_a_fault_in_the_metadata_is_named(tmp_path, protocol, place, value, words):
    files = with_json(truth_files(protocol), METADATA[protocol], setting(f"videos.swan.{place}", value))
    assert words in refusal(tmp_path, protocol, files)


def test_revos_needs_a_sound_foreground(tmp_path):
    for place, value, words in [
        ("swan", GONE, "has no video swan"),
        ("swan.masks_rle.#1", GONE, "swan.masks_rle has 4 entries"),
        ("swan.masks_rle.#1.counts", "11", "swan.masks_rle[1] is no mask of this video"),
    ]:
        files = with_json(truth_files("revos"), "foreground.json", setting(place, value))
        assert words in refusal(tmp_path, "revos", files)


def test_the_secrets_of_revos_change_its_digests_and_scores_but_not_its_manifest(tmp_path):
    def move_the_target(metadata):
        first, second = metadata["videos"]["swan"]["expressions"].values()
        for key in ("anno_id", "type_id"):
            first[key], second[key] = second[key], first[key]

    files, sent = truth_files("revos"), write_zip(tmp_path / "results.zip", results_files("revos"))
    others = [
        with_json(files, "valid_.json", move_the_target),
        with_json(files, "foreground.json", setting("swan.masks_rle.#2", None)),
    ]
    told, secret = [], []
    for one in (files, *others):
        summary = imported(tmp_path, "revos", one)
        result = maskboard.score(sent, tmp_path / "truth.zip", protocol="revos")
        told.append(summary.manifest.to_json())
        secret.append((summary.digest, result.provenance.truth_digest, result.global_scores["R"]))
    assert told[0] == told[1] == told[2]
    assert all(len(set(values)) == 3 for values in zip(*secret, strict=True))


def test_a_long_rvos_video_without_any_mask_takes_its_size_from_an_image(tmp_path):
    files = with_json(truth_files("long-rvos"), ".json", setting("videos.swan.expressions.0.obj_id", 9))
    files["valid/JPEGImages/swan/00000.jpg"] = saved(np.zeros((40, 70), np.uint8))
    summary = import_truth(write_zip(tmp_path / "truth.zip", files), tmp_path / "stored.zip", "long-rvos")
    with open_stored_truth(tmp_path / "stored.zip", summary.manifest.protocol) as truth:
        assert truth.read_mask("swan", 3, "0").tolist() == np.zeros((40, 70)).tolist()


@pytest.mark.parametrize("protocol", REFERRING)
def test_its_download_is_recognised_under_another_protocol(tmp_path, protocol):
    with pytest.raises(UnusableTruth, match=f"for the {protocol} protocol"):
        imported(tmp_path, "lvos", truth_files(protocol))
