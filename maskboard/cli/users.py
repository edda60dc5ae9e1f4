"""All account work, for whoever runs the server. These commands work beside a running one."""

import json
import secrets
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import click

from maskboard.app.accounts import administration, profiles, resets, verification
from maskboard.app.accounts.models import User
from maskboard.app.accounts.schemas import AccountChanges, AccountOut, LogIn, Rights
from maskboard.app.accounts.second_factors.service import remove_lost
from maskboard.app.accounts.service import create_user, get_user
from maskboard.app.accounts.sign_on.service import unlink_all
from maskboard.app.kit.backend import Db
from maskboard.app.privacy import erasure, preview
from maskboard.app.privacy.export import personal_data
from maskboard.cli.backend import open_db
from maskboard.cli.errors import Refused
from maskboard.cli.output import plain, print_table


@click.group()
def user() -> None:
    """Manage accounts."""


@user.command("create")
@click.argument("name")
@click.option(
    "--admin", is_flag=True, help="May create challenges, organize all of them and manage accounts."
)
@click.option("--password-stdin", is_flag=True, help="Read the password from standard input.")
def create_account(name: str, admin: bool, password_stdin: bool) -> None:
    """Create an account. With no terminal to ask at, a password is generated and printed."""
    generated = None
    if password_stdin:
        password = sys.stdin.readline().rstrip("\r\n")
    elif sys.stdin.isatty():
        password = click.prompt("Password", hide_input=True, confirmation_prompt=True)
    else:
        password = generated = secrets.token_urlsafe(15)
    with open_db() as db:
        created = create_user(db, LogIn(name=name, password=password), admin=admin)
    click.echo(f"Created {created.name}" + (f" with the password {generated}" if generated else ""))


@user.command("list")
@click.argument("search", default="")
@click.option("--json", "as_json", is_flag=True, help="Print every field, as the API gives it.")
def list_accounts(search: str, as_json: bool) -> None:
    """List every account, or those with SEARCH in a name, an address or an affiliation."""
    with open_db() as db:
        found = db.scalars(administration.users(search)).all()
        if as_json:
            click.echo(json.dumps([AccountOut.model_validate(one).model_dump(mode="json") for one in found]))
        else:
            header = ["Name", "Full name", "Affiliation", "Address", "Status", "Signed up"]
            print_table(header, map(_row, found), text_columns=len(header))


@user.command()
@click.argument("name")
def disable(name: str) -> None:
    """Keep NAME from logging in, and revoke their sessions, tokens and links."""
    _set_rights(name, Rights(is_disabled=True), "is disabled")


@user.command()
@click.argument("name")
def enable(name: str) -> None:
    """Let NAME log in again. Their old sessions and tokens stay revoked."""
    _set_rights(name, Rights(is_disabled=False), "is enabled")


@user.command()
@click.argument("name")
@click.option("--revoke", is_flag=True, help="Take the right away.")
def admin(name: str, revoke: bool) -> None:
    """Make NAME an admin."""
    _set_rights(name, Rights(is_admin=not revoke), "is not an admin" if revoke else "is an admin")


@user.command("set")
@click.argument("name")
@click.option("--full-name")
@click.option("--affiliation")
@click.option("--email", help="An empty one removes it. A new one is not verified.")
@click.option("--verified/--not-verified", default=None, help="Vouch for the address, without a mail.")
@click.option("--may-create-challenges/--may-not-create-challenges", default=None)
def set_details(
    name: str, verified: bool | None, may_create_challenges: bool | None, **texts: str | None
) -> None:
    """Change NAME's details. What is left out stays as it is."""
    with _account(name) as (db, account):
        wanted = AccountChanges(**{key: text for key, text in texts.items() if text is not None})
        if "email" in wanted.model_fields_set:
            profiles.set_address(db, None, account, wanted.email or None)
        if verified is not None:
            verification.set_verified(db, None, account, verified)
        profiles.set_profile(db, None, account, wanted)
        administration.set_rights(db, None, account, Rights(may_create_challenges=may_create_challenges))
        click.echo(plain(", ".join(filter(None, _row(account)[:-1]))))


