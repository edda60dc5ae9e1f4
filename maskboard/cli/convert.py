"""`maskboard challenge convert`."""

import shlex
from pathlib import Path

import click

from maskboard.app.imports.bundles import service
from maskboard.app.kit.errors import AppError
from maskboard.cli.backend import load_settings
from maskboard.cli.errors import Refused
from maskboard.cli.output import plain
from maskboard.cli.score import EXISTING, PROTOCOL_NAME
from maskboard.scoring.protocols import protocol_of


@click.command()
@click.argument("bundle", type=EXISTING)
@click.option("--protocol", "protocol_name", required=True, type=PROTOCOL_NAME, help="What scores it here.")
@click.option("--out", required=True, metavar="FOLDER", type=click.Path(path_type=Path), help="A new folder.")
@click.option("--slug", help="The challenge's short name.  [default: made from its title]")
def convert(bundle: Path, protocol_name: str, out: Path, slug: str | None) -> None:
    """Turn a CodaLab or Codabench BUNDLE, a zip or a folder, into a folder that `apply` takes.

    It needs no server, and runs none of the bundle's programs.
    """
    try:
        most = load_settings().max_truth_bytes
        report = service.convert(bundle, out, protocol_of(protocol_name), slug=slug, max_truth_bytes=most)
    except (AppError, OSError) as error:
        raise Refused(str(error)) from None
    for heading, lines in report.sections.items():
        click.echo(heading + "".join(f"\n  - {plain(line)}" for line in lines or ["Nothing."]) + "\n")
    file = plain(shlex.quote(str(out / service.CHALLENGE_FILE)))
    click.echo(f"Read and correct the file, then publish it: maskboard challenge apply {file}")
