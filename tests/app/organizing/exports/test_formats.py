import csv
import io

import pytest

from maskboard.app.kit.database import utcnow
from maskboard.app.organizing.exports.site import Links
from maskboard.app.results.leaderboards.exports import board_tex
from maskboard.app.results.leaderboards.schemas import BoardExport, EntryOut
from maskboard.scoring.tables.latex import escape
from maskboard.scoring.tables.spreadsheets import csv_rows


def read(data, delimiter=","):
    return list(csv.reader(io.StringIO(data.decode("utf-8-sig"), newline=""), delimiter=delimiter))


@pytest.mark.parametrize("formula", ["=1+1", "+1", "-1+A1", "@SUM(A1)", " =1", "＝1+1", '"=1+1'])
def test_text_never_starts_a_formula(formula):
    assert read(csv_rows([[formula]])) == [["'" + formula]]
    data = csv_rows([[1, f"a;{formula};b\n{formula}"]])
    cells = [cell for row in read(data, ";") for cell in row]
    assert len(cells) > 2 and not any(cell.lstrip(' "').startswith(tuple("=+-@＝")) for cell in cells)


def test_numbers_and_plain_text_are_left_alone():
    row = [-0.012, 3, None, True, "分割, «فريق»", 'a-b = "c"']
    data = csv_rows([row])
    assert data.startswith(b"\xef\xbb\xbf-0.012,3,,true,") and data.endswith(b"\r\n")
    assert read(data)[0][4:] == row[4:]


@pytest.mark.parametrize(
    ("text", "escaped"),
    [
        ("J&F 5% #1 $x_{2}", r"J\&F 5\% \#1 \$x\_\{2\}"),
        (r"\input{a}", r"\textbackslash{}input\{a\}"),
        ("^^5c~", r"\textasciicircum{}\textasciicircum{}5c\textasciitilde{}"),
        ("<a|b>", r"\textless{}a\textbar{}b\textgreater{}"),
        ("a---b\n\nc", r"a-\/-\/-b c"),
        ("""!`'"5""", r"!\textasciigrave{}\textquotesingle{}\texttt{\char34}5"),
        ("Équipe", "Équipe"),
    ],
)
def test_latex_escapes(text, escaped):
    assert escape(text) == escaped


def test_the_latex_table():
    def entry(rank, team, scores):
        blank = dict.fromkeys(("submission_id", "description", "paper_url", "code_url"), "")
        about = {"method": "a_b", "baseline": rank is None, "submitted_at": utcnow(), **blank}
        return EntryOut(rank=rank, team=team, scores=scores, **about)

    board = BoardExport(
        reference="a/b/c",
        title="100%",
        exported_at=utcnow(),
        decimals=3,
        columns=["J&F-Mean", "J-Decay"],
        ranked_by="J&F-Mean",
        entries=[
            entry(1, "R&D", {"J&F-Mean": 0.5, "J-Decay": -0.01}),
            entry(None, "Flow", {"J&F-Mean": 0.25}),
        ],
    )
    lines = [line.strip() for line in board_tex(board).splitlines()]
    assert lines[4].startswith(r"\caption{100\%. Ranked by J\&F-Mean.")
    assert lines[5:-2] == [
        r"\begin{tabular}{rllrr}",
        r"\toprule",
        r"Rank & Team & Method & J\&F-Mean & J-Decay \\",
        r"\midrule",
        r"1 & R\&D & a\_b & 0.500 & $-$0.010 \\",
        r"-- & Flow$^\dagger$ & a\_b & 0.250 & -- \\",
        r"\bottomrule",
    ]


@pytest.mark.parametrize(
    ("markdown", "html"),
    [
        ("[x](/c/rules)", '<a href="rules.html">x</a>'),
        ("[x](rules#part)", '<a href="rules.html">x</a>'),
        ("[x](http://HOST.test/c/rules/)", '<a href="rules.html">x</a>'),
        ("[*x*](/signup)", "<em>x</em>"),
        ("[x](https://host.test:443/signup)", "x"),
        ("[x](https://host.test:port/)", "x"),
        (
            '[x](https://example.org/?a=1&b=2 "t")',
            '<a href="https://example.org/?a=1&amp;b=2" title="t">x</a>',
        ),
        ("[x](//example.org/a)", '<a href="https://example.org/a">x</a>'),
        ("![a <b>](/static/icon.svg)", "a &lt;b&gt;"),
        ("![a](data:image/png;base64,AA)", '<img src="data:image/png;base64,AA" alt="a" />'),
    ],
)
def test_links_in_the_static_site(markdown, html):
    links = Links("https://host.test", {"/c/rules": "rules.html"})
    assert links.prose(markdown, "/c/data").strip() == f"<p>{html}</p>"
