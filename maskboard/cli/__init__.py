"""The `maskboard` command. A command's module loads only when it runs: `score` imports no server."""

import atexit
import gc
import os
from pkgutil import resolve_name

import click

from maskboard.cli.exits import CarefulGroup

# Scoring has threads of its own. OpenBLAS would reserve memory for one more on every core.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
# As it ends, Python would walk every object in search of memory to free.
atexit.register(gc.freeze)

COMMANDS = {
    "score": "score:score",
    "check": "check:check",
    "manifest": "check:manifest",
    "submit": "submit:submit",
    "answer": "paperwork:answer",
    "send-report": "paperwork:send_report",
    "compare": "compare:compare",
    "table": "table:table",
    "protocols": "protocols:protocols",
    "evaluate": "dropins:evaluate",
    "codalab": "dropins:codalab",
    "login": "remote:login",
    "phases": "remote:phases",
    "quota": "remote:quota",
    "submissions": "remote:submissions",
    "leaderboard": "remote:leaderboard",
}
# maskboard-lite lacks these.
SERVER_COMMANDS = {
    "demo": "server:demo",
    "serve": "server:serve",
    "web-process": "server:web_process",
    "worker": "server:worker",
    "doctor": "doctor:doctor",
    "challenge": "admin:challenge",
    "user": "users:user",
    "token": "admin:token",
    "team": "admin:team",
    "backup": "backup:backup",
    "restore": "backup:restore",
}


class LazyGroup(CarefulGroup):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [*COMMANDS, *SERVER_COMMANDS]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name in SERVER_COMMANDS:
            from maskboard.cli.installed import stand_in_for

            if stand_in := stand_in_for(cmd_name):
                return stand_in
        # Loading a command makes many lasting objects, which need not be walked so often.
        gc.set_threshold(max(gc.get_threshold()[0], 10_000))
        if not (home := (COMMANDS | SERVER_COMMANDS).get(cmd_name)):
            return None
        command: click.Command = resolve_name(f"{__name__}.{home}")
        return command


def _print_version(ctx: click.Context, _parameter: click.Parameter, wanted: bool) -> None:
    if wanted:
        from maskboard.cli.installed import release

        click.echo(f"{ctx.info_name}, version {release()}")
        ctx.exit()


@click.group(cls=LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.option(
    "--version",
    is_flag=True,
    is_eager=True,
    expose_value=False,
    callback=_print_version,
    help="Show the version and exit.",
)
def main() -> None:
    """Score video object segmentation by each benchmark's own protocol, locally or on a server."""
