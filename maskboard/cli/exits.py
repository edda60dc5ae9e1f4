"""How a command ends when something unforeseen happens. Status 1 is kept for an invalid submission."""

import io
import os
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import click

from maskboard.scoring.problems.protocols import UnusableProtocol

FAILED = 2
# These are what a shell reports for a program that the signal ended.
INTERRUPTED = 130
PIPE_CLOSED = 141


class CarefulGroup(click.Group):
    """A group that gives a crash, Ctrl-C and a closed pipe their own statuses. Click would give them 1."""

    def main(self, *args: Any, **options: Any) -> Any:
        # Windows redirects output in a code page such as cp1252, which lacks most of the world's letters.
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")
        return super().main(*args, **options)

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        with _choosing_the_status():  # `--help` runs here.
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        with _choosing_the_status():
            return super().invoke(ctx)


@contextmanager
def _choosing_the_status() -> Iterator[None]:
    try:
        yield
    except (click.ClickException, click.exceptions.Exit):
        raise
    except (KeyboardInterrupt, click.Abort) as stop:
        click.echo("\nAborted!", err=True)
        raise click.exceptions.Exit(FAILED if isinstance(stop, click.Abort) else INTERRUPTED) from None
    except BrokenPipeError:
        # Python flushes the output once more as it ends, and would complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        raise click.exceptions.Exit(PIPE_CLOSED) from None
    except UnusableProtocol as error:
        click.echo(f"Error: {error}", err=True)
        raise click.exceptions.Exit(FAILED) from None
    except Exception:
        traceback.print_exc()
        click.echo("Error: Maskboard crashed. This does not mean that a submission is invalid.", err=True)
        raise click.exceptions.Exit(FAILED) from None
