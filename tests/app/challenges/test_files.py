import pytest

from maskboard.app.challenges.challenge_file import MAX_FILE_BYTES, parse_challenge_file
from maskboard.app.kit.errors import InvalidInput

CLEAN = """\
slug: davis
title: Défi
description: |
  First line

  Second line
tracks:
  - slug: main
    title: Main
    protocol: semi-supervised
    phases:
      - slug: dev
        title: Dev
        truth: {path: truth.zip, set: val}
        closes_at: 2027-05-17T23:59:00Z
        max_submissions: 5
"""


def refusal(text):
    with pytest.raises(InvalidInput) as raised:
        parse_challenge_file(text if isinstance(text, bytes) else text.encode())
    return raised.value.detail


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.replace("\n", "\r\n").encode(),
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.rstrip().encode(),
        ("\n\n" + CLEAN.replace("\n    ", "\n\n    ") + "\n\n").encode(),
        CLEAN.replace("Dev\n", "Dev   \n").replace("5\n", "5 \n").encode(),
        CLEAN.replace("23:59:00Z", "23:59Z").encode(),
        CLEAN.replace("17T23:59:00Z", "18 01:59:00+02:00").encode(),
    ],
    ids=["crlf", "bom", "utf-16", "no-newline", "blank-lines", "spaces", "no-seconds", "offset"],
)
def test_a_file_as_people_save_it_reads_as_the_clean_one(saved):
    assert parse_challenge_file(saved) == parse_challenge_file(CLEAN.encode())


def test_plain_words_and_numbers_stay_text():
    spec = parse_challenge_file(b"slug: no\ntitle: 2027.10\n")
    assert (spec.slug, spec.title) == ("no", "2027.10")


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        (
            "max_submissions",
            "max_submission",
            "main.phases.dev: Unknown key 'max_submission'. Did you mean 'max_submissions'",
        ),
        ("set: val", "sets: val", "Did you mean 'set'"),
        ("23:59:00Z", "23:59:00", "dev.closes_at: The time 2027-05-17T23:59:00 has no UTC offset"),
        ("T23:59:00Z", "", "has no UTC offset"),
        ("2027-05-17T23:59:00Z", "17/05/2027", "is not a time"),
        ("max_submissions: 5", "opens_at: 2028-01-01T00:00:00Z", "must close after it opens"),
        ("max_submissions: 5", "max_submissions: 0", "Give 1 or more."),
        ("max_submissions: 5", "decimals: 9", "1 to 6, or full"),
        ("max_submissions: 5", "title: Again", "line 16: the key 'title' is given twice"),
        ("path: truth.zip, ", "", "Give the truth's path"),
        ("set: val", "attributes: {sequence: {}}", "Did you mean 'sequences'"),
        ("slug: davis", "slug: my challenge", "slug: Use at most 64 of a-z"),
        ("title: Main", "title: !!timestamp x", "line 9: a value has a tag"),
        ("title: Main", "title: !!python/name:os.system x", "a value has a tag"),
        ("title: Main", 'title: "\\0"', "control characters"),
        ("title: Main", 'title: "\\UFFFFFFFF"', "names no character"),
        ("title: Main", 'title: "\\U00110000"', "names no character"),
        ("    title: Main", "\ttitle: Main", "at line 9"),
        ("max_submissions: 5", "max_submissions: 5\t", "It holds tabs"),
        ("slug: davis", "slug:\u00a0davis", "It holds no-break spaces"),
    ],
)
def test_a_fault_is_named(old, new, expected):
    assert expected in refusal(CLEAN.replace(old, new))


def test_what_is_no_challenge_file_is_refused():
    assert "UTF-8" in refusal(CLEAN.encode("cp1252"))
    assert "holds the keys" in refusal("")
    assert "1 MiB" in refusal(b"#" * (MAX_FILE_BYTES + 1))
    assert "too deeply" in refusal("[" * 5000)


def test_aliases_and_merges_can_share_settings():
    text = CLEAN.replace("- slug: dev", "- &dev\n        slug: dev") + "      - {<<: *dev, slug: final}\n"
    phases = parse_challenge_file(text.encode()).tracks[0].phases
    assert [(phase.slug, phase.max_submissions) for phase in phases] == [("dev", 5), ("final", 5)]


@pytest.mark.parametrize("level", ["[{0}, {0}, {0}, {0}]", "{{<<: [{0}, {0}, {0}, {0}]}}"])
def test_aliases_cannot_multiply_without_bound(level):
    lines = [f"a{n}: &a{n} " + level.format(f"*a{n - 1}") for n in range(1, 40)]
    assert "aliases" in refusal("\n".join(["a0: &a0 {x: y}", *lines]))


def test_an_alias_cannot_contain_itself():
    assert "aliases" in refusal("slug: a\ntitle: a\ntracks: &all [*all]\n")
