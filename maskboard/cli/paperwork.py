"""The commands for a phase's questions and its report."""

import json
from contextlib import suppress
from pathlib import Path

import click

from maskboard.cli.connection import connect, phase_argument, server_options
from maskboard.cli.errors import Refused
from maskboard.cli.output import json_option, plain
from maskboard.cli.paths import ExistingPath
from maskboard.cli.remote import time_text
from maskboard.client import Client, Json, ServerError


def as_answers(
    _context: click.Context, _parameter: click.Parameter, pairs: tuple[str, ...]
) -> dict[str, str]:
    if malformed := [pair for pair in pairs if "=" not in pair]:
        raise click.BadParameter(f"Write {malformed[0]!r} as KEY=ANSWER.")
    return {key.strip(): text for key, _, text in (pair.partition("=") for pair in pairs)}


@click.command()
@click.argument("submission_id", metavar="SUBMISSION")
@click.argument("answers", metavar="[KEY=ANSWER]...", nargs=-1, callback=as_answers)
@json_option
@server_options
def answer(
    submission_id: str, answers: dict[str, str], as_json: bool, url: str | None, token: str | None
) -> None:
    """Answer the phase's questions about a submission, and list them. It uses no attempt."""
    with connect(url, token) as client:
        submission = client.submission(submission_id)
        questions = client.phase(submission["phase"])["questions"]
        if answers:
            submission = client.answer(submission_id, answers)
    if as_json:
        click.echo(json.dumps(submission))
        return
    for question in questions:
        unanswered = "(required, and not answered)" if question["required"] else "(not answered)"
        click.echo(
            f"{_described(question)}\n  {plain(submission['answers'].get(question['key'], unanswered))}"
        )
    if not questions:
        click.echo("This phase asks no questions.")


@click.command("send-report")
@phase_argument
@click.argument("pdf", type=ExistingPath(dir_okay=False))
@json_option
@server_options
def send_report(phase: str, pdf: Path, as_json: bool, url: str | None, token: str | None) -> None:
    """Send your team's report for a phase. It replaces the one before."""
    with connect(url, token) as client:
        state = client.send_report(phase, pdf)
    click.echo(json.dumps(state) if as_json else "The organizers have your report.")


def check_answers(phase: Json, answers: dict[str, str]) -> None:
    """Catch a slip before the upload. The server would take the upload, and leave that answer out."""
    questions = {question["key"]: question for question in phase["questions"]}
    for key, text in answers.items():
        if key not in questions:
            known = "".join(f"\n  {_described(question)}" for question in questions.values())
            raise Refused(f"This phase has no question {key!r}, so nothing was sent.{known}")
        options = _options(questions[key]) + ["true", "false"] * (questions[key]["type"] == "yes-no")
        if options and text.strip().casefold() not in ["", *map(str.casefold, options)]:
            raise Refused(f"{text!r} does not fit, so nothing was sent.\n  {_described(questions[key])}")


def print_what_is_owed(client: Client, phase: Json, submission: Json) -> None:
    for note in submission["notes"]:
        if note["code"] == "answer_not_taken":
            _say(plain(note["message"]))
    if missing := submission["missing_answers"]:
        _say("It counts, but the organizers still need these answers:")
        for question in phase["questions"]:
            if question["key"] in missing:
                _say(f"  {_described(question)}")
        _say(f"Give them with: maskboard answer {plain(submission['id'])} KEY=ANSWER")
    if phase["report"] == "required":
        with suppress(ServerError):  # The upload was taken, and a lost reminder must not say otherwise.
            _remind_of_report(phase, client.report(phase["reference"]))


def _remind_of_report(phase: Json, state: Json) -> None:
    if not state["report"]:
        due = f" by {time_text(state['due_at'])}" if state["due_at"] else ""
        _say(plain(f"Your team owes a report{due}: maskboard send-report {phase['reference']} FILE.pdf"))


def _say(line: str) -> None:
    click.echo(line, err=True)


def _options(question: Json) -> list[str]:
    return ["yes", "no"] if question["type"] == "yes-no" else list(question["choices"])


def _described(question: Json) -> str:
    options = f" [{' | '.join(_options(question))}]" if _options(question) else ""
    return plain(f"{question['key']}: {question['text']}{options}")
