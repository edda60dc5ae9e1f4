"""A table of numbers with thousands of named rows, which is paged, sorted and searched on the server."""

from base64 import b64decode, b64encode
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from math import ceil, isnan
from typing import Any, Self

import numpy as np
from fastapi import Request
from numpy.typing import NDArray

from maskboard.app.kit.errors import InvalidInput
from maskboard.app.web.urls import with_query

Cells = dict[str, dict[str, float | None]]  # by row, and then by column

BY_NAME = "name"
ROWS_A_PAGE = 100


@dataclass(frozen=True)
class LongTable:
    """Named rows of numbers, kept by column as packed doubles, so that no cell is a Python object."""

    names: Sequence[str]
    columns: Mapping[str, NDArray[np.float64]]  # NaN where a row has no value
    notes: Mapping[str, str]  # text that is shown and searched beside a row's name

    @classmethod
    def of(cls, rows: Mapping[str, Mapping[str, Any]], notes: Mapping[str, str] | None = None) -> Self:
        keys = dict.fromkeys(key for row in rows.values() for key in row)
        columns = {key: np.array([row.get(key) for row in rows.values()], np.float64) for key in keys}
        return cls(list(rows), columns, notes or {})

    def to_json(self) -> dict[str, Any]:
        packed = {
            key: b64encode(cells.astype("<f8").tobytes()).decode() for key, cells in self.columns.items()
        }
        return {"names": self.names, "columns": packed, "notes": self.notes}

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Self:
        columns = {key: np.frombuffer(b64decode(text), "<f8") for key, text in stored["columns"].items()}
        return cls(stored["names"], columns, stored["notes"])

    def rows(self, places: Iterable[int] | None = None) -> Cells:
        """Return the rows at these places, or all of them."""
        chosen = list(range(len(self.names)) if places is None else places)
        columns = {key: cells[chosen].tolist() for key, cells in self.columns.items()}
        return {
            self.names[place]: {
                key: None if isnan(cells[at]) else cells[at] for key, cells in columns.items()
            }
            for at, place in enumerate(chosen)
        }

    def page(self, request: Request, key: str, size: int = ROWS_A_PAGE, around: str = "") -> "TablePage":
        """Return the page that `KEY_find`, `KEY_sort` and `KEY_page` ask for, or the one with `around`."""
        find, sort, asked = (request.query_params.get(f"{key}_{p}", "") for p in ("find", "sort", "page"))
        if sort.removeprefix("-") not in ("", BY_NAME, *self.columns):
            raise InvalidInput.at(f"{key}_sort", f"Sort by one of {', '.join([BY_NAME, *self.columns])}.")
        if asked and not (asked.isdecimal() and len(asked) < 10):
            raise InvalidInput.at(f"{key}_page", "A page is a whole number, counted from 1.")
        places = self._in_order(sort)
        if needle := find.strip().casefold():
            texts = [f"{name}\n{self.notes.get(name, '')}".casefold() for name in self.names]
            places = [place for place in places if needle in texts[place]]
        pages, number = max(ceil(len(places) / size), 1), 1
        if asked:
            number = min(max(int(asked), 1), pages)
        elif around and not needle and around in self.names:
            number = places.index(self.names.index(around)) // size + 1
        rows = self.rows(places[(number - 1) * size :][:size])
        notes = {name: self.notes[name] for name in rows if name in self.notes}
        is_long = len(self.names) > size or bool(needle)
        return TablePage(request, key, rows, notes, find, sort, number, pages, len(places), is_long)

    def _in_order(self, sort: str) -> list[int]:
        """Sort the rows' places. Equal rows keep their order, and those without a value come last."""
        column, descending = sort.removeprefix("-"), sort.startswith("-")
        if column in self.columns:
            cells = self.columns[column]
            return list(np.argsort(-cells if descending else cells, kind="stable").tolist())
        places = list(range(len(self.names)))
        if column == BY_NAME:
            places.sort(key=lambda place: self.names[place].casefold(), reverse=descending)
        return places


@dataclass(frozen=True)
class TablePage:
    """One page of a `LongTable`. The macros of long_tables.html draw its headings and controls."""

    request: Request
    key: str  # the start of its query parameters, and its place in the page
    rows: Cells
    notes: Mapping[str, str]
    find: str
    sort: str
    number: int
    pages: int
    found: int
    is_long: bool  # False where all of it is shown, and it needs no controls

    def sort_path(self, column: str) -> str:
        return self._path(sort=f"-{column}" if self.sort == column else column, page=1)

    @property
    def next_path(self) -> str | None:
        return self._path(page=self.number + 1) if self.number < self.pages else None

    @property
    def previous_path(self) -> str | None:
        return self._path(page=self.number - 1) if self.number > 1 else None

    @property
    def kept_by_a_search(self) -> list[tuple[str, str]]:
        """The query's parameters that the search form must send again."""
        replaced = (f"{self.key}_find", f"{self.key}_page")
        return [(name, value) for name, value in self.request.query_params.items() if name not in replaced]

    def _path(self, **changes: object) -> str:
        params = {f"{self.key}_{name}": value for name, value in changes.items()}
        return f"{with_query(self.request, **params)}#{self.key}"
