import unicodedata

import pytest

from maskboard.app.accounts.models import User
from maskboard.app.privacy.mentions import Words


@pytest.mark.parametrize(
    ("word", "text", "struck"),
    [
        ("Ada Quill", "By ADA  QUILL.", "By [removed]."),
        ("Ada Quill", "ada_quill-v2.zip", "[removed]-v2.zip"),
        ("Zoë Quill", unicodedata.normalize("NFD", "zoë quill.zip"), "[removed].zip"),
        ("Zoe", unicodedata.normalize("NFD", "Zoë"), unicodedata.normalize("NFD", "Zoë")),
        (
            "chang",
            "ChangeFormer, exchang, chang2 and Chang's x²",
            "ChangeFormer, exchang, chang2 and [removed]'s x²",
        ),
        ("张伟", "张伟的团队", "[removed]的团队"),
        ("a+b@example.org", "Write to a+b@example.org", "Write to [removed]"),
        ("-", "- A rule", "- A rule"),
        ("", "Any text", "Any text"),
    ],
)
def test_only_whole_words_are_struck_and_never_the_affiliation(word, text, struck):
    words = Words(User(name="someone", full_name=word, affiliation=text))
    assert words.struck_from(text, "description", (), []) == struck


def test_json_keeps_its_keys_and_codes_and_loses_a_whole_link():
    finding = {"code": "missing", "missing": ["missing/1.png", 3], "code_url": "https://example.org/missing"}
    excerpts = []
    assert Words(User(name="missing")).struck_from([finding], "problems", ["code"], excerpts) == [
        {"code": "missing", "missing": ["[removed]/1.png", 3], "code_url": ""}
    ]
    assert excerpts == ["missing/1.png", "https://example.org/missing"]
