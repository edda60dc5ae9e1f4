"""Commands that follow one submission, which is named by its id or its page's URL."""

import json
from pathlib import Path

import click

from maskboard.cli.check import print_problems
from maskboard.cli.connection import connect, server_options
from maskboard.cli.errors import Refused
from maskboard.cli.output import Notation, json_option, plain, print_findings, print_scores, progress_bar
from maskboard.client import Client, Json

id_argument = click.argument("submission_id", metavar="ID")


@click.command()
@id_argument
@json_option
@server_options
def status(submission_id: str, as_json: bool, url: str | None, token: str | None) -> None:
    """Show a submission's state, or its scores. ID may be its page's URL.

    Exit status: 0 waiting or scored, 1 invalid, 2 anything else.
    """
    with connect(url, token) as client:
        submission = client.submission(submission_id)
        phase = client.phase(submission["phase"])
    print_outcome(submission, as_json, phase)


@click.command()
@id_argument
@json_option
@server_options
def wait(submission_id: str, as_json: bool, url: str | None, token: str | None) -> None:
    """Wait for a submission's scores, and print them.

    Exit status: 0 scored, 1 invalid, 2 anything else.
    """
    with connect(url, token) as client:
        submission = wait_for(client, submission_id)
        phase = client.phase(submission["phase"])
    print_outcome(submission, as_json, phase)


@click.command()
@id_argument
@json_option
@server_options
def cancel(submission_id: str, as_json: bool, url: str | None, token: str | None) -> None:
    """Withdraw a submission that is still queued."""
    with connect(url, token) as client:
        submission = client.cancel(submission_id)
    attempt = "It keeps its attempt." if submission["counts"] else "It used no attempt."
    click.echo(json.dumps(submission) if as_json else f"Cancelled. {attempt}")


@click.command()
@id_argument
@click.option("--out", type=click.Path(dir_okay=False, path_type=Path), help="A new file.  [default: ID.zip]")
@server_options
def download(submission_id: str, out: Path | None, url: str | None, token: str | None) -> None:
    """Save a submission's zip, as it was uploaded."""
    with connect(url, token) as client:
        submission_id = client.submission(submission_id)["id"]
        out = out or Path(Path(f"{submission_id}.zip").name)  # A server must not choose the folder.
        if out.exists():
            raise Refused(f"{out} exists already. Name another file with --out.")
        client.download(submission_id, out)
    click.echo(f"Saved {plain(out)}.")


def wait_for(client: Client, submission_id: str) -> Json:
    with progress_bar("Scoring") as progress:
        return client.wait(submission_id, lambda state: progress(int(state["progress"] * 100), 100))


def print_outcome(submission: Json, as_json: bool, phase: Json) -> None:
    status = submission["status"]
    if as_json:
        click.echo(json.dumps(submission))
    elif submission["scores"]:
        if part := submission["scores"].get("part"):
            click.echo(f"These scores are on the {plain(part)} part.")
        print_scores(submission["scores"], Notation.of_server(phase), phase["unofficial_because"])
    elif submission["problems"]:
        print_problems(submission)
    else:
        click.echo(
            "Scored. This phase hides scores for now." if status == "finished" else f"It is {plain(status)}."
        )
        print_findings("Notes", submission["notes"])
    if status in ("invalid", "failed", "cancelled"):
        raise click.exceptions.Exit(1 if status == "invalid" else 2)
