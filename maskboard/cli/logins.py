"""The `maskboard user` commands for an account that has lost a way to log in."""

import click

from maskboard.app.accounts.second_factors.service import remove_lost
from maskboard.app.accounts.service import get_user
from maskboard.app.accounts.sign_on.service import unlink_all
from maskboard.cli.backend import open_db


@click.command()
@click.argument("name")
def remove_second_factor(name: str) -> None:
    """Remove the lost second factor of NAME, and end their sessions."""
    with open_db() as db:
        remove_lost(db, None, user := get_user(db, name))
        click.echo(f"{user.name} has no second factor now, and is logged out.")


@click.command()
@click.argument("name")
def unlink(name: str) -> None:
    """Unlink NAME from single sign-on, and end their sessions."""
    with open_db() as db:
        unlink_all(db, user := get_user(db, name))
        click.echo(f"{user.name} is unlinked from single sign-on, and logged out.")
        if not user.has_password:
            click.echo("They have no password. `maskboard user reset-link` lets them set one.")
