"""What a test needs from the machine. Something missing skips the test and says so, but fails it in CI."""

import os
import shutil
import subprocess
from pathlib import Path
from typing import NoReturn

import pytest

PROJECT = Path(__file__).resolve().parents[2]
FORMAT_1, FORMAT_2 = (PROJECT / f"tests/app/operations/format-{number}.zip" for number in (1, 2))
DATABASES = os.environ.get("MASKBOARD_TEST_DATABASES", "sqlite,postgres").split(",")


def missing(what: str) -> NoReturn:
    if os.environ.get("CI"):
        pytest.fail(f"{what} is missing, and in CI nothing may skip")
    pytest.skip(f"needs {what}")


def real_data() -> Path:
    folder = Path(os.environ.get("MASKBOARD_TEST_DATA") or PROJECT.parent / "shared" / "data")
    if not folder.is_dir():
        missing("the real DAVIS data (set MASKBOARD_TEST_DATA)")
    return folder


def program(name: str) -> str:
    # Debian keeps servers off a user's PATH, and .ci/run installs other tools under .tools/.
    postgres = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
    extra = [*postgres, "/usr/sbin", *PROJECT.glob(".tools/*/bin")]
    found = shutil.which(name, path=os.pathsep.join([os.environ["PATH"], *map(str, extra)]))
    return found or missing(f"the program `{name}`")


def python(version: str) -> str:
    """From .ci/tools, or the PATH. pyenv puts a name on the PATH even for a version that it will not run."""
    name = f"python{version}"
    for found in (shutil.which(name, path=PROJECT / ".tools" / name / "bin"), shutil.which(name)):
        if found and subprocess.run([found, "--version"], capture_output=True).returncode == 0:
            return found
    missing(f"Python {version} (run `.ci/tools {name}`)")
