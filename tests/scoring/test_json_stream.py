"""The streaming reader gives what `json.loads` does, or a refusal that names the place."""

import json
import random
import tracemalloc
from io import BytesIO

import pytest

from maskboard.protocols import InvalidSubmission, Upload
from maskboard.scoring.contract import json_stream

NESTED = {"a/é": {"0": {"x": [1.5e-3, None, "\\[😀"]}, "1": -12345678901234567890}, "b": {}, "c": {"0": True}}


def read(content, prefix="item"):
    return list(Upload(lambda: BytesIO(content)).values(prefix))


def refusal(content, prefix="item"):
    with pytest.raises(InvalidSubmission) as refused:
        read(content, prefix)
    return str(refused.value)


@pytest.mark.parametrize("chunk", [1, 7, 2**20])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_values_are_the_same_wherever_the_reads_end(monkeypatch, chunk, encoding):
    monkeypatch.setattr(json_stream, "CHUNK_BYTES", chunk)
    members = [((video, key), value) for video, inner in NESTED.items() for key, value in inner.items()]
    for text in (json.dumps(NESTED), json.dumps(NESTED, ensure_ascii=False, indent=20).replace("\n", "\r\n")):
        assert read(text.encode(encoding), "*.*") == members
        listed = f'{{"before": {text}, "videos": [{text}, 1e5], "after": 1}}'.encode(encoding)
        assert read(listed, "videos.item") == [(("videos", 0), NESTED), (("videos", 1), 1e5)]


@pytest.mark.parametrize("chunk", [3, 2**20])
@pytest.mark.parametrize(
    ("content", "prefix", "words"),
    [
        (b'{"v": {\n"0": 1,\n"1": [1 2]}}', "*.*", 'at line 3, column 9, in ["v"]["1"]: expecting'),
        (b"[1, 2", "item", "at line 1, column 6: the file ends too soon"),
        (b'[1, "abc', "item", "column 5, in [1]: unterminated string."),
        (b"[1,]", "item", "column 4, in [1]"),
        (b"[1]\n[2]", "item", "line 2, column 1: more follows"),
        (b'["a\xff"]', "item", "column 4: the text is not UTF-8"),
        ("[1]".encode("utf-16"), "item", "not UTF-8"),
        (b"[" + b"1" * 5000 + b"]", "item", "too many digits"),
        (b"[1, " + b"[" * 30 + b"]" * 31, "item", "nested too deeply at [1]"),
        (b'{"v": {"0": 1, "0": 2}}', "*.*", 'has ["v"]["0"] twice'),
        (b'{"v": []}', "*.*", 'must have an object at ["v"]'),
        (b'{"v": []}', "videos.item", 'must have ["videos"]'),
    ],
    ids=lambda value: str(value)[:16],
)
def test_a_refusal_names_the_place(monkeypatch, chunk, content, prefix, words):
    monkeypatch.setattr(json_stream, "CHUNK_BYTES", chunk)
    assert words in refusal(content, prefix)


@pytest.mark.parametrize(("start", "filler"), [(b'["', b"a"), (b"[[", b"0,"), (b"[[", b" ")])
def test_a_huge_value_is_refused_before_it_is_read(monkeypatch, start, filler):
    for name, value in {"CHUNK_BYTES": 2**12, "MAX_CHARACTERS": 2**17, "MAX_PARTS": 2**13}.items():
        monkeypatch.setattr(json_stream, name, value)
    content = start + filler * 2**23
    tracemalloc.start()
    try:
        assert "a value at [0] that is past the limit" in refusal(content)
        assert tracemalloc.get_traced_memory()[1] < 2**21
    finally:
        tracemalloc.stop()


def test_damaged_files_get_the_verdict_of_the_standard_library(monkeypatch):
    chance, whole, taken = random.Random(0), json.dumps([NESTED, 1.5, "x", [NESTED]]).encode(), 0
    for _ in range(3000):
        monkeypatch.setattr(json_stream, "CHUNK_BYTES", chance.choice([1, 5, 64, 4096]))
        content = bytearray(whole)
        for _ in range(chance.randint(1, 3)):
            at = chance.randrange(len(content))
            content[at : at + chance.randrange(3)] = chance.choices(
                b'[]{}",:\\ \n0e-.u\xff\0', k=chance.randrange(3)
            )
        try:
            expected = json.loads(content.decode())
        except ValueError:
            assert "results.json" in refusal(content)
        else:
            assert [value for _, value in read(content)] == expected
            taken += 1
    assert 100 < taken < 2000
