"""`maskboard protocols`."""

import json

import click

from maskboard.cli.output import json_option, print_unofficial
from maskboard.scoring.protocols import BENCHMARKS, describe


@click.command()
@json_option
def protocols(as_json: bool) -> None:
    """List the protocols, and the scores of each."""
    if as_json:
        click.echo(json.dumps({"items": [describe(benchmark) for benchmark in BENCHMARKS.values()]}))
        return
    for benchmark in BENCHMARKS.values():
        click.echo(f"{click.style(benchmark.name, bold=True)}: {benchmark.title} ({benchmark.summary})")
        click.echo(f"  Columns: {', '.join(column.name for column in benchmark.columns)}")
        click.echo(f"  Ranked by {benchmark.ranked_by.name}.", nl=False)
        print_unofficial(benchmark.unofficial_because, before=" ")
        click.echo(" Official.\n" if benchmark.official else "")
