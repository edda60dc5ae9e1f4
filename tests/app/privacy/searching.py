"""Look for a text in all that a server keeps, without the help of the code that erases."""

import json
import zlib
from contextlib import suppress
from types import SimpleNamespace

from sqlalchemy import JSON, MetaData, inspect, select, text

from maskboard.app.operations.backups.backup import back_up
from tests.support.world import readable


def in_database(site, *needles):
    """Each `table.column` that holds one of them. The tables are those that the database itself lists."""
    metadata = MetaData()
    metadata.reflect(site.backend.engine)
    with site.backend.engine.connect() as connection:
        return {
            f"{table.name}.{column}"
            for table in metadata.tables.values()
            for row in connection.execute(select(table)).mappings()
            for column, value in row.items()
            if _holds(_as_text(value), needles)
        }


def in_backup(site, path, *needles):
    """Those that are in a new backup, with it and every zip in it unpacked."""
    back_up(site.backend, path)
    content = readable(SimpleNamespace(content=path.read_bytes()))
    return {needle for needle in needles if _holds(content, [needle])}


def _as_text(value):
    if isinstance(value, bytes):
        with suppress(zlib.error):
            value = zlib.decompress(value)
        return value.decode(errors="replace")
    return json.dumps(value, ensure_ascii=False, default=str)


def _holds(text, needles):
    spellings = {spelling for needle in needles for spelling in (needle, json.dumps(needle)[1:-1])}
    return any(spelling.casefold() in text.casefold() for spelling in spellings)


def every_row(site):
    """Map each table and id to its row, exactly as the database stores it."""
    with site.backend.engine.connect() as connection:
        tables = inspect(connection)
        return {
            (table, row.id): row._asdict()
            for table in tables.get_table_names()
            if table != "alembic_version"
            for row in connection.execute(text(f"SELECT {_as_stored(tables, table)} FROM {table}"))
        }


def _as_stored(tables, table):
    """Read JSON as its text, so that a rewrite with the same meaning shows too."""
    return ", ".join(
        f'CAST("{column["name"]}" AS TEXT) AS "{column["name"]}"'
        if isinstance(column["type"], JSON)
        else f'"{column["name"]}"'
        for column in tables.get_columns(table)
    )
