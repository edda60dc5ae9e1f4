"""Seeded mutations: the outcome is always a score or a list of problems."""

import random
import struct
import zipfile
import zlib
from collections import Counter

import pytest

from maskboard.scoring.evaluation.evaluate import evaluate
from maskboard.scoring.problems.findings import InvalidSubmission, UnusableTruth
from maskboard.scoring.truth.importing import import_truth
from maskboard.scoring.truth.opening import open_truth
from tests.support.clips import (
    HEIGHT,
    PLAIN_PROTOCOLS,
    WIDTH,
    files_of,
    png_of,
    predicted_clips,
    true_clips,
    write_zip,
    zipped,
)

pytestmark = pytest.mark.slow

CLEAN = files_of(predicted_clips())
TELLING = [
    b"\0\0\0\0",
    b"\xff\xff\xff\xff",
    b"\xff\xff\xff\x7f",
    b"PK\1\2",
    b"PK\5\6",
    b"PK\6\7",
    b"IDAT",
    b"/",
]
NAME_PARTS = ["/", "\\", "..", ".", "swan", "SWAN", "0", "1", "9" * 30, ".png", ".zip", "é", "٣", "\n", "{}"]


def mutated(rng, data):
    data = bytearray(data)
    for _ in range(rng.choice([1, 1, 2, 8])):
        position = rng.randrange(len(data) + 1)
        if rng.random() < 0.5:  # a zip's directory is at its end
            position = max(len(data) - rng.randrange(700), 0)
        new = rng.choice([rng.randbytes(1), rng.randbytes(1), rng.choice(TELLING), b""])
        data[position : position + (len(new) if rng.random() < 0.9 else rng.randrange(50))] = new
    return bytes(data)


def mutate_zip(rng):
    return mutated(rng, zipped(CLEAN, rng.choice([zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])))


def mutate_png(rng):
    name = rng.choice(list(CLEAN))
    return zipped(CLEAN | {name: mutated(rng, CLEAN[name])})


def mutate_behind_checksums(rng):
    depth, colour_type = rng.choice([1, 2, 4, 8, 8, 16]), rng.choice([0, 0, 2, 3, 4, 6])
    rows = bytes(rng.choices(rng.choice([b"\0", b"\0\0\0\1\2\3\4", b"\0" * 99 + b"\xff"]), k=23_000))
    stream = zlib.compress(rows[: rng.choice([None, None, 3000])], 1)
    stream = mutated(rng, stream) if rng.random() < 0.3 else stream
    data = png_of(WIDTH, HEIGHT, depth, colour_type, stream, interlaced=rng.random() < 0.3)
    return zipped(CLEAN | {rng.choice(list(CLEAN)): data})


def mutate_names(rng):
    files = dict(CLEAN)
    for name in rng.sample(list(CLEAN), 2):
        cut, data = rng.randrange(len(name) + 1), files.pop(name) if rng.random() < 0.5 else files[name]
        files[name[:cut] + "".join(rng.choices(NAME_PARTS, k=2)) + name[cut + rng.randrange(6) :]] = data
    return zipped(files)


def mutate_extra_fields(rng):
    name = rng.choice(list(CLEAN))
    info, body = (
        zipfile.ZipInfo(name),
        mutated(rng, b"\1" + struct.pack("<I", zlib.crc32(name.encode())) + b"x"),
    )
    info.extra = struct.pack("<HH", rng.choice([1, 0x7075]), len(body) + rng.choice([0, 0, 9])) + body
    return zipped({info if other == name else other: data for other, data in CLEAN.items()})


MUTATIONS = [mutate_zip, mutate_png, mutate_behind_checksums, mutate_names, mutate_extra_fields]


@pytest.mark.parametrize("protocol", PLAIN_PROTOCOLS)
@pytest.mark.parametrize("mutate", MUTATIONS)
def test_submissions(tmp_path, mutate, protocol):
    outcomes = Counter()
    with open_truth(write_zip(tmp_path / "truth.zip", files_of(true_clips())), protocol) as truth:
        for seed in range(120):
            results = write_zip(tmp_path / "results.zip", mutate(random.Random(f"{protocol} {seed}")))
            try:
                result = evaluate(results, truth, threads=1)
            except InvalidSubmission as refusal:
                outcome, findings = "invalid", refusal.problems
                assert findings
            else:
                outcome, findings = "scored", result.notes
                assert 0 <= result.global_scores["J&F-Mean"] <= 1
            assert all(finding.message.isprintable() for finding in findings)
            outcomes[outcome] += 1
    assert set(outcomes) == {"invalid", "scored"}


@pytest.mark.parametrize("mutate", MUTATIONS)
def test_truths(tmp_path, mutate):
    outcomes = set()
    for seed in range(100):
        given = write_zip(tmp_path / "given.zip", mutate(random.Random(seed)))
        try:
            import_truth(given, tmp_path / "copy.zip", "semi-supervised")
        except UnusableTruth:
            outcomes.add("refused")
        else:
            open_truth(tmp_path / "copy.zip", "semi-supervised").close()
            outcomes.add("imported")
    assert outcomes == {"refused", "imported"}
