"""Migrated, empty databases for tests, and a way to undo what a test has written."""

import shutil
import sqlite3
from contextlib import closing, contextmanager
from datetime import UTC, datetime

from sqlalchemy import text

from maskboard.app.kit.database import Base, connect
from maskboard.app.kit.settings import Settings
from maskboard.app.operations.schema import migrate

# Postgres then runs no triggers, so it checks no foreign key and lets the audit log be emptied.
_WITHOUT_TRIGGERS = "SET LOCAL session_replication_role = replica"
_END_OPEN_TRANSACTIONS = """
    SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity
    WHERE datname = current_database() AND pid <> pg_backend_pid() AND xact_start IS NOT NULL
"""
# A row's xmin names the transaction that last wrote it, so any change of the schema changes this list.
_SCHEMA_VERSION = """
    SELECT xmin::text FROM pg_class WHERE relnamespace = 'public'::regnamespace
    UNION ALL SELECT xmin::text FROM pg_trigger ORDER BY 1
"""
# A table that was ever written to has a page, even if its rows were deleted or rolled back.
_USED_TABLES = """
    SELECT oid::regclass::text FROM pg_class WHERE relnamespace = 'public'::regnamespace
    AND relkind = 'r' AND relname <> 'alembic_version' AND pg_relation_size(oid) > 0
"""
_RESTART_IDS = "SELECT setval(seqrelid, 1, false) FROM pg_sequence"


def engine_for(url):
    return connect(Settings(database_url=url).database)


def migrated(url):
    engine = engine_for(url)
    migrate(engine)
    engine.dispose()
    return url


class SqliteDatabase:
    """A copy of the file `template`, in `folder`."""

    def __init__(self, template, folder):
        self._template, self._path = template, folder / template.name
        self.url = f"sqlite:///{self._path}"
        self.engine = engine_for(self.url)
        self.empty()

    def empty(self):
        self.close()
        shutil.copy(self._template, self._path)

    def close(self):
        self.engine.dispose()
        for path in self._path.parent.glob(f"{self._path.name}*"):
            path.unlink(missing_ok=True)


class PostgresDatabase:
    """A copy of the database at the URL `template`, on `server`."""

    def __init__(self, template, server):
        self._template, self._server = template, server
        self._create()

    def _create(self):
        self.url = self._server.create_database(template=self._template)
        self.engine = engine_for(self.url)
        with self.engine.connect() as connection:
            self._schema = _column(connection, _SCHEMA_VERSION)

    def empty(self):
        """Truncate the tables, or start from a new copy if a test has changed the schema."""
        with self.engine.begin() as connection:
            connection.execute(text(_END_OPEN_TRANSACTIONS))
            if _column(connection, _SCHEMA_VERSION) == self._schema:
                if used := ", ".join(_column(connection, _USED_TABLES)):
                    connection.execute(text(f"{_WITHOUT_TRIGGERS}; TRUNCATE {used} CASCADE"))
                connection.execute(text(_RESTART_IDS))
                self._schema = _column(connection, _SCHEMA_VERSION)
                return
        self.close()
        self._create()

    def close(self):
        self.engine.dispose()
        self._server.drop_database(self.url)


def _column(connection, query):
    return connection.scalars(text(query)).all()


@contextmanager
def saved_rows(engine):
    """Yield a function that puts every table back as it is now."""
    if engine.dialect.name == "sqlite":
        with closing(sqlite3.connect(engine.url.database)) as live, closing(sqlite3.connect("")) as saved:
            live.backup(saved)
            yield lambda: saved.backup(live)
        return
    tables = Base.metadata.tables
    with engine.connect() as connection:

        def run(*statements):
            with connection.begin():
                connection.execute(text("; ".join(statements)))

        run(*(f"CREATE TEMPORARY TABLE saved_{name} AS TABLE {name}" for name in tables))
        put_back = [f"DELETE FROM {name}; INSERT INTO {name} TABLE saved_{name}" for name in tables]
        try:
            yield lambda: run(_WITHOUT_TRIGGERS, *put_back)
        finally:
            run("DISCARD TEMPORARY")


def store_row(connection, schema, table, **values):
    """Insert a row, with a blank in each other column that needs a value."""
    blanks = {str: "", int: 0, bool: False, datetime: datetime(2026, 1, 1, tzinfo=UTC).replace(tzinfo=None)}
    needed = [one for one in schema[table].c if not (one.nullable or one.primary_key or one.name in values)]
    connection.execute(
        schema[table].insert(), {one.name: blanks[one.type.python_type] for one in needed} | values
    )
