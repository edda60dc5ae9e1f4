"""`maskboard challenge past-results`."""

from pathlib import Path
from typing import get_args

import click

from maskboard.app.challenges.access import get_challenge, get_phase
from maskboard.app.imports.past_results import service
from maskboard.app.imports.past_results.schemas import DateOrder, PastResultsOut, ReadingChoices, Values
from maskboard.cli.backend import open_db
from maskboard.cli.output import plain, print_table
from maskboard.cli.paths import ExistingPath
from maskboard.client import phase_slugs
from maskboard.scoring.tables.sheets import MAX_FILE_BYTES


@click.command("past-results")
@click.argument("reference", metavar="CHALLENGE/TRACK/PHASE")
@click.argument("file", required=False, type=ExistingPath(dir_okay=False))
@click.option(
    "--column",
    "pairs",
    multiple=True,
    metavar="HEADING=NAME",
    help="Read a column as this score, or as team, method or date. With no NAME, leave it out.",
)
@click.option(
    "--values", type=click.Choice(get_args(Values)), help="How scores are written, if that is unclear."
)
@click.option("--dates", type=click.Choice(get_args(DateOrder)), help="How to read 01/02/2024.")
@click.option("--dry-run", is_flag=True, help="Print what would be imported, and change nothing.")
@click.option(
    "--undo", is_flag=True, help="In place of FILE: go back to the import before the last, or to none."
)
def past_results(
    reference: str,
    file: Path | None,
    pairs: tuple[str, ...],
    values: Values | None,
    dates: DateOrder | None,
    dry_run: bool,
    undo: bool,
) -> None:
    """Rank an old leaderboard's CSV FILE among a phase's entries, in place of any earlier import."""
    try:
        challenge, track, slug = phase_slugs(reference)
    except ValueError as error:
        raise click.UsageError(str(error)) from None
    if undo == bool(file) or (undo and dry_run):
        raise click.UsageError("Give either a FILE, or --undo alone.")
    if not all("=" in pair for pair in pairs):
        raise click.UsageError("Write --column as HEADING=NAME.")
    choices = ReadingChoices(columns=dict(pair.rsplit("=", 1) for pair in pairs), values=values, dates=dates)
    with open_db() as db:
        phase = get_phase(db, get_challenge(db, challenge), track, slug)
        if file is None:
            click.echo(f"Undone. Imported entries now: {service.undo(db, None, phase)}.")
            return
        with file.open("rb") as opened:
            content = opened.read(MAX_FILE_BYTES + 1)
        if dry_run:
            read = service.preview(db, phase, content, choices)
        else:
            read = service.import_results(db, None, phase, content, choices)
    _print(read)
    replaced = f", in place of {read.replaces}" if read.replaces else ""
    counted = f"{len(read.entries)}{replaced}."
    click.echo(
        f"Entries to import: {counted} Nothing was changed." if dry_run else f"Entries imported: {counted}"
    )


def _print(read: PastResultsOut) -> None:
    for heading, target in read.columns.items():
        click.echo(f"{plain(heading)}: {f'read as {target}' if target else 'left out'}")
    click.echo()
    rows = [
        [
            *(entry.team, entry.method, f"{entry.date:%Y-%m-%d}" if entry.date else "-"),
            *("-" if score is None else str(score) for score in entry.scores.values()),
        ]
        for entry in read.entries
    ]
    print_table(["Team", "Method", "Date", *read.entries[0].scores], rows)
    click.echo("".join(f"\n{note}" for note in read.notes))
