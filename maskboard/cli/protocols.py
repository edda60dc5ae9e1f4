"""`maskboard protocols`."""

import json

import click

from maskboard.cli.output import json_option, print_unofficial
from maskboard.scoring.protocols import PROTOCOLS, describe


@click.command()
@json_option
def protocols(as_json: bool) -> None:
    """List the protocols, and the scores of each."""
    if as_json:
        click.echo(json.dumps({"items": [describe(protocol) for protocol in PROTOCOLS.values()]}))
        return
    for protocol in PROTOCOLS.values():
        click.echo(f"{click.style(protocol.name, bold=True)}: {protocol.title} ({protocol.summary})")
        click.echo(f"  Columns: {', '.join(column.name for column in protocol.columns)}")
        for option in protocol.choices:
            click.echo(f"  --option {option.name}={'|'.join(option.values) or option.default}: {option.help}")
        click.echo(f"  Ranked by {protocol.ranked_by.name}.", nl=False)
        print_unofficial(protocol.unofficial_because, before=" ")
        click.echo(f" Official: checked against {protocol.checked_against}.\n" if protocol.official else "")
