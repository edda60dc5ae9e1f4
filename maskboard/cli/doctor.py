"""`maskboard doctor`."""

import logging

import click

from maskboard.app.kit.logs import configure_logging
from maskboard.app.operations.doctor import examine
from maskboard.cli.backend import open_backend
from maskboard.cli.exits import FAILED
from maskboard.cli.output import plain


@click.command()
def doctor() -> None:
    """Try everything that the server depends on, and say how to fix what fails.

    Exit status: 0 if nothing failed, and otherwise 2.
    """
    configure_logging(logging.ERROR)
    with open_backend(migrated=False) as backend:
        findings = examine(backend)
    for finding in findings:
        fix = f" Fix: {finding.fix}" if finding.fix else ""
        click.echo(plain(f"{finding.state:<7}{finding.part}: {finding.detail}{fix}"))
    if any(finding.state == "failed" for finding in findings):
        raise click.exceptions.Exit(FAILED)