@user.command("reset-link")
@click.argument("name")
def reset_link(name: str) -> None:
    """Print a link with which NAME sets a new password. It works once, for 24 hours."""
    with _account(name) as (db, account):
        click.echo((db.settings.public_url or "") + resets.issue_link(db, None, account))
        if not db.settings.public_url:
            click.echo("Put the server's address before this path, or set MASKBOARD_PUBLIC_URL.", err=True)


@user.command("remove-second-factor")
@click.argument("name")
def remove_second_factor(name: str) -> None:
    """Remove the lost second factor of NAME, and end their sessions."""
    with _account(name) as (db, account):
        remove_lost(db, None, account)
        click.echo(f"{plain(account.name)} has no second factor now, and is logged out.")


@user.command()
@click.argument("name")
def unlink(name: str) -> None:
    """Unlink NAME from single sign-on, and end their sessions."""
    with _account(name) as (db, account):
        unlink_all(db, account)
        click.echo(f"{plain(account.name)} is unlinked from single sign-on, and logged out.")
        if not account.has_password:
            click.echo("They have no password. `maskboard user reset-link` lets them set one.")


@user.command("log-out")
@click.argument("name")
def log_out(name: str) -> None:
    """Revoke all of NAME's sessions, tokens and links. They can log in again."""
    with _account(name) as (db, account):
        administration.log_out(db, None, account)
        click.echo(f"{plain(account.name)} is logged out everywhere")


@user.command()
@click.argument("name")
def export(name: str) -> None:
    """Print all that the server holds about NAME, as JSON."""
    with _account(name) as (db, account):
        click.echo(personal_data(db, account).model_dump_json(indent=2).encode())  # UTF-8 in any locale


@user.command()
@click.argument("name")
@click.option("--yes", is_flag=True, help="Do not ask.")
@click.option("--everywhere", is_flag=True, help="Also remove them from what others wrote.")
@click.option("--keep-methods", is_flag=True, help="Leave the method names on their submissions.")
def delete(name: str, yes: bool, everywhere: bool, keep_methods: bool) -> None:
    """Erase NAME for good. Their teams' entries stay ranked, and used attempts stay used."""
    with _account(name) as (db, account):
        erasure.require_handed_over(db, account)
        plan, shown_name = preview.for_admin(db, account, keep_methods), plain(account.name)
        db.commit()  # No transaction should wait for an answer.
        _print_list("These teams get a neutral name:", plan.renamed_teams)
        _print_list("Their reports are deleted, in:", plan.deleted_reports)
        _print_list("These change too:", plan.other_changes)
        fate = "are edited too" if everywhere else "stay, unless you add --everywhere"
        _print_list(f"Others wrote these, which may name them. They {fate}:", plan.mentioned_elsewhere)
        if not (yes or _agrees(f"Delete {shown_name}? This cannot be undone")):
            raise Refused("Nothing was deleted. In a script, add --yes.")
        erasure.erase(db, None, account, everywhere=everywhere, keep_methods=keep_methods)
    click.echo(f"Deleted {shown_name}")


@contextmanager
def _account(name: str) -> Iterator[tuple[Db, User]]:
    with open_db() as db:
        yield db, get_user(db, name)


def _agrees(question: str) -> bool:
    try:
        return click.confirm(question)
    except click.Abort:  # There is nobody to answer.
        return False


def _set_rights(name: str, rights: Rights, outcome: str) -> None:
    with _account(name) as (db, account):
        administration.set_rights(db, None, account, rights)
        click.echo(f"{plain(account.name)} {outcome}")


def _row(account: User) -> list[str]:
    flags = {
        "disabled": account.is_disabled,
        "admin": account.is_admin,
        "creates challenges": account.may_create_challenges,
        "verified": account.email_verified,
    }
    status = ", ".join(word for word, holds in flags.items() if holds)
    since = f"{account.created_at:%Y-%m-%d}"
    return [account.name, account.full_name, account.affiliation, account.email or "", status, since]


def _print_list(title: str, lines: list[str]) -> None:
    if lines:
        click.echo("\n  ".join([title, *map(plain, lines)]))
