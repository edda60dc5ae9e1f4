"""Find the table in a CSV file, from either platform or from a spreadsheet."""

import csv
import io
import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from maskboard.scoring.archives.signatures import kind_of

MAX_FILE_BYTES = 2**20
MAX_ROWS = 5000
MAX_COLUMNS = 150
_ROWS_BEFORE_THE_HEADER = 20
_PYTHON_BYTES = re.compile(r"""b(['"])(.*)\1""", re.IGNORECASE)
_INSTEAD_OF_DATA = {
    "No data available": "CodaLab exported an empty leaderboard.",
    "Not allowed, phase is blind.": "CodaLab exports no blind phase. Reveal it there, and export it again.",
    "Exception parsing scores!": "CodaLab failed to export the scores. Export them again.",
}


class BadSheet(ValueError):
    """A table that cannot be read. The message names the cause."""


@dataclass(frozen=True)
class Sheet:
    headings: list[str]  # No two are alike.
    rows: dict[int, list[str]]  # by the number that a spreadsheet shows, each as long as the headings


def read_sheet(content: bytes, names_rows: Callable[[str], bool], wanted: str) -> Sheet:
    """Read the table. Its header is the first row with the `wanted` heading, by any delimiter."""
    text, first_rows = _text(content), []
    for delimiter in ",;\t|":
        records = _records(text, delimiter)
        for number, cells in records:
            if sum(map(bool, cells)) > 1:
                if any(names_rows(_heading(cell)) for cell in cells):
                    return _sheet(cells, records)
                first_rows.append((-len(cells), number, cells))
            if number > _ROWS_BEFORE_THE_HEADER:
                break
    if not first_rows:
        raise BadSheet("The file holds no table. It needs a row of headings, and a row for each entry.")
    found = ", ".join(min(first_rows)[2])[:200]
    raise BadSheet(f"No column is headed {wanted}. The headings seem to be: {found}.")


def _text(content: bytes) -> str:
    if len(content) > MAX_FILE_BYTES:
        raise BadSheet("The file is larger than 1 MiB.")
    encoding = json.detect_encoding(content)  # UTF-8, or UTF-16 as a spreadsheet saves "Unicode text"
    text = content.decode(encoding, errors="replace")
    if content.startswith(b"PK\3\4") or "\0" in text:
        raise BadSheet(f"The file is not CSV text: it is {kind_of(content)}. Save the sheet as CSV UTF-8.")
    # The older encodings cannot be told apart, and a wrong guess would misspell names.
    if text != content.decode(encoding, errors="ignore"):
        raise BadSheet("The file is not in UTF-8, so its names could be misread. Save it as CSV UTF-8.")
    for line in map(str.strip, text.splitlines()):
        if cause := _INSTEAD_OF_DATA.get(line.strip('",;\t')):
            raise BadSheet(cause)
    return text


def _records(text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    number = 0
    try:
        reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
        for number, cells in enumerate(reader, 1):
            yield number, [cell.strip() for cell in cells]
    except csv.Error as error:
        raise BadSheet(f"Row {number + 1} cannot be read ({error}). Is a quotation mark left open?") from None


def _sheet(header: list[str], records: Iterator[tuple[int, list[str]]]) -> Sheet:
    while not header[-1]:
        header.pop()
    if len(header) > MAX_COLUMNS:
        raise BadSheet(f"The file has more than {MAX_COLUMNS} columns.")
    headings: list[str] = []
    for place, cell in enumerate(header, 1):
        heading = _heading(cell) or f"column {place}"
        headings.append(f"{heading} (column {place})" if heading in headings else heading)
    rows = {}
    for number, cells in records:
        if cells[:2] == header[:2] and any(cells[:2]):
            raise BadSheet(f"Row {number} starts a second leaderboard. Keep one in the file.")
        if 0 < len(cells) < len(header) and "\n" in cells[-1]:
            raise BadSheet(f"Row {number} opens a quotation mark, and does not close it.")
        if any(cells[len(header) :]):
            raise BadSheet(
                f"Row {number} has more cells than there are headings. Put a text that holds a comma in "
                "quotation marks. A CodaLab board with column groups cannot be imported."
            )
        if any(cells):
            rows[number] = (cells + [""] * len(header))[: len(header)]
        if len(rows) > MAX_ROWS:
            raise BadSheet(f"The file has more than {MAX_ROWS:,} entries.")
    if not rows:
        raise BadSheet("The file has headings, but no entries.")
    return Sheet(headings, rows)


def _heading(cell: str) -> str:
    """Tidy a heading. CodaLab on Python 3 writes a label as b'label'."""
    quoted = _PYTHON_BYTES.fullmatch(cell)
    return " ".join((quoted[2] if quoted else cell).split())[:200]
