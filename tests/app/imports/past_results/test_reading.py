"""An old leaderboard gives the same entries however it was saved, or a message that names the cause."""

from types import SimpleNamespace

import pytest

from maskboard.app.challenges.models import Phase, Track
from maskboard.app.imports.past_results.reading import read_entries
from maskboard.app.imports.past_results.schemas import ReadingChoices
from maskboard.app.imports.past_results.sheets import BadPastResults
from maskboard.app.kit.settings import Settings
from tests.support.needs import real_data

PLAIN = """team,method,date,paper,J&F-Mean,J-Decay
Équipe,"Boxes, large",2019-03-25,https://example.org/a,0.812,-0.005
team-b,Discs,2020-01-02,,0.7,
"""
EXPECTED = [
    ("Équipe", "Boxes, large", "2019-03-25", "https://example.org/a", {"J&F-Mean": 0.812, "J-Decay": -0.005}),
    ("team-b", "Discs", "2020-01-02", "", {"J&F-Mean": 0.7, "J-Decay": None}),
]


def read(content, **choices):
    phase = Phase(track=Track(protocol_name="semi-supervised", options={}))
    content = content if isinstance(content, bytes) else content.encode()
    return read_entries(SimpleNamespace(settings=Settings()), phase, content, ReadingChoices(**choices))


def changed(*pairs):
    text = PLAIN
    for old, new in zip(pairs[::2], pairs[1::2], strict=True):
        assert old in text
        text = text.replace(old, new)
    return text


SAVED = {
    "clean": PLAIN,
    "by Excel": "\ufeff" + PLAIN.replace("\n", "\r\n"),
    "as Unicode text": changed(",", "\t", "\t large", ", large").encode("utf-16"),
    "in German": "sep=;\n"
    + changed(
        ",", ";", "; large", ", large", "0.", "0,", "2019-03-25", "25.03.2019", "2020-01-02", "02.01.2020"
    ),
    "under a title": "Old board,,,,,\n,,,,,\n" + changed("\n", ",,\n") + ",,,,,\nSource: the workshop\n",
    "in percent": changed("0.812", "81.2", "-0.005", "-0.5", "0.7", "70"),
    "with percent signs": changed("0.812", "81.2 %", "-0.005", "−0.5%", "0.7,", "70%,n/a"),
    "headed as percent": changed("J&F-Mean", "J&F (%)", "0.812", "81.2", "0.7", "70"),
    "other headings": changed(
        "team,method,date,paper,J&F-Mean", " Team Name ,METHOD,Date,Paper link,j&f mean"
    ),
    "with a wrapped cell": changed("Boxes, large", "Boxes,\nlarge"),
    "month first": changed("2019-03-25", "3/25/2019", "2020-01-02", "1/2/20"),
    "dates as numbers": changed("2019-03-25", "43549", "2020-01-02", "2 Jan 2020", "0.812", "8.12E-01"),
}


@pytest.mark.parametrize("how", SAVED)
def test_a_file_as_people_save_it(how):
    entries = read(SAVED[how]).entries
    assert [(e.team, e.method, f"{e.date:%Y-%m-%d}", e.paper_url, e.scores) for e in entries] == EXPECTED


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (changed("0.7", "high"), "Row 3: J&F-Mean 'high' is not a number"),
        (changed("0.812", "812", "0.7", "70"), "Row 2: J&F-Mean '812' is outside 0 to 100"),
        (changed("0.812", "81.2"), "fractions or percent: row 2 has J&F-Mean 81.2, but row 3"),
        (changed("2019-03-25", "03/04/2019"), "Row 2: '03/04/2019' could be either of two dates"),
        (changed("2019-03-25", "25/03/2019", "2020-01-02", "01/13/2020"), "Row 3"),
        (changed("2019-03-25", "2019"), "Row 2: '2019' is not a whole date"),
        (changed("https://example.org/a", "javascript:go()"), "Row 2: paper_url"),
        (changed("team-b", ""), "Row 3: It names no team"),
        (changed('"Boxes, large"', "Boxes, large"), "Row 2 has more cells"),
        (changed('large"', "large"), "Row 2"),
        (PLAIN + "Total,,,,1.512,", "Row 4: 'Total' looks like a summary"),
        (PLAIN + PLAIN, "Row 4 starts a second leaderboard"),
        (changed("J&F-Mean", "Score"), "Say which column is J&F-Mean"),
        (changed("J-Decay", "J&F-Mean"), "could each be J&F-Mean"),
        (changed("team,", "who,"), "No column is headed team"),
        (PLAIN.encode("cp1252"), "not in UTF-8"),
        (b"PK\3\4 a workbook", "Save the sheet as CSV"),
        ("", "no table"),
        ("Not allowed, phase is blind.\r\n", "no blind phase"),
        ("submission_pk,User,J&F-Mean\n1,Anonymous,0.5 (1),\n", "Anonymous"),
        ("submission_pk,User,J&F,\n,,Mean\n1,a,0.5 (1),\n", "column groups"),
        ("team,J&F\n" + "a,0.5\n" * 5001, "more than 5,000"),
    ],
    ids=range(22),
)
def test_a_fault_is_named(content, cause):
    with pytest.raises(BadPastResults) as refusal:
        read(content)
    assert cause in str(refusal.value)


def test_the_organizer_settles_what_the_file_does_not():
    content = changed("team,", "who,", "J&F-Mean", "Score", "0.812", "81.2", "2019-03-25", "03/04/2019")
    columns = {"who": "team", "Score": "J&F-Mean", "J-Decay": ""}
    first, second = read(content, columns=columns, values="percent", dates="day-first").entries
    assert (first.scores, second.scores, first.date.month) == ({"J&F-Mean": 0.812}, {"J&F-Mean": 0.007}, 4)


def test_one_of_codabenchs_tasks_is_chosen():
    content = (
        "Username,fact_sheet_answers,A(1)-J&F-Mean,B-2(2)-J&F-Mean\nteam-a-7,{'Method Name': 'M'},0.1,0.2\n"
    )
    with pytest.raises(BadPastResults, match="Say which one"):
        read(content)
    (entry,) = read(content, columns={"B-2(2)-J&F-Mean": "J&F-Mean"}).entries
    assert (entry.team, entry.old_id, entry.method, entry.scores) == ("team-a", "7", "M", {"J&F-Mean": 0.2})


@pytest.mark.parametrize(
    ("name", "best", "method"), [("codabench", 0.812345, "Method A"), ("codalab", 0.812, "")]
)
def test_the_platforms_own_exports(name, best, method):
    entries = read((real_data() / f"moving-in/{name}.csv").read_bytes()).entries
    assert [entry.team for entry in entries] == [f"team-{letter}" for letter in "abcde"]
    assert (entries[0].scores["J&F-Mean"], entries[0].method, entries[0].old_id) == (best, method, "4107")
    assert (entries[4].scores["F-Mean"], entries[4].date) == (None, None)
