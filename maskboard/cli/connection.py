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
from maskboard.client import Client, ServerError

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


def _saved_login() -> dict[str, str]:
    try:
        return dict(json.loads(login_file().read_bytes()))
    except FileNotFoundError:
        return {}
    except (ValueError, TypeError):
        raise Refused(f"{login_file()} is damaged. Run `maskboard login` again.") from None
