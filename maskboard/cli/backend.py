"""Open the server's database for a command, and turn its refusals into messages."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import TypeVar

import click
from pydantic import ValidationError
from sqlalchemy.exc import OperationalError

from maskboard.app.kit.backend import Backend, Db
from maskboard.app.kit.errors import AppError, InvalidInput, NeedsConfirmation
from maskboard.app.kit.settings import Settings
from maskboard.app.operations.schema import migrate
from maskboard.cli.errors import Refused
from maskboard.cli.output import plain

Outcome = TypeVar("Outcome")


def load_settings() -> Settings:
    try:
        return Settings()
    except ValidationError as error:
        faults = (f"MASKBOARD_{str(fault['loc'][0]).upper()}: {fault['msg']}" for fault in error.errors())
        raise Refused("\n".join(faults)) from None


@contextmanager
def open_backend(settings: Settings | None = None, *, migrated: bool = True) -> Iterator[Backend]:
    """Open the database and the store. It migrates first, so any command works on an empty data folder."""
    try:
        backend = Backend(settings or load_settings())
        try:
            if migrated:
                migrate(backend.engine)
            yield backend
        finally:
            backend.close()
    except ValidationError as error:
        raise Refused(InvalidInput.from_validation(error.errors()).detail) from None
    except OperationalError as error:
        raise click.ClickException(f"Cannot use the database: {error.orig}") from None
    except (AppError, OSError) as error:
        raise Refused(str(error)) from None


@contextmanager
def open_db() -> Iterator[Db]:
    with open_backend() as backend, backend.session() as db:
        db.confirm = partial(_require_agreed, [])
        yield db


def confirmed(db: Db, change: Callable[[], Outcome], *, yes: bool) -> Outcome:
    """Make a change that may need confirming: by `--yes` or, at a terminal, by a question."""
    db.confirm = _print if yes else partial(_require_agreed, [])
    while True:
        try:
            return change()
        except NeedsConfirmation as refusal:
            db.rollback()  # No lock should wait for an answer, so the change is made afresh after it.
            if not sys.stdin.isatty():
                raise Refused(f"{refusal.detail}\nTo go ahead, add --yes.") from None
            _print(refusal.consequences)
            if not click.confirm("Go ahead?"):
                raise Refused("Nothing was changed.") from None
            db.confirm = partial(_require_agreed, refusal.consequences)


def _require_agreed(agreed: list[str], consequences: list[str]) -> None:
    if not set(consequences) <= set(agreed):
        raise NeedsConfirmation(consequences)


def _print(consequences: list[str]) -> None:
    for consequence in consequences:
        click.echo(f"- {plain(consequence)}")
