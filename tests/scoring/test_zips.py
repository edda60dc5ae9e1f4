"""A zip entry is read if it unpacks to what the directory says, and is blamed alone if not."""

import zipfile
import zlib

import pytest

from tests.support.clips import (
    files_of,
    forged,
    predicted_clips,
    problems_of,
    score_files,
    zipped,
)


def deflated(data):
    return zlib.compress(data)[2:-4]  # A zip holds the stream without its header and checksum.


CLEAN = files_of(predicted_clips())
TARGET = "swan/00002.png"
GOOD = CLEAN[TARGET]
PACKED = deflated(GOOD)


def with_stream(packed):
    """A deflated zip whose directory describes the good file, while its entry holds `packed`."""
    return forged(CLEAN, [TARGET], packed, len(GOOD), crc=zlib.crc32(GOOD))


def test_a_batch_that_mixes_stored_and_deflated_entries(tmp_path):
    archive = forged(CLEAN, [TARGET], GOOD, len(GOOD), method=zipfile.ZIP_STORED)
    assert score_files(tmp_path, archive) == score_files(tmp_path, zipped(CLEAN))


@pytest.mark.parametrize("slack", [b"", b"\0", b"left over"])
def test_bytes_after_the_end_of_a_stream_do_no_harm(tmp_path, slack):
    assert score_files(tmp_path, with_stream(PACKED + slack)) == score_files(tmp_path, zipped(CLEAN))


@pytest.mark.parametrize(
    "packed",
    [
        b"",
        b"\xff" * 20,
        PACKED[: len(PACKED) // 2],
        deflated(GOOD[::-1]),
        deflated(GOOD + bytes(100_000)),
    ],
    ids=["empty", "no stream", "cut short", "other content", "longer than stated"],
)
def test_only_the_damaged_entry_of_a_batch_is_blamed(tmp_path, packed):
    problems = problems_of(tmp_path, with_stream(packed))
    assert list(problems) == ["damaged_zip"]
    assert "swan, frame 00002:" in problems["damaged_zip"] and "three-dogs" not in problems["damaged_zip"]
