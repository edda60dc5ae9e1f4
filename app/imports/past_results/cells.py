"""Ids and dates, as the platforms and spreadsheets write them. A fault raises ValueError."""

import re
from collections.abc import Collection
from datetime import UTC, datetime, timedelta
from decimal import Decimal

from maskboard.app.imports.past_results.schemas import DateOrder
from maskboard.app.kit.text import read_moment
from maskboard.scoring.tables.numbers import ABSENT, NUMBER

_DAY_AND_MONTH = re.compile(r"(\d{1,2})([./-])\s?(\d{1,2})\2\s?\d{2,4}\b")
_SPREADSHEET_DAY = re.compile(r"[3-6]\d{4}([.,]\d+)?")
_SPREADSHEET_DAY_ZERO = datetime(1899, 12, 30, tzinfo=UTC)


def read_id(cell: str) -> str:
    """Read an id, which a spreadsheet may have rewritten as 4107.0. What is no number is blank."""
    number = NUMBER.fullmatch(cell.lower())
    return f"{Decimal(number[1].replace(',', '.')):.0f}" if number else ""


def evident_order(cells: Collection[str]) -> DateOrder | None:
    """Tell the dates' order. A number above 12 is a day, and dates with dots put the day first."""
    for date in filter(None, map(_DAY_AND_MONTH.match, cells)):
        if int(date[3]) > 12:
            return "month-first"
        if int(date[1]) > 12 or date[2] == ".":
            return "day-first"
    return None


def read_date(cell: str, order: DateOrder | None) -> datetime | None:
    if cell.lower() in ABSENT:
        return None
    if _SPREADSHEET_DAY.fullmatch(cell):
        return _SPREADSHEET_DAY_ZERO + timedelta(seconds=round(float(cell.replace(",", ".")) * 86400))
    if date := _DAY_AND_MONTH.match(cell):
        first, second = int(date[1]), int(date[3])
        if order is None and first != second:
            raise ValueError("could be either of two dates. Say whether the day or the month comes first")
        if (second if order == "day-first" else first) > 12:
            raise ValueError(f"is no date if the dates are {order}")
    try:
        return read_moment(cell, day_first=bool(date) and order == "day-first")
    except ValueError:
        raise ValueError("is not a whole date. Write it as 2024-03-31") from None
