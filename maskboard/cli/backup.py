"""`maskboard backup` and `restore`."""

import signal
from pathlib import Path

import click

from maskboard.app.kit.database import utcnow
from maskboard.app.operations.backups.archive import BackupManifest
from maskboard.app.operations.backups.backup import back_up
from maskboard.app.operations.backups.restore import restore as restore_backup
from maskboard.cli.backend import open_backend
from maskboard.cli.errors import Refused
from maskboard.cli.output import plain, progress_bar
from maskboard.cli.paths import ExistingPath
from maskboard.scoring.problems.messages import plural


@click.command()
@click.argument("dest", type=click.Path())
@click.option("--skip-damaged", is_flag=True, help="Leave out stored files that are missing or damaged.")
def backup(dest: str, skip_damaged: bool) -> None:
    """Copy the database and every file into one zip, while the server runs.

    DEST is a new file, or a folder to put a dated one in. The zip holds the truth: keep it private.
    """
    path = Path(dest)
    if path.is_dir() or dest.endswith("/"):
        path /= f"maskboard-{utcnow():%Y%m%d-%H%M%S}.zip"
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the unfinished file is removed
    with open_backend(migrated=False) as backend, progress_bar("Copying files") as progress:
        manifest = back_up(backend, path, skip_damaged=skip_damaged, progress=progress)
    click.echo(f"Backed up {_contents(manifest)} to {plain(path)}")
    for key in manifest.left_out:
        _warn(f"Left out, as it was missing or damaged on the server: {key}")
    for key in manifest.removed:
        _warn(f"Left out, as it was replaced or removed while the backup ran: {key}")


@click.command()
@click.argument("source", type=ExistingPath())
def restore(source: Path) -> None:
    """Fill an empty server from a backup.

    The settings say where to: SQLite or Postgres, a folder or S3, wherever the backup came from.
    """
    if source.is_dir():
        source = _only_backup_in(source)
    warnings: list[str] = []
    with open_backend() as backend, progress_bar("Copying files") as progress:
        manifest = restore_backup(backend, source, progress=progress, warn=warnings.append)
    click.echo(f"Restored {_contents(manifest)}, as of {manifest.created_at:%Y-%m-%d %H:%M:%S} UTC.")
    for sentence in warnings:
        _warn(sentence)


def _only_backup_in(folder: Path) -> Path:
    backups = sorted(folder.glob("maskboard-*.zip"))
    if len(backups) != 1:
        newest = f" The newest is {backups[-1]}" if backups else ""
        raise Refused(f"{folder} holds {len(backups)} dated backups. Name the file to restore.{newest}")
    return backups[0]


def _contents(manifest: BackupManifest) -> str:
    files = sum(member.startswith("files/") for member in manifest.sha256)
    return f"{plural(manifest.rows['submissions'], 'submission')} and {plural(files, 'file')}"


def _warn(sentence: str) -> None:
    click.echo(plain(sentence), err=True)
