"""`maskboard table`."""

from pathlib import Path

import click

from maskboard.cli.output import Notation, print_findings
from maskboard.cli.paths import ExistingPath
from maskboard.cli.score import comma_separated, exit_on_problems


@click.command()
@click.argument("runs", nargs=-1, required=True, type=ExistingPath())
@click.option(
    "--format", "form", type=click.Choice(["latex", "markdown", "csv"]), default="markdown", show_default=True
)
@click.option(
    "--columns",
    metavar="A,B",
    callback=comma_separated,
    help="The columns to show, or `all`.  [default: the main ones, and all in CSV]",
)
@click.option("--intervals", is_flag=True, help="Add each score's 95% interval.")
@click.option("--percent", is_flag=True, help="Show 86.2 for 0.862. CSV stays from 0 to 1.")
@click.option(
    "--decimals",
    type=click.IntRange(2, 12),
    default=Notation.decimals,
    show_default=True,
    help="Of the fraction, so 3 gives 86.2 in percent. CSV is not rounded.",
)
@click.option(
    "--rename", nargs=2, multiple=True, metavar="OLD NEW", help="Another name for a method or a benchmark."
)
@click.option(
    "--published",
    multiple=True,
    type=ExistingPath(dir_okay=False),
    help="A CSV file of rows typed from papers: method, benchmark if there are several, and scores.",
)
def table(
    runs: tuple[Path, ...],
    form: str,
    columns: list[str] | None,
    intervals: bool,
    percent: bool,
    decimals: int,
    rename: tuple[tuple[str, str], ...],
    published: tuple[Path, ...],
) -> None:
    """Make a paper's table from RUNS: the JSON files that `maskboard score` saved, or folders of them.

    A file's name is its method, and gives the row. Results on one truth share a group of columns.
    The `--json` output of `submit`, `wait` and `leaderboard` is taken too.

    Exit status: 0 written, 2 wrong usage or files that cannot be used.
    """
    from maskboard.scoring.tables import paper, writing  # slow to import

    with exit_on_problems(as_json=False):
        arranged = paper.arrange(
            [file for run in runs for file in _files_in(run)],
            columns=columns or [paper.EVERY_COLUMN] * (form == "csv"),
            names=dict(rename),
            published=published,
            intervals=intervals,
            decimals=decimals,
        )
    # Bytes go out as they are, so the table is UTF-8 whatever the code page.
    if form == "csv":
        click.echo(writing.as_csv(arranged), nl=False)
    else:
        write = writing.as_latex if form == "latex" else writing.as_markdown
        click.echo(write(arranged, Notation.of_flag(percent).scale, decimals).encode(), nl=False)
    print_findings("Notes", [note.to_json() for note in arranged.notes], err=True)


def _files_in(run: Path) -> list[Path]:
    if not run.is_dir():
        return [run]
    if not (files := sorted(file for file in run.glob("*.json") if not file.name.startswith("."))):
        raise click.BadParameter(f"The folder {str(run)!r} holds no JSON file.", param_hint="RUNS")
    return files
