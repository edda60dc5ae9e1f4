"""A pytest plugin that removes costs which every test would pay, and which no test is about.

Password costs change only in pytest's own process, and not in a server or a worker that it starts.
"""

import gc
import os
import sys
from pathlib import Path

import pytest

MEMORY_DISK = Path("/dev/shm")
ROOM_NEEDED = 8 * 2**30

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
    """Hash with Argon2 as ever, but with less memory and one pass."""
    from argon2 import PasswordHasher

    from maskboard.app.accounts import passwords

    cheap = PasswordHasher(time_cost=1, memory_cost=1024, parallelism=1)
    pytest.MonkeyPatch().setattr(passwords, "_hasher", cheap)


@pytest.fixture(scope="module", autouse=True)
def _fork_deployed_processes(request: pytest.FixtureRequest) -> None:
    """A fork could hide a missing import, so a module marked `unforked` starts each process anew."""
    from tests.support.deployment import Deployment

    Deployment.forks = not request.node.get_closest_marker("unforked")
