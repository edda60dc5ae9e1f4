"""CSV that a spreadsheet opens in any script, and never runs."""

import csv
import io
import re
from collections.abc import Iterable
from datetime import datetime, timezone

Cell = str | int | float | datetime | None

# Where the list separator is a semicolon, Excel ignores our quotes: a cell may then start after any of these.
_FORMULA = re.compile(r"""(?:^|(?<=[;\t\r\n]))(?=[ "\u00a0\u3000]*[=+\-@＝＋－＠])""")


def csv_rows(rows: Iterable[Iterable[Cell]], *, first: bool = True) -> bytes:
    """The `first` part of a file has the byte order mark, by which Excel knows UTF-8."""
    text = io.StringIO()
    csv.writer(text).writerows(map(_cell, row) for row in rows)
    return text.getvalue().encode("utf-8-sig" if first else "utf-8")


def inert(text: str) -> str:
    """The text with an apostrophe wherever a spreadsheet would start a formula."""
    return _FORMULA.sub("'", text)


def _cell(value: Cell) -> Cell:
    if isinstance(value, datetime):
        return f"{value.astimezone(timezone.utc):%Y-%m-%dT%H:%M:%SZ}"
    if isinstance(value, bool):
        return "true" if value else "false"
    return inert(value) if isinstance(value, str) else value
