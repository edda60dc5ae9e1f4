"""Writes the manual's reference from the fields' descriptions and the commands' help. Run `make docs`."""

import json
import re
from collections.abc import Iterator
from enum import Enum
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

import click
from pydantic import BaseModel
from pydantic.fields import FieldInfo

from maskboard.app.challenges.content.spec import PageSpec
from maskboard.app.challenges.downloads.spec import FileSpec
from maskboard.app.challenges.overall import OverallSpec
from maskboard.app.challenges.questions import QuestionSpec
from maskboard.app.challenges.spec import ChallengeSpec, PhaseSpec, TrackSpec, TruthSpec
from maskboard.app.kit.settings import Settings
from maskboard.cli import main

REFERENCE = Path(__file__).parent.parent / "docs" / "reference"
NOTICE = "<!-- `make docs` generates this page from the code. -->"
MOST_CHOICES = 8  # a longer list is the protocols, which have a page of their own


def settings() -> Iterator[str]:
    yield "# Settings\n"
    yield "Settings are environment variables, and an empty one counts as unset. Give sizes in bytes.\n"
    for name, field in Settings.model_fields.items():
        yield _entry(f"MASKBOARD_{name.upper()}", field)


def challenge_keys() -> Iterator[str]:
    yield "# Challenge keys\n"
    yield "These keys go in [the challenge file](challenge-file.md). A `slug` is a name in addresses and"
    yield "commands: up to 64 of `a-z A-Z 0-9 - . _`, with a letter or digit first. A `title` has up to 200"
    yield "characters. A limit or a time that is left out does not apply."
    models: list[type[BaseModel]] = [
        ChallengeSpec,
        PageSpec,
        FileSpec,
        OverallSpec,
        TrackSpec,
        PhaseSpec,
        QuestionSpec,
        TruthSpec,
    ]
    for model in models:
        yield f"\n## {model.__name__.removesuffix('Spec')}\n"
        required_first = sorted(model.model_fields.items(), key=lambda named: not named[1].is_required())
        yield from (_entry(name, field) for name, field in required_first)


def commands() -> Iterator[str]:
    yield "# Commands\n"
    yield "For the commands that score, check or submit, status 1 means only an invalid submission."
    yield "Ctrl-C gives 130, and a closed pipe 141. An option that several commands share is explained once."
    explained: set[str] = set()
    for path, context in _each_command(click.Context(main), ""):
        command = context.command
        usage = " ".join(["maskboard", path, *command.collect_usage_pieces(context)[1:]])
        yield f"\n## {path}\n\n`{usage}`\n"
        yield " ".join((command.help or "").replace("\b", "").split())
        options = [each for each in command.params if isinstance(each, click.Option) and not each.hidden]
        entries = {_option(option, context): option.opts[0] for option in options}
        if new := [entry for entry in entries if entry not in explained]:
            yield "\n" + "\n".join(new)
        if shared := [f"`{flag}`" for entry, flag in entries.items() if entry in explained]:
            yield f"\nAs above: {', '.join(shared)}."
        explained.update(entries)


def pages() -> dict[Path, str]:
    """The text that each generated page should have."""
    sources = {"settings.md": settings(), "challenge-keys.md": challenge_keys(), "commands.md": commands()}
    return {REFERENCE / name: "\n".join([NOTICE, "", *lines, ""]) for name, lines in sources.items()}


def _entry(name: str, field: FieldInfo) -> str:
    facts = []
    if choices := _choices(field.annotation):
        facts.append(", ".join(f"`{choice}`" for choice in choices))
    if field.is_required():
        facts.append("required")
    elif field.default not in (None, "", [], {}):
        default = json.dumps(field.default, default=str).strip('"')
        facts.append(f"default `{default}`{_size(field.default) if name.endswith('_BYTES') else ''}")
    return _item(name, facts, field.description)


def _item(name: str, facts: list[str], meaning: str | None) -> str:
    return f"- `{name}`" + (f" ({'; '.join(facts)})" if facts else "") + (f": {meaning}" if meaning else "")


def _choices(annotation: Any) -> list[object]:
    if isinstance(annotation, type) and issubclass(annotation, Enum):
        return [member.value for member in annotation] if len(annotation) <= MOST_CHOICES else []
    return list(get_args(annotation)) if get_origin(annotation) is Literal else []


def _size(count: int) -> str:
    return f", {count / 2**30:g} GiB" if count >= 2**30 else f", {count / 2**20:g} MiB"


def _each_command(context: click.Context, path: str) -> Iterator[tuple[str, click.Context]]:
    group = context.command
    if not isinstance(group, click.Group):
        yield path, context
        return
    for name in group.list_commands(context):
        if (command := group.get_command(context, name)) and not command.hidden:
            yield from _each_command(click.Context(command, context), f"{path} {name}".strip())


def _option(option: click.Option, context: click.Context) -> str:
    flags, _ = option.get_help_record(context) or ("", "")
    if isinstance(option.type, click.Choice) and len(option.type.choices) > MOST_CHOICES:
        flags = f"{option.opts[0]} PROTOCOL"
    extra = option.get_help_extra(context)
    facts = [f"or `{variable}`" for variable in extra.get("envvars", ())]
    facts += ["required"] if option.required else []
    facts += [f"default {extra['default']}"] if "default" in extra else []
    meaning = re.sub(r"\S*<\w+>\S*", r"`\g<0>`", " ".join((option.help or "").split()))
    return _item(flags, facts, meaning)


if __name__ == "__main__":
    for page, text in pages().items():
        page.write_text(text, encoding="utf-8")
