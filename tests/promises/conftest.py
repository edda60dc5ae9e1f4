import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.deployment import clean_environment
from tests.support.releases import RELEASES, source_of


@pytest.fixture(params=RELEASES)
def release(request):
    return request.param


@pytest.fixture
def shell(tmp_path):
    """Run a script in `tmp_path`, where `maskboard` and `python` are today's or those of `release`."""

    def run(script, release=None, stdin="", **variables):
        environment = clean_environment() | variables | {"XDG_CONFIG_HOME": str(tmp_path / "config")}
        environment["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{environment['PATH']}"
        if release:
            environment["PYTHONPATH"] = str(source_of(release))
        done = subprocess.run(
            ["sh", "-ec", f'maskboard() {{ python -P -m maskboard "$@"; }}\n{script}'],
            cwd=tmp_path,
            env=environment,
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            timeout=300,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return run
