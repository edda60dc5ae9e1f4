"""Prepared truth is a cache: it gives the same scores, or says that it must be made again."""

import pytest

from maskboard.scoring.contract import batches
from maskboard.scoring.evaluation.evaluate import evaluate
from maskboard.scoring.masks.palette import encode_png
from maskboard.scoring.truth import prepared
from maskboard.scoring.truth.importing import import_truth
from maskboard.scoring.truth.opening import open_truth
from maskboard.scoring.truth.prepared import StalePrepared, prepare_truth
from maskboard.scoring.truth.stored import open_stored_truth
from tests.support.clips import PLAIN_PROTOCOLS, files_of, predicted_clips, saved, true_clips, write_zip


@pytest.fixture
def results(tmp_path):
    return write_zip(tmp_path / "results.zip", files_of(predicted_clips()))


@pytest.fixture
def truth(tmp_path):
    path = write_zip(tmp_path / "truth.zip", files_of(true_clips()))
    with open_truth(path, "semi-supervised") as opened:
        yield opened


@pytest.fixture
def cache(tmp_path, truth):
    prepare_truth(truth, tmp_path / "cache")
    return tmp_path / "cache"


@pytest.mark.parametrize("protocol", PLAIN_PROTOCOLS)
def test_the_result_is_the_same(tmp_path, results, protocol, monkeypatch):
    monkeypatch.setattr(batches, "BATCH_FRAMES", 2)
    clips = true_clips()
    clips["three-dogs"][:, :, 20:24] = 255
    clips["swan"][1:] = 0
    with open_truth(write_zip(tmp_path / "truth.zip", files_of(clips)), protocol) as truth:
        prepare_truth(truth, tmp_path / "cache")
        assert evaluate(results, truth, prepared=tmp_path / "cache") == evaluate(results, truth)


@pytest.mark.parametrize("kept", [None, 0, 10, -1])
def test_missing_or_cut_short(results, truth, cache, kept):
    data = cache.read_bytes()
    cache.unlink()
    if kept is not None:
        cache.write_bytes(data[:kept])
    with pytest.raises(StalePrepared):
        evaluate(results, truth, prepared=cache)


def test_no_damaged_byte_goes_unnoticed(results, truth, cache):
    data = cache.read_bytes()
    for position in range(0, len(data), 3):
        cache.write_bytes(data[:position] + bytes([data[position] ^ 0xFF]) + data[position + 1 :])
        with pytest.raises(StalePrepared):
            evaluate(results, truth, prepared=cache)


def test_from_another_release(results, truth, cache, monkeypatch):
    monkeypatch.setattr(prepared, "PREPARED_VERSION", prepared.PREPARED_VERSION + 1)
    with pytest.raises(StalePrepared):
        evaluate(results, truth, prepared=cache)


def test_batched_in_another_way(results, truth, cache, monkeypatch):
    monkeypatch.setattr(batches, "BATCH_FRAMES", 2)
    with pytest.raises(StalePrepared):
        evaluate(results, truth, prepared=cache)


@pytest.mark.parametrize(
    ("path", "protocol"), [("results.zip", "semi-supervised"), ("truth.zip", "single-object")]
)
def test_from_another_truth_or_protocol(tmp_path, results, cache, path, protocol):
    with open_truth(tmp_path / path, protocol) as other, pytest.raises(StalePrepared, match="another truth"):
        evaluate(results, other, prepared=cache)


def test_the_same_pixels_in_two_encodings_share_one_prepared_file(tmp_path, results):
    stored = {}
    for name, encode in (("palette", encode_png), ("grey", saved)):
        source = write_zip(tmp_path / f"{name}.zip", files_of(true_clips(), encode))
        summary = import_truth(source, tmp_path / f"{name}.stored", "semi-supervised")
        stored[name] = (tmp_path / f"{name}.stored", summary.manifest.protocol, summary.digest)
    assert stored["palette"][0].read_bytes() != stored["grey"][0].read_bytes()

    with open_stored_truth(*stored["palette"]) as palette, open_stored_truth(*stored["grey"]) as grey:
        prepare_truth(palette, tmp_path / "cache")
        assert evaluate(results, grey, prepared=tmp_path / "cache") == evaluate(results, palette)
