"""The flags that set a protocol's options."""

from collections.abc import Callable, Mapping
from functools import wraps
from typing import Any

import click

from maskboard.scoring.contract.base import Benchmark
from maskboard.scoring.contract.options import COMMON_OPTIONS, merged_options


def option_flags(command: Callable[..., None]) -> Callable[..., None]:
    """Add `--option`, and a flag for each common option. The command gets them all as `options`."""

    @wraps(command)
    def with_options(*, pairs: tuple[str, ...], **arguments: Any) -> None:
        common = {option.name: arguments.pop(option.name) for option in COMMON_OPTIONS}
        try:
            options = merged_options(None, **common)
            for pair in pairs:
                name, equals, value = (part.strip() for part in pair.partition("="))
                if not (name and equals):
                    raise ValueError(f"Write {pair!r} as KEY=VALUE.")
                options = merged_options(options, **{name.replace("-", "_"): value})
        except ValueError as error:
            raise click.BadParameter(str(error), param_hint="--option") from None
        command(options=options, **arguments)

    flagged: Callable[..., None] = with_options
    for option in reversed(COMMON_OPTIONS):
        flag, text = f"--{option.name.replace('_', '-')}", f"{option.help}  [default: {option.default}]"
        flagged = click.option(flag, type=click.Choice(list(option.values)), help=text)(flagged)
    text = "One of the protocol's options, which `maskboard protocols` lists. Repeat it for more."
    return click.option("--option", "pairs", multiple=True, metavar="KEY=VALUE", help=text)(flagged)


def with_flags(protocol: Benchmark, options: Mapping[str, object]) -> Benchmark:
    """The protocol with the options that `option_flags` gave. A wrong one is a usage error."""
    try:
        return protocol.with_options(**options)
    except ValueError as error:
        raise click.UsageError(str(error)) from None
