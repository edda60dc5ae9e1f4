"""The type of an argument that names a file or folder to read."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import click


class ExistingPath(click.Path):
    """A path that must exist. Click alone would call one in a forbidden folder missing."""

    def __init__(self, **kinds: Any) -> None:
        super().__init__(exists=True, path_type=Path, **kinds)

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        with suppress(OSError):  # Click reports the rest.
            try:
                Path(value).stat()
            except PermissionError:
                shown = click.format_filename(value)
                self.fail(
                    f"Permission denied: this user may not open a folder that leads to {shown!r}.", param, ctx
                )
        return super().convert(value, param, ctx)
