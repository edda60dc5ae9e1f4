"""Only scoring/protocols/ may name a protocol or a measure. The names come from the protocols themselves."""

import io
import os
import re
import tokenize
from pathlib import Path

import pytest

from maskboard.scoring.protocols import PROTOCOLS

ROOT = Path(__file__).parent.parent
SOURCES = ("app", "worker", "scoring", "maskboard", "migrations", "templates")
NOT_SEARCHED = ("scoring/protocols/", "maskboard/protocols.py", "templates/static/vendor/")
# Each of these may name one protocol's things, and no other's.
OWN_NAMES = {
    ("migrations/versions/0018_",): ["mose", "mevis", "mevis-v2"],  # It mends their stored truths.
    ("app/interactive/", "scoring/interactive/", "templates/interactive/", "maskboard/interactive.py"): [
        "interactive"
    ],
    ("maskboard/official_formats.py", "maskboard/cli/dropins.py"): [
        "semi-supervised",
        "unsupervised",
        "single-object",
    ],
}


def as_word(name):
    """Not as in `array.T`, a date's format or an SVG path."""
    name = re.escape(name)
    return rf"{name}(?<![\w&.\[%]{name})(?![\w{{])"  # A pattern that starts with letters is found sooner.


def as_value(name):
    return rf"""["']-?{re.escape(name)}["']"""


def patterns_of(protocol):
    """A name that is also a plain word, such as Final, counts only as a whole quoted value."""
    yield rf"protocols(\.| import ){type(protocol).__module__.rpartition('.')[2]}\b"
    # Routers and pages must be able to speak of a track that has folders of its own.
    has_folders = (ROOT / "app" / protocol.name).is_dir()
    yield as_value(protocol.name) if has_folders else f"(?i:{as_word(protocol.name)})"

    optional = [protocol.stability.column] if protocol.stability else []
    columns = [*protocol.columns, *protocol.kept_columns, *optional]
    names = {name for column in columns for name in (column.name, column.heading)}
    names |= {name.partition("@")[0] for name in names}  # A track that has X@60s may speak of X.
    names.discard("A")  # It is also a word, and one side of a comparison.
    for name in names | {measure.name for measure in protocol.shown_measures}:
        yield as_value(name) if re.fullmatch("[A-Z][a-z]+", name) else as_word(name)
        if ending := re.search("-([A-Z][a-z]+)$", name):  # as in `"Decay" in column`
            yield as_value(ending[1])


def names_in(path, text):
    own = [name for places, theirs in OWN_NAMES.items() if path.startswith(places) for name in theirs]
    patterns = {pattern for protocol in PROTOCOLS.values() for pattern in patterns_of(protocol)}
    patterns -= {pattern for name in own for pattern in patterns_of(PROTOCOLS[name])}
    text = text.replace("&amp;", "&")
    if not (patterns := {pattern for pattern in patterns if re.search(pattern, text)}):
        return []
    any_name = re.compile("|".join(sorted(patterns, key=lambda pattern: (-len(pattern), pattern))))
    for variable in re.findall(r'(\w+) = TypeVar\("\1"', text):
        text = without_in_code(variable, text)
    return [
        f"{path}:{number}: {match[0]}"
        for number, line in enumerate(text.splitlines(), 1)
        if (match := any_name.search(line))
    ]


def without_in_code(variable, text):
    """A type variable may be called T. A string or a comment that says T still counts."""
    lines = text.replace(f'TypeVar("{variable}"', "TypeVar(_").splitlines()
    for token in tokenize.generate_tokens(io.StringIO("\n".join(lines)).readline):
        if token.type == tokenize.NAME and token.string == variable:
            (row, start), (_, end) = token.start, token.end
            lines[row - 1] = lines[row - 1][:start] + "_" * (end - start) + lines[row - 1][end:]
    return "\n".join(lines)


def names_under(root):
    # The links from maskboard/ to the other folders are not followed, so each file is read once.
    files = [
        Path(folder, name) for top in SOURCES for folder, _, names in os.walk(root / top) for name in names
    ]
    paths = [
        file.relative_to(root).as_posix() for file in files if file.suffix in (".py", ".html", ".js", ".css")
    ]
    return [
        place
        for path in sorted(paths)
        if not path.startswith(NOT_SEARCHED)
        for place in names_in(path, (root / path).read_text(encoding="utf-8"))
    ]


def test_no_name_stands_outside_the_protocols():
    assert "\n".join(names_under(ROOT)) == ""


@pytest.mark.parametrize(
    ("path", "planted"),
    [
        ("app/results/leaderboards/exports.py", 'score = scores["J&F-Mean"]'),
        ("app/results/leaderboards/exports.py", 'lower_is_better = "Decay" in column'),
        ("app/submissions/service.py", 'takes_zips = protocol_name != "interactive"'),
        ("app/web/paging.py", "# T is measured later."),
        ("app/interactive/service.py", 'protocol = "unsupervised"'),
        ("worker/main.py", "from maskboard.scoring.protocols.single_object import instabilities"),
        ("scoring/truth/stored.py", "# Semi-supervised truths have no void."),
        ("maskboard/official_formats.py", 'column = "AUC"'),
        ("templates/parts.html", "<th>J&amp;F</th>"),
        ("templates/parts.html", "{% if phase.protocol_name == 'interactive' %}"),
    ],
)
def test_a_planted_name_is_found(tmp_path, path, planted):
    text = (ROOT / path).read_text(encoding="utf-8")
    (tmp_path / path).parent.mkdir(parents=True)
    (tmp_path / path).write_text(f"{text}{planted}\n", encoding="utf-8")
    assert [place.partition(": ")[0] for place in names_under(tmp_path)] == [
        f"{path}:{len(text.splitlines()) + 1}"
    ]
