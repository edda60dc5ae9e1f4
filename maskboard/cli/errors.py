"""The error by which a command refuses."""

import click

from maskboard.cli.output import plain


class Refused(click.ClickException):
    """A message that ends the command with status 2. Status 1 is kept for an invalid submission."""

    exit_code = 2

    def format_message(self) -> str:
        return "\n".join(map(plain, self.message.splitlines()))
