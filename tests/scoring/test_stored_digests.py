"""Digests are stored, and compared with those of later releases, so their values must never change."""

import zipfile

import pytest

from maskboard.scoring.protocols import PROTOCOLS
from maskboard.scoring.truth.importing import import_truth
from maskboard.scoring.truth.stored import open_stored_truth
from tests.support.clips import files_of, predicted_clips, score_files, true_clips, write_zip

OF_TRUTH = {
    "semi-supervised": "33812c795937081e95565fcaa5d7382b847943220a8fdb9382cec9d063e9d992",
    "unsupervised": "371c0e1095a7d6f6eedb0151b66e56a9b904c7514ec9bc15a3814607080f25b3",
    "single-object": "bdcd8db96a1196c17ff1dd0bf440cb849838207d1475098808b58d1595106658",
}
OF_MASKS = {
    "semi-supervised": "5c6f0be182a2506bb6e0f49ab9136f24ae1408f95f6478f33726da5194d98521",
    "unsupervised": "01aabfb0e2af08306b25555ace97b5546922ffa239f3a6e1c6355c43105d71cb",
    "single-object": "7ce0ee985c31cddd9cfd2b125e75890671c27c3e00263c62dc0708a768e8ae4a",
}


@pytest.mark.parametrize("protocol", OF_TRUTH)
def test_of_a_truth(tmp_path, protocol):
    given = write_zip(tmp_path / "given.zip", files_of(true_clips()))
    assert import_truth(given, tmp_path / "copy.zip", protocol).digest == OF_TRUTH[protocol]


@pytest.mark.parametrize("protocol", OF_MASKS)
def test_of_a_submission(tmp_path, protocol):
    assert score_files(tmp_path, files_of(predicted_clips()), protocol).mask_digest == OF_MASKS[protocol]


@pytest.mark.parametrize("protocol", OF_TRUTH)
def test_a_truth_that_was_stored_without_an_index_opens_the_same(tmp_path, protocol):
    import_truth(write_zip(tmp_path / "given.zip", files_of(true_clips())), tmp_path / "new.zip", protocol)
    with zipfile.ZipFile(tmp_path / "new.zip") as stored:
        files = {name: stored.read(name) for name in stored.namelist()}
    del files["truth.json"]
    old = write_zip(tmp_path / "old.zip", files)
    with (
        open_stored_truth(old, PROTOCOLS[protocol]) as first,
        open_stored_truth(tmp_path / "new.zip", PROTOCOLS[protocol]) as second,
    ):
        assert (first.sequences, first.identity()) == (second.sequences, second.identity())
