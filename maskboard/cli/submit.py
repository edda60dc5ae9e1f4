"""`maskboard submit`."""

import json
import sys
from pathlib import Path

import click

from maskboard.cli.check import check_against, reporting_problems, results_argument
from maskboard.cli.connection import connect, phase_argument, server_options
from maskboard.cli.errors import Refused
from maskboard.cli.following import print_outcome, wait_for
from maskboard.cli.output import json_option, plain, print_findings, progress_bar
from maskboard.cli.paperwork import as_answers, check_answers, print_what_is_owed
from maskboard.client import Json
from maskboard.scoring.protocols import PROTOCOLS
from maskboard.scoring.submission.shifts import FRAMES_SHIFTED


@click.command()
@phase_argument
@results_argument
@click.option("--wait", is_flag=True, help="Wait for the scores, and print them.")
@click.option("--method", default="", help="The name that the leaderboard shows.")
@click.option("--description", default="")
@click.option("--paper-url", default="", metavar="URL", help="The leaderboard links to it.")
@click.option("--code-url", default="", metavar="URL", help="The leaderboard links to it.")
@click.option(
    "--answer",
    "answers",
    multiple=True,
    metavar="KEY=ANSWER",
    callback=as_answers,
    help="To one of the phase's questions. Repeat it for each.",
)
@click.option("--no-check", is_flag=True, help="Leave the checking to the server.")
@click.option("--yes", is_flag=True, help="Upload even if the masks seem to be numbered one frame off.")
@json_option
@server_options
def submit(
    phase: str,
    results: Path,
    wait: bool,
    answers: dict[str, str],
    no_check: bool,
    yes: bool,
    as_json: bool,
    url: str | None,
    token: str | None,
    **about: str,
) -> None:
    """Check RESULTS, a folder, a zip or a JSON file, and upload it.

    Exit status: 0 accepted or scored, 1 invalid, 2 anything else. Neither 1 nor a refusal uses an attempt.
    """
    with connect(url, token) as client, reporting_problems(as_json):
        settings = client.phase(phase)
        check_answers(settings, answers)
        if settings["protocol"] not in PROTOCOLS:
            name = plain(settings["protocol"])
            click.echo(f"The {name} protocol is not installed here, so the server checks this.", err=True)
        elif not no_check:
            notes = check_against(client.manifest(phase), phase, results)
            if not yes:
                _stop_if_shifted(notes, as_json)
        with progress_bar("Uploading") as progress:
            submission = client.submit(phase, results, answers=answers, progress=progress, **about)
        click.echo(f"Received: {client.url}/submissions/{plain(submission['id'])}", err=as_json)
        _warn_of_unused_text(submission, about)
        print_what_is_owed(client, settings, submission)
        if wait:
            submission = wait_for(client, submission["id"])
    print_outcome(submission, as_json, settings)


def _stop_if_shifted(notes: list[Json], as_json: bool) -> None:
    """Shifted masks are valid, so the server would score them and take an attempt."""
    if not (shifted := [note for note in notes if note["code"] == FRAMES_SHIFTED]):
        return
    print_findings("This may not be what you meant.", shifted, err=True)
    if sys.stdin.isatty() and click.confirm("Spend an attempt on it anyway?", err=True):
        return
    if as_json:
        click.echo(json.dumps({"status": "not_sent", "scores": None, "problems": [], "notes": notes}))
    raise Refused("Nothing was uploaded, and no attempt was used. To upload it as it is, add --yes.")


def _warn_of_unused_text(submission: Json, about: dict[str, str]) -> None:
    """Name the flags that had no effect, because the server already had this file and kept its text."""
    differing = [name for name, text in about.items() if text.split() not in ([], submission[name].split())]
    if differing:
        flags = " and ".join(f"--{name.replace('_', '-')}" for name in differing)
        click.echo(
            f"Your team sent this very file before, so that submission stands, without the new {flags}. "
            "You can edit it on its page.",
            err=True,
        )
