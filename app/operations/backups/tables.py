"""Rows of any schema revision, in and out of either database. Tables are reflected, not modelled."""

import base64
import json
from collections.abc import Iterable, Iterator, Mapping
from datetime import date, datetime
from typing import Any

from sqlalchemy import (
    JSON,
    Connection,
    Date,
    DateTime,
    LargeBinary,
    MetaData,
    String,
    Table,
    Text,
    cast,
    event,
    func,
    literal,
    select,
)

Row = Mapping[Any, Any]
# Batches are bounded in bytes too, because one row can hold a whole run's scores, frame by frame.
_BATCH_ROWS = 500
_BATCH_BYTES = 2**22
# The first table belongs to the migrations. The others hold caches and short-lived state.
# A restore drops those.
_NOT_DATA = {
    "alembic_version",
    "workers",
    "derivations",
    "derived_parts",
    "rate_counters",
    "provider_visits",
    "form_receipts",
    "uploads",
    "upload_parts",
}


def reflect(connection: Connection) -> dict[str, Table]:
    """The tables by name, each one after the tables that it refers to."""
    metadata = MetaData()
    event.listen(metadata, "column_reflect", _keep_sql_null)
    metadata.reflect(connection)
    return {table.name: table for table in metadata.sorted_tables if table.name not in _NOT_DATA}


def _keep_sql_null(_inspector: object, _table: Table, column: dict[str, Any]) -> None:
    if isinstance(column["type"], JSON):
        column["type"] = JSON(none_as_null=True)


def allow_pauses(connection: Connection) -> None:
    """Let this transaction wait on a slow disk or bucket. It locks no row that the server could need."""
    if connection.dialect.name == "postgresql":
        connection.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = 0")


def rows_of(connection: Connection, table: Table) -> Iterator[Row]:
    ordered = select(table).order_by(*table.primary_key)
    at_once = min(_BATCH_ROWS, 1 + _BATCH_BYTES // _longest_row(connection, table))
    with connection.execute(ordered, execution_options={"yield_per": at_once}) as result:
        yield from result.mappings()


def _longest_row(connection: Connection, table: Table) -> int:
    """The rough size in bytes of the table's longest row, and at least 1."""
    values = [
        column if isinstance(column.type, LargeBinary) else cast(column, Text)
        for column in table.columns
        if isinstance(column.type, LargeBinary | String | JSON)
    ]
    size = sum((func.coalesce(func.length(value), 0) for value in values), literal(1))
    return connection.scalar(select(func.max(size)).select_from(table)) or 1


def _batches(rows: Iterable[Row]) -> Iterator[list[Row]]:
    batch: list[Row] = []
    size = 0
    for row in rows:
        batch.append(dict(row))
        size += sum(len(value if isinstance(value, bytes) else str(value)) for value in row.values())
        if size >= _BATCH_BYTES or len(batch) == _BATCH_ROWS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def insert(connection: Connection, table: Table, rows: Iterable[Row]) -> None:
    for batch in _batches(rows):
        connection.execute(table.insert(), batch)
    counter = table.autoincrement_column
    if connection.dialect.name == "postgresql" and counter is not None:
        sequence = func.pg_get_serial_sequence(f'"{table.name}"', counter.name)
        connection.execute(select(func.setval(sequence, func.max(counter))))


def to_line(row: Row) -> bytes:
    return json.dumps(dict(row), default=_as_text).encode() + b"\n"


def _as_text(value: date | bytes) -> str:
    return value.isoformat() if isinstance(value, date) else base64.b64encode(value).decode()


def from_lines(table: Table, lines: Iterable[bytes]) -> Iterator[Row]:
    kinds = {DateTime: datetime.fromisoformat, Date: date.fromisoformat, LargeBinary: base64.b64decode}
    parsers: dict[str, Any] = {
        column.name: parse
        for column in table.columns
        for kind, parse in kinds.items()
        if isinstance(column.type, kind)
    }
    for line in lines:
        row = json.loads(line)
        yield row | {name: parse(row[name]) for name, parse in parsers.items() if row[name] is not None}
