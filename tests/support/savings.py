"""A pytest plugin that removes costs which every test would pay, and which no test is about.

Caches and password costs change only in pytest's own process, and not in a server or a worker that it starts.
"""

import gc
import os
import re
import sys
import zlib
from pathlib import Path
from typing import Any

import pytest

MEMORY_DISK = Path("/dev/shm")
ROOM_NEEDED = 8 * 2**30
# In these tests, the database's own behaviour is the subject.
ALWAYS_ON_BOTH = re.compile("faults/|migrat|backup|release|race|quota|queue|ranking|erasure|openapi")

# This runs before the application is imported. Without saved bytecode, every process that a test starts
# compiles every library again, which takes longer than most tests.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
sys.dont_write_bytecode = False
gc.set_threshold(50_000)  # The default of 700 objects makes the collector run all the time.


def memory_disk() -> Path | None:
    """A folder where fsync is free. A container's is often too small, or may not hold programs."""
    if sys.platform != "linux" or not os.access(MEMORY_DISK, os.W_OK):
        return None
    disk = os.statvfs(MEMORY_DISK)
    usable = disk.f_bavail * disk.f_frsize >= ROOM_NEEDED and not disk.f_flag & os.ST_NOEXEC
    return MEMORY_DISK if usable else None


def pytest_configure() -> None:
    if folder := memory_disk():
        os.environ.setdefault("PYTEST_DEBUG_TEMPROOT", str(folder))


def pytest_collection_finish() -> None:
    gc.freeze()  # What is imported by now stays to the end, so the collector need not visit it again.


def pytest_sessionfinish() -> None:
    gc.freeze()  # pytest ends with several full collections.


@pytest.fixture(scope="session", autouse=True)
def _hash_passwords_cheaply() -> None:
    """It is still Argon2, with less memory and one pass."""
    from argon2 import PasswordHasher

    from maskboard.app.accounts import passwords

    cheap = PasswordHasher(time_cost=1, memory_cost=1024, parallelism=1)
    pytest.MonkeyPatch().setattr(passwords, "_hasher", cheap)


@pytest.fixture(scope="session", autouse=True)
def _share_compiled_sql() -> None:
    """Each test has a new engine, which would compile every statement again."""
    from sqlalchemy import Connection, Dialect, Engine, event

    dialects: dict[str, Dialect] = {}
    statements: dict[Any, Any] = {}

    @event.listens_for(Engine, "engine_connect")
    def use_shared_cache(connection: Connection) -> None:
        # The dialect object is part of each cache key, so engines of one kind must use the same one.
        connection.dialect = dialects.setdefault(connection.dialect.name, connection.dialect)
        connection.execution_options(compiled_cache=statements)


@pytest.fixture(scope="module", autouse=True)
def _fork_deployed_processes(request: pytest.FixtureRequest) -> None:
    """A fork could hide a missing import, so a module marked `unforked` starts each process anew."""
    from tests.support.deployment import Deployment

    Deployment.forks = not request.node.get_closest_marker("unforked")


def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> None:
    """With MASKBOARD_TEST_TAKE_TURNS, a test that runs on both databases runs on one, chosen by its name."""
    if not os.environ.get("MASKBOARD_TEST_TAKE_TURNS"):
        return
    names, left_out = {item.nodeid for item in items}, set()
    for name in names:
        test, _, case = name.partition("[")
        twin = f"{test}[{case.replace('sqlite', 'postgres')}"
        if "sqlite" in case and twin in names and not ALWAYS_ON_BOTH.search(test):
            left_out.add((name, twin)[zlib.crc32(name.encode()) % 2])
    config.hook.pytest_deselected(items=[item for item in items if item.nodeid in left_out])
    items[:] = [item for item in items if item.nodeid not in left_out]
