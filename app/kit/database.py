"""Engines, column types and row locks that behave alike on SQLite and Postgres."""

import errno
import functools
import json
import sqlite3
import zlib
from datetime import UTC, datetime
from enum import StrEnum
from typing import Any

from sqlalchemy import (
    JSON,
    URL,
    Connection,
    DateTime,
    Dialect,
    Double,
    Engine,
    Enum,
    LargeBinary,
    MetaData,
    Text,
    TypeDecorator,
    create_engine,
    event,
    update,
)
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.exc import DBAPIError
from sqlalchemy.orm import DeclarativeBase, Mapped, Session, mapped_column
from sqlalchemy.pool import ConnectionPoolEntry

from maskboard.app.kit.errors import Conflict

# The database connections of one process. Further requests wait without holding a thread.
CONNECTIONS = 16
# Without these, a query to a machine that has vanished hangs for a quarter of an hour, or for ever.
_NOTICE_A_DEAD_PEER = {
    "connect_timeout": 5,
    "keepalives_idle": 10,
    "keepalives_interval": 5,
    "tcp_user_timeout": 20_000,
}
# The time-out frees the locks of a process that froze inside a transaction.
_POSTGRES_SETTINGS = {"idle_in_transaction_session_timeout": "60s", "jit": "off"}
_BEHIND_POOLER = "behind_pooler"
_FULL_IN_FILES = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
# SQLite reports a used-up quota, and no room for its log's index, as failed writes.
_FULL_IN_SQLITE = (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR_WRITE, sqlite3.SQLITE_IOERR_SHMSIZE)
_FULL_IN_POSTGRES = "53100"
# Stops SQLite from reusing a deleted row's id, so that a stale page cannot act on a different row.
NEVER_REUSE_IDS = {"sqlite_autoincrement": True}
JsonObject = dict[str, Any]
JsonRows = list[dict[str, Any]]

# For queries that run on every poll, where building the query costs more than running it.
built_once = functools.cache


def utcnow() -> datetime:
    return datetime.now(UTC)


class UtcDateTime(TypeDecorator[datetime]):
    """A moment, stored as naive UTC, because SQLite drops an offset without converting."""

    impl = DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.astimezone(UTC).replace(tzinfo=None)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.replace(tzinfo=UTC)


class CompressedJson(TypeDecorator[JsonObject]):
    impl = LargeBinary
    cache_ok = True

    def process_bind_param(self, value: JsonObject | None, dialect: Dialect) -> bytes | None:
        return None if value is None else zlib.compress(json.dumps(value).encode(), 1)

    def process_result_value(self, value: bytes | None, dialect: Dialect) -> JsonObject | None:
        return None if value is None else dict(json.loads(zlib.decompress(value)))


class Base(DeclarativeBase):
    metadata = MetaData(
        naming_convention={
            "pk": "pk_%(table_name)s",
            "fk": "fk_%(table_name)s_%(column_0_N_name)s",
            "uq": "uq_%(table_name)s_%(column_0_N_name)s",
            "ix": "ix_%(table_name)s_%(column_0_N_name)s",
        }
    )
    type_annotation_map = {  # noqa: RUF012
        str: Text,
        float: Double,
        datetime: UtcDateTime,
        JsonObject: JSON(none_as_null=True),
        JsonRows: JSON(none_as_null=True),
        StrEnum: Enum(
            StrEnum, native_enum=False, length=32, values_callable=lambda kind: list(map(str, kind))
        ),
    }

    id: Mapped[int] = mapped_column(primary_key=True, sort_order=-1)


def connect(url: URL) -> Engine:
    if url.get_backend_name() == "sqlite":
        engine = create_engine(url, pool_size=CONNECTIONS, connect_args={"timeout": 30}, hide_parameters=True)
        event.listen(engine, "connect", _configure_sqlite)
        return engine
    return _connect_to_postgres(url)


def _configure_sqlite(connection: Any, _record: object) -> None:
    connection.execute("PRAGMA foreign_keys = ON")
    connection.execute("PRAGMA synchronous = FULL")
    connection.execute("PRAGMA secure_delete = ON")  # An erased account must not linger in free pages.


def _connect_to_postgres(url: URL) -> Engine:
    """Connect directly, or through a pooler such as PgBouncer. An option in the URL wins over ours."""
    engine = create_engine(
        url,
        pool_size=CONNECTIONS,
        pool_pre_ping=True,
        connect_args={name: value for name, value in _NOTICE_A_DEAD_PEER.items() if name not in url.query},
        hide_parameters=True,
    )
    event.listen(engine, "connect", _configure_session, insert=True)
    event.listen(engine, "begin", _configure_pooled_transaction)
    return engine


def _configure_session(connection: Any, entry: ConnectionPoolEntry) -> None:
    """Send the settings as queries, because PgBouncer refuses them as options of the connection."""
    # A pooler makes up the process id that it announces, so the server's own differs from it.
    [server_process] = connection.execute("SELECT pg_backend_pid()").fetchone()
    entry.info[_BEHIND_POOLER] = server_process != connection.info.backend_pid
    if entry.info[_BEHIND_POOLER]:
        # The next transaction may get another session, which lacks the statements prepared in this one.
        connection.prepare_threshold = None
    else:
        unless_in_url = (
            "SELECT set_config(name, %s, false) FROM pg_settings WHERE name = %s AND source <> 'client'"
        )
        for name, value in _POSTGRES_SETTINGS.items():
            connection.execute(unless_in_url, [value, name])
    connection.commit()


def _configure_pooled_transaction(connection: Connection) -> None:
    """Send the settings with each transaction, because a pooler lends a session for only that long."""
    in_autocommit = connection.get_execution_options().get("isolation_level") == "AUTOCOMMIT"
    if connection.info[_BEHIND_POOLER] and not in_autocommit:
        connection.exec_driver_sql(
            "; ".join(f"SET LOCAL {name} = '{value}'" for name, value in _POSTGRES_SETTINGS.items())
        )


def is_disk_full(error: Exception) -> bool:
    """Whether a write found no room, be it to a file, to SQLite or to Postgres."""
    if isinstance(error, DBAPIError):
        return (
            getattr(error.orig, "sqlite_errorcode", None) in _FULL_IN_SQLITE
            or getattr(error.orig, "sqlstate", None) == _FULL_IN_POSTGRES
        )
    return isinstance(error, OSError) and error.errno in _FULL_IN_FILES


def upsert(db: Session, model: type[Base]) -> postgresql.Insert | sqlite.Insert:
    """An INSERT that takes an ON CONFLICT clause."""
    return postgresql.insert(model) if db.get_bind().dialect.name == "postgresql" else sqlite.insert(model)


def lock(db: Session, row: Base) -> None:
    """Hold `row` until the transaction ends, and reload it.

    A no-op UPDATE is the one lock that both databases honour. To rule out deadlocks, take
    locks in this order: challenge, phase, team.
    """
    model = type(row)
    db.flush()
    column = next(column for column in model.__table__.c if not column.primary_key)
    touch = update(model).where(model.id == row.id).values({column: column}).returning(model.id)
    if db.scalar(touch, execution_options={"synchronize_session": False, "uncompared": True}) is None:
        raise Conflict(f"That {model.__name__.lower()} was removed a moment ago. Try again.")
    db.refresh(row)
