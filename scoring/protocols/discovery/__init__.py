"""Finds the protocols that an operator has installed: by entry point, and in MASKBOARD_PROTOCOL_PATH."""

import os
import sys
import traceback
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from types import ModuleType

from maskboard.scoring.contract.base import Benchmark
from maskboard.scoring.problems.protocols import UnusableProtocol
from maskboard.scoring.protocols.discovery.faults import fault_of

GROUP = "maskboard.protocols"


def with_installed(built_in: Mapping[str, Benchmark]) -> dict[str, Benchmark]:
    """The built-in protocols and the operator's, by name. Raises UnusableProtocol for the first fault."""
    found = dict(built_in)
    for kind in dict.fromkeys((*_by_entry_point(), *_by_path())):
        with _blaming(place_of(kind)):
            protocol = kind()
            require_usable(protocol)
        if (first := found.setdefault(protocol.name, protocol)) is not protocol:
            raise UnusableProtocol(
                f"{place_of(kind)} has the name {protocol.name!r}, "
                f"which {place_of(type(first))} has already. Give it another."
            )
    return found


def require_usable(protocol: Benchmark) -> None:
    require_own_name(protocol)
    if fault := fault_of(protocol):
        raise UnusableProtocol(f"{place_of(type(protocol))} {fault}")


def require_own_name(protocol: Benchmark) -> None:
    """Refuse a subclass that would pass for the protocol that it builds on."""
    if "name" not in vars(kind := type(protocol)):
        raise UnusableProtocol(f'{place_of(kind)} has no name of its own. Add `name = "my-benchmark"`.')


def place_of(kind: type) -> str:
    return f"{kind.__name__} in {getattr(sys.modules.get(kind.__module__), '__file__', kind.__module__)}"


def defined_in(module: ModuleType) -> list[type[Benchmark]]:
    return [
        value
        for value in vars(module).values()
        # The module is compared first, because Python 3.10 takes an alias such as list[int] for a type.
        if isinstance(value, type) and value.__module__ == module.__name__ and issubclass(value, Benchmark)
    ]


def _by_entry_point() -> Iterator[type[Benchmark]]:
    # Importing importlib.metadata would add a tenth to a command's start, and most machines have no plug-in.
    lists = (file for folder in sys.path for file in Path(folder).glob("*-info/entry_points.txt"))
    if not any(GROUP.encode() in file.read_bytes() for file in lists if os.access(file, os.R_OK)):
        return
    from importlib.metadata import entry_points

    for point in entry_points(group=GROUP):
        place = f"The entry point `{point.name} = {point.value}`"
        place += f" of the package {point.dist.name}" if point.dist else ""
        with _blaming(place):
            kind = point.load()
        if not (isinstance(kind, type) and issubclass(kind, Benchmark)):
            raise UnusableProtocol(f"{place} must name a subclass of Benchmark, as in `module:Class`.")
        yield kind


def _by_path() -> Iterator[type[Benchmark]]:
    if not os.environ.get("MASKBOARD_PROTOCOL_PATH"):
        return
    from maskboard.scoring.protocols.discovery import on_path

    # `glob` would take a forbidden folder for an empty one.
    if os.path.lexists(on_path.PATH) and not os.access(on_path.PATH, os.R_OK):
        raise UnusableProtocol(f"MASKBOARD_PROTOCOL_PATH is {on_path.PATH}, which this user may not read.")
    if not (on_path.PATH.is_dir() or (on_path.PATH.is_file() and on_path.PATH.suffix == ".py")):
        raise UnusableProtocol(f"MASKBOARD_PROTOCOL_PATH is {on_path.PATH}, which is no .py file or folder.")
    kinds = []
    for file in sorted(on_path.PATH.glob("[!._]*.py")) if on_path.PATH.is_dir() else [on_path.PATH]:
        if "." in file.stem:
            raise UnusableProtocol(f"Python cannot import {file}. Leave only the last dot in its name.")
        with _blaming(str(file)):
            kinds += defined_in(import_module(f"{on_path.__name__}.{file.stem}"))
    if on_path.PATH.is_file() and not kinds:
        raise UnusableProtocol(f"{on_path.PATH} defines no subclass of Benchmark.")
    # A class without a name is only a base if others build on it.
    yield from (kind for kind in kinds if "name" in vars(kind) or not kind.__subclasses__())


@contextmanager
def _blaming(place: str) -> Iterator[None]:
    """Turn an error in an author's code into a refusal that shows the author's own lines."""
    try:
        yield
    except UnusableProtocol:
        raise
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        theirs = [f for f in frames if f.filename != __file__ and "importlib" not in f.filename]
        lines = [*traceback.format_list(theirs), *traceback.format_exception_only(error)]
        raise UnusableProtocol(f"{place} cannot be loaded:\n{''.join(lines).rstrip()}") from error
