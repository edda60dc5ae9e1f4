"""Back up a running server.

The rows come from one snapshot. A file is durable before a row points at it and never changes, but it can be
removed after the snapshot. Reports are the only files that someone would miss then, so they are copied first,
and the backup begins again if one has gone. The rest are copied last, with no transaction open.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

from sqlalchemy import Connection, Engine, Table, select

from maskboard.app.kit.backend import Backend
from maskboard.app.kit.database import utcnow
from maskboard.app.kit.errors import Conflict, NotFound
from maskboard.app.operations.backups import archive, tables
from maskboard.app.operations.schema import revision_of

Progress = Callable[[int, int], None]
_TRIES = 3


class _ReportGone(Exception):
    """A report was replaced or withdrawn between the snapshot and its copy."""


def back_up(
    backend: Backend, dest: Path, *, skip_damaged: bool = False, progress: Progress | None = None
) -> archive.BackupManifest:
    """Back up without migrating, so that a backup can be taken before an upgrade."""
    for _ in range(_TRIES - 1):
        with suppress(_ReportGone):
            return _write(backend, dest, skip_damaged, progress, last_try=False)
    return _write(backend, dest, skip_damaged, progress, last_try=True)


def _write(
    backend: Backend, dest: Path, skip_damaged: bool, progress: Progress | None, *, last_try: bool
) -> archive.BackupManifest:
    with archive.writing(dest) as writer:
        with _snapshot(backend.engine) as connection:
            manifest, schema = _empty_manifest(connection), tables.reflect(connection)
            # Otherwise an unreachable store would look as if every file were missing.
            backend.store.ping()
            waiting = {
                row["key"]: row["sha256"]
                for row in _rows(connection, schema["files"])
                if not row.get("removed_at")  # An old schema has no such column.
            }
            copier = _Copier(backend, writer, manifest, schema["files"], len(waiting), skip_damaged, progress)
            for key in [key for key in waiting if key.startswith("reports/")]:
                copier.copy(key, waiting.pop(key))
                if manifest.removed and not last_try:
                    raise _ReportGone
            for name, table in schema.items():
                member, lines = f"tables/{name}.jsonl", _lines(connection, table, manifest)
                manifest.sha256[member] = writer.add(member, lines, compress=True)
        for key, sha256 in waiting.items():
            copier.copy(key, sha256)
        writer.finish(manifest)
    return manifest


@dataclass
class _Copier:
    """Puts each stored file in the backup, or records in the manifest why it is not there."""

    backend: Backend
    writer: archive.Writer
    manifest: archive.BackupManifest
    files: Table
    total: int
    skip_damaged: bool
    progress: Progress | None
    done: int = 0

    def copy(self, key: str, sha256: str) -> None:
        copied = None
        with suppress(FileNotFoundError):
            copied = self.writer.add(f"files/{key}", self.backend.store.read(key))
        if copied == sha256:
            self.manifest.sha256[f"files/{key}"] = sha256
        elif self._was_removed(key):
            self.manifest.removed.append(key)
        elif self.skip_damaged:
            self.manifest.left_out.append(key)
        else:
            raise Conflict(
                f"The stored file {key} is missing or damaged, so no backup was made. "
                "Put it back from an earlier backup, or leave it out with --skip-damaged."
            )
        self.done += 1
        if self.progress:
            self.progress(self.done, self.total)

    def _was_removed(self, key: str) -> bool:
        with self.backend.engine.connect() as connection:
            row = connection.execute(select(self.files).filter_by(key=key)).mappings().one()
        return bool(row.get("removed_at"))


@contextmanager
def _snapshot(engine: Engine) -> Iterator[Connection]:
    with engine.connect() as connection:
        if engine.dialect.name == "sqlite":
            connection.exec_driver_sql("BEGIN")
        else:
            connection.execution_options(isolation_level="REPEATABLE READ")
        tables.allow_pauses(connection)
        yield connection


def _empty_manifest(connection: Connection) -> archive.BackupManifest:
    revision = revision_of(connection)
    if revision is None:
        raise NotFound(
            "There is no Maskboard database here. "
            "Give this command the server's MASKBOARD_DATA_DIR or MASKBOARD_DATABASE_URL."
        )
    return archive.BackupManifest(
        release=version("maskboard"), created_at=utcnow(), revision=revision, rows={}, sha256={}, left_out=[]
    )


def _rows(connection: Connection, table: Table) -> Iterator[tables.Row]:
    """The table's rows, less any upload that is still arriving and has not been acknowledged."""
    return (row for row in tables.rows_of(connection, table) if table.name != "files" or row["kept"])


def _lines(connection: Connection, table: Table, manifest: archive.BackupManifest) -> Iterator[bytes]:
    manifest.rows[table.name] = 0
    for row in _rows(connection, table):
        manifest.rows[table.name] += 1
        yield tables.to_line(row)
