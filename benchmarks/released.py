"""Time any `maskboard` command as a whole process, with today's code and with the last release's.

python -m benchmarks.released [--runs 5] -- score results.zip --truth DAVIS --protocol semi-supervised
"""

import os
import subprocess
import time
from collections.abc import Sequence
from statistics import median
from typing import NamedTuple

import click

from tests.support.deployment import MASKBOARD, clean_environment
from tests.support.releases import LAST_RELEASE, source_of


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float  # with those of the child processes that it waited for


def beside_release(arguments: Sequence[object], runs: int) -> tuple[Cost, Cost]:
    """The median costs of today's command and of the release's, run in turn."""
    sides: list[dict[str, str]] = [{}, {"PYTHONPATH": str(source_of(LAST_RELEASE))}]
    _, *rounds = ([_cost(arguments, side) for side in sides] for _ in range(1 + runs))  # The first compiles.
    today, released = (Cost(*map(median, zip(*costs, strict=True))) for costs in zip(*rounds, strict=True))
    return today, released


def _cost(arguments: Sequence[object], variables: dict[str, str]) -> Cost:
    command, start, before = [*MASKBOARD, *map(str, arguments)], time.perf_counter(), sum(os.times()[2:4])
    # An installed package has its bytecode, so neither side should compile its source in every run.
    environment = clean_environment() | variables | {"PYTHONDONTWRITEBYTECODE": ""}
    subprocess.run(command, env=environment, stdout=subprocess.DEVNULL, check=True)
    return Cost(time.perf_counter() - start, sum(os.times()[2:4]) - before)


@click.command(help=__doc__)
@click.argument("arguments", nargs=-1, required=True)
@click.option("--runs", default=5, show_default=True, type=click.IntRange(1), help="Runs behind each median.")
def main(arguments: tuple[str, ...], runs: int) -> None:
    for clock, today, released in zip(("Wall", "CPU"), *beside_release(arguments, runs), strict=True):
        click.echo(
            f"{clock}: {today:.2f} s, {LAST_RELEASE} {released:.2f} s, {released / today:.2f}× as fast"
        )


if __name__ == "__main__":
    main()
