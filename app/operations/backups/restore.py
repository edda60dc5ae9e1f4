"""Restore a backup onto an empty server.

Its rows are loaded into a scratch database at their own revision, and migrated there. The files go in
next, and the rows last, in one transaction: until that commits, the server is still empty.
"""

import hashlib
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from sqlalchemy import URL, Connection, select

from maskboard.app.kit.backend import Backend
from maskboard.app.kit.database import connect
from maskboard.app.kit.errors import Conflict
from maskboard.app.kit.files import StoredFile
from maskboard.app.kit.stores import Store
from maskboard.app.operations.backups import archive, gaps, tables
from maskboard.app.operations.backups.backup import Progress
from maskboard.app.operations.schema import known_revisions, migrate

_KEY = re.compile(r"[\w-]+/[\w-][\w.-]*")


def restore(
    backend: Backend,
    source: Path,
    *,
    progress: Progress | None = None,
    warn: Callable[[str], object] = lambda _sentence: None,
) -> archive.BackupManifest:
    """Fill a migrated, empty database. `warn` is told what each file that the backup lacks has cost."""
    with backend.engine.connect() as target:
        _require_empty(target)
    with archive.reading(source) as reader, _staged(reader, backend.settings.scratch_dir) as staged:
        files, lost = _files(reader, staged), []
        for done, (key, sha256) in enumerate(files.items(), 1):
            # It may be there from a restore that was cut short, or because only the database is moving.
            if not _holds(backend.store, key, sha256):
                if f"files/{key}" in reader.manifest.sha256:
                    with reader.open(f"files/{key}") as content:
                        backend.store.put(key, content)
                else:
                    lost.append(key)
            if progress:
                progress(done, len(files))
        consequences = gaps.settle(staged, lost, reader.manifest.created_at)
        with backend.engine.begin() as target:
            tables.allow_pauses(target)
            _require_empty(target)
            sources = tables.reflect(staged)
            for name, table in tables.reflect(target).items():
                if name in sources:
                    tables.insert(target, table, tables.rows_of(staged, sources[name]))
    for sentence in consequences:
        warn(sentence)
    return reader.manifest


def _require_empty(connection: Connection) -> None:
    for name, table in tables.reflect(connection).items():
        if connection.scalar(select(1).select_from(table).limit(1)):
            raise Conflict(
                f"This database is in use: its table {name} has rows. A restore needs an empty one, "
                "so set MASKBOARD_DATA_DIR or MASKBOARD_DATABASE_URL to a new place."
            )


@contextmanager
def _staged(reader: archive.Reader, scratch_dir: Path) -> Iterator[Connection]:
    if reader.manifest.revision not in known_revisions():
        raise archive.made_by_newer_release()
    with TemporaryDirectory(dir=scratch_dir) as scratch:
        engine = connect(URL.create("sqlite", database=str(Path(scratch, "restore.db"))))
        try:
            migrate(engine, reader.manifest.revision)
            with engine.begin() as connection:
                # A journal would double the room that this copy takes, and it is thrown away on any error.
                connection.exec_driver_sql("PRAGMA journal_mode = OFF")
                for name, table in tables.reflect(connection).items():
                    with reader.open(f"tables/{name}.jsonl") as lines:
                        tables.insert(connection, table, tables.from_lines(table, lines))
            migrate(engine)
            with engine.connect() as connection:
                yield connection
        finally:
            engine.dispose()


def _files(reader: archive.Reader, staged: Connection) -> dict[str, str]:
    """The hash of each file that the rows name, by key."""
    listed = staged.execute(select(StoredFile.key, StoredFile.sha256).filter_by(removed_at=None))
    files, declared_gaps = dict(listed.all()), {*reader.manifest.left_out, *reader.manifest.removed}
    for key, sha256 in files.items():
        if not _KEY.fullmatch(key):
            raise archive.DamagedBackup(f"{key!r} is not the name of a stored file")
        if reader.manifest.sha256.get(f"files/{key}") != (None if key in declared_gaps else sha256):
            raise archive.DamagedBackup(f"files/{key} is not the file that was uploaded")
    return files


def _holds(store: Store, key: str, sha256: str) -> bool:
    digest = hashlib.sha256()
    try:
        for chunk in store.read(key):
            digest.update(chunk)
    except FileNotFoundError:
        return False
    return digest.hexdigest() == sha256
