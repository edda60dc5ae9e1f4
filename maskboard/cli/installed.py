"""Which of the two distributions is installed: maskboard, or maskboard-lite, which has no server."""

import hashlib
from base64 import urlsafe_b64encode
from importlib.metadata import Distribution, PackagePath, distributions
from importlib.util import find_spec

import click

from maskboard.cli.errors import Refused

_REMEDY = "run `pip uninstall maskboard-lite`, then `pip install .` in a clone, with Python 3.11 or newer."


def release() -> str:
    found = _find("maskboard") or _find("maskboard-lite")
    return found.version if found else "unknown"


def stand_in_for(server_command: str) -> click.Command | None:
    """Where the server cannot run, a command that takes any arguments and says what to install."""
    full, lite = _find("maskboard"), _find("maskboard-lite")
    if not find_spec("maskboard.app") or (lite and not full):
        fault = f"`maskboard {server_command}` needs the server, which maskboard-lite lacks"
    elif lite and full and _overwrote(lite, full):
        fault = "Another version of maskboard-lite has overwritten files that the server needs"
    else:
        return None

    def refuse() -> None:
        raise Refused(f"{fault}: {_REMEDY}")

    settings = {"ignore_unknown_options": True, "allow_extra_args": True}
    return click.Command(server_command, settings, refuse, add_help_option=False, hidden=True)


def _find(name: str) -> Distribution | None:
    return next(iter(distributions(name=name)), None)


def _overwrote(lite: Distribution, full: Distribution) -> bool:
    """Whether maskboard-lite, installed last, changed any of the files that both distributions own."""
    shared = {file for file in lite.files or () if file.parts[0] == "maskboard"}
    return any(_has_changed(file) for file in full.files or () if file in shared)


def _has_changed(file: PackagePath) -> bool:
    if not file.hash:  # Bytecode is recorded without one.
        return False
    digest = hashlib.new(file.hash.mode, file.read_binary()).digest()
    return urlsafe_b64encode(digest).decode().rstrip("=") != file.hash.value
