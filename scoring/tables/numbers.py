"""Scores, as people and spreadsheets write them. A fault raises ValueError."""

import re
import unicodedata
from collections.abc import Mapping
from decimal import Decimal
from typing import Literal, NamedTuple

from maskboard.scoring.contract.columns import Column
from maskboard.scoring.tables.sheets import BadSheet

ABSENT = {"", "-", "--", "–", "—", "n/a", "na", "#n/a", "nan", "null", "none"}
_CODALAB_RANK = re.compile(r"(?<=.)\s\((\d+|-)\)$")
# No score reaches a thousand, so a comma can only be the decimal one.
NUMBER = re.compile(r"([+-]?(?:\d{1,20}[.,]?\d{0,30}|[.,]\d{1,30})(?:e[+-]?\d{1,2})?)\s?(%?)")


class WrittenNumber(NamedTuple):
    value: Decimal
    has_percent_sign: bool


Numbers = Mapping[str, WrittenNumber | None]  # by a column's name


def read_number(cell: str) -> WrittenNumber | None:
    text = _CODALAB_RANK.sub("", unicodedata.normalize("NFKC", cell).lower().removeprefix("'")).strip()
    if text in ABSENT:
        return None
    if not (number := NUMBER.fullmatch(text.replace("−", "-"))):
        raise ValueError("is not a number")
    return WrittenNumber(Decimal(number[1].replace(",", ".")), bool(number[2]))


def evident_values(rows: Mapping[int, Numbers], columns: list[Column]) -> Literal["fraction", "percent"]:
    """Tell fractions from percent. A value past its column's highest must be percent."""
    large, small = [], []
    for number, row in rows.items():
        for column in columns:
            if (written := row[column.name]) and written.value and not written.has_percent_sign:
                place = f"row {number} has {column.name} {written.value}"
                if abs(written.value) > column.highest:
                    large.append(place)
                elif column.lowest == 0:  # A difference is often small, even in percent.
                    small.append(place)
    if large and small:
        raise BadSheet(f"Say whether the scores are fractions or percent: {large[0]}, but {small[0]}.")
    return "percent" if large else "fraction"


def read_score(
    row: Mapping[str, str], column: Column, written: WrittenNumber | None, values: str
) -> float | None:
    if written is None:
        return None
    unit = 100 if written.has_percent_sign or values == "percent" else 1
    if not column.lowest <= (score := float(written.value / unit)) <= column.highest:
        limits = f"{column.lowest * unit:g} to {column.highest * unit:g}"
        raise ValueError(f"{column.name} {row[column.name][:40]!r} is outside {limits}.")
    return score
