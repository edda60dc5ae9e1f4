"""Which server the client commands talk to, and as whom."""

import json
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import click
import httpx2

from maskboard.cli.errors import Refused
from maskboard.client import Client, ServerError, server_in

Command = TypeVar("Command", bound=Callable[..., Any])
phase_argument = click.argument("phase", metavar="CHALLENGE/TRACK/PHASE")


def server_options(command: Command) -> Command:
    url = click.option("--url", envvar="MASKBOARD_URL", show_envvar=True, help="The server's address.")
    token = click.option("--token", envvar="MASKBOARD_TOKEN", show_envvar=True, help="An API token.")
    return url(token(command))


def login_file() -> Path:
    return Path(click.get_app_dir("maskboard"), "login.json")


def remember(url: str, token: str) -> None:
    login_file().parent.mkdir(parents=True, exist_ok=True)
    login_file().unlink(missing_ok=True)  # an old file would keep its old permissions
    with os.fdopen(os.open(login_file(), os.O_WRONLY | os.O_CREAT, 0o600), "w", encoding="utf-8") as file:
        json.dump({"url": url, "token": token}, file)


@contextmanager
def connect(url: str | None, token: str | None) -> Iterator[Client]:
    if pasted := _pasted_server():
        if url and url.rstrip("/") != pasted:  # The token is that server's, and must not go to another.
            raise Refused(f"That URL is on {pasted}, but --url or MASKBOARD_URL names {url}.")
        if not url and token and pasted != _saved_login().get("url"):
            raise Refused(f"To send your token to {pasted}, name it with --url or MASKBOARD_URL.")
        url = pasted
    if not (url and token):
        saved = _saved_login()
        url = url or saved.get("url")
        if url and url.rstrip("/") == saved.get("url"):  # a token goes only to its own server
            token = token or saved.get("token")
    if not url:
        raise Refused("Which server? Run `maskboard login URL`, or set MASKBOARD_URL and MASKBOARD_TOKEN.")
    try:
        with Client(url, token) as client:
            yield client
    except ServerError as error:
        hint = " Run `maskboard login`, or set MASKBOARD_TOKEN." if error.status == 401 else ""
        raise Refused(f"{error.detail}{hint} [{error.code}]") from None
    except (ValueError, OSError, httpx2.InvalidURL) as error:
        raise Refused(str(error)) from None


def _pasted_server() -> str | None:
    """The server in the running command's phase or submission, if that was given as a URL."""
    context = click.get_current_context(silent=True)
    given = context.params if context else {}
    name = given.get("phase") or given.get("submission_id") or ""
    return server_in(name if isinstance(name, str) else name[0])


def _saved_login() -> dict[str, str]:
    try:
        return dict(json.loads(login_file().read_bytes()))
    except FileNotFoundError:
        return {}
    except (ValueError, TypeError):
        raise Refused(f"{login_file()} is damaged. Run `maskboard login` again.") from None
