"""What applying a challenge file would do."""

from contextlib import suppress
from pathlib import Path

from maskboard.app.kit.backend import Db
from maskboard.app.organizing.changes import reviewing
from maskboard.app.organizing.preview import Preview
from maskboard.app.organizing.settings.apply import apply_file


class _Previewed(Exception):
    """Stops the edit just before its commit."""


def preview_file(db: Db, file: Path) -> Preview:
    """Say what applying a file would do. A new truth is checked and stored, but no phase gets it."""
    previews = []

    def stop(preview: Preview) -> None:
        previews.append(preview)
        raise _Previewed

    with suppress(_Previewed), reviewing(db, stop):
        apply_file(db, file)
    db.rollback()
    return previews[0]
