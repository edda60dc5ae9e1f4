"""Maskboard as real processes on loopback, for tests and benchmarks."""

import os
import signal
import subprocess
import sys
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Self, cast

import httpx2
import psutil

from tests.support import forking
from tests.support.services import HOST, free_port, wait_until

MASKBOARD = (sys.executable, "-P", "-m", "maskboard")


def clean_environment() -> dict[str, str]:
    """Without any setting that could point a process at a server that the test did not start."""
    foreign = ("MASKBOARD_", "AWS_")
    return {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(foreign) and not name.lower().endswith("_proxy")
    }


def environment_of(settings: dict[str, object]) -> dict[str, str]:
    """`lease_seconds` becomes MASKBOARD_LEASE_SECONDS; a name in capitals stays as it is."""
    named = {
        name if name.isupper() else f"MASKBOARD_{name.upper()}": value for name, value in settings.items()
    }
    return {name: str(value) for name, value in named.items() if value is not None}


def family_of(process: psutil.Process) -> list[psutil.Process]:
    """The process's descendants and then the process, or nothing if it has ended."""
    try:
        return [*process.children(recursive=True), process]
    except psutil.NoSuchProcess:
        return []


def signal_all(processes: Iterable[psutil.Process], number: signal.Signals) -> None:
    """Signal those that still run. Any may end first, perhaps because of the signal to another."""
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.send_signal(number)


class Deployment:
    """With no URLs among the settings, it is the embedded set-up. Leaving it ends all that it started."""

    # Tests turn this on, to skip the imports. A benchmark measures a process as users start it.
    forks = False

    def __init__(self, folder: Path, **settings: object) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.folder = folder
        self.maskboard: Sequence[str] = MASKBOARD  # a test may name an installed command instead
        self.settings: dict[str, object] = {"data_dir": folder / "data", **settings}
        self.log = folder / "processes.log"
        self.port = free_port()
        self.url = f"http://{HOST}:{self.port}"
        self._started: list[psutil.Popen] = []

    def environment(self, **settings: object) -> dict[str, str]:
        own = {"XDG_CONFIG_HOME": str(self.folder / "config")}
        return clean_environment() | own | environment_of(self.settings | settings)

    def command(self, *args: object, stdin: str = "", **settings: object) -> subprocess.CompletedProcess[str]:
        if self.forks and self.maskboard is MASKBOARD:
            return forking.run([*map(str, args)], self.folder, self.environment(**settings), stdin, 600)
        return subprocess.run(
            [*self.maskboard, *map(str, args)],
            cwd=self.folder,
            env=self.environment(**settings),
            input=stdin,
            capture_output=True,
            text=True,
            timeout=600,
        )

    def run(self, *args: object, stdin: str = "", **settings: object) -> str:
        """What a command prints. It must succeed."""
        done = self.command(*args, stdin=stdin, **settings)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def start(
        self, command: Sequence[str], popen: dict[str, Any] | None = None, **settings: object
    ) -> psutil.Popen:
        with self.log.open("ab") as log:
            options = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log} | (popen or {})
            process = psutil.Popen(command, cwd=self.folder, env=self.environment(**settings), **options)
        self._started.append(process)
        return process

    def _start_maskboard(self, args: list[str], settings: dict[str, object]) -> psutil.Popen:
        if not self.forks or self.maskboard is not MASKBOARD:
            return self.start([*self.maskboard, *args], None, **settings)
        process = cast(psutil.Popen, forking.start(args, self.folder, self.environment(**settings), self.log))
        self._started.append(process)
        return process

    def serve(self, *flags: str, port: int | None = None, **settings: object) -> psutil.Popen:
        """Returns once it answers."""
        port = port or self.port
        process = self._start_maskboard(["serve", "--port", str(port), *flags], settings)
        self.wait_for(process, port)
        return process

    def worker(self, **settings: object) -> psutil.Popen:
        return self._start_maskboard(["worker"], settings)

    def wait_for(self, process: psutil.Popen, port: int | None = None, timeout: float = 120) -> None:
        def answers() -> bool:
            assert process.poll() is None, self.log.read_text(errors="replace")[-4000:]
            with suppress(httpx2.TransportError):
                return api.get(api.base_url.join("/healthz")).is_success
            return False

        with self.api(port=port) as api:
            wait_until(answers, timeout, "the web process")

    def api(self, token: str | None = None, port: int | None = None) -> httpx2.Client:
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        base_url = f"http://{HOST}:{port or self.port}/api/v1"
        # There is no TLS here, and loading the certificates would cost more than most requests.
        return httpx2.Client(base_url=base_url, headers=headers, timeout=120, trust_env=False, verify=False)

    def tokens(self, *names: str, admin: bool = False) -> list[str]:
        """Make these users, who have no password, far faster than the commands would."""
        from maskboard.app.accounts import credentials
        from maskboard.app.accounts.models import CredentialKind, User
        from maskboard.app.kit.text import name_key

        with self.backend() as backend, backend.session() as db:
            users = [
                User(name=name, name_key=name_key(name), password_hash="!", is_admin=admin) for name in names
            ]
            return [credentials.issue(db, user, CredentialKind.TOKEN) for user in users]

    def backend(self) -> Any:
        """The same database, to look into, as a context manager. It has no access to a bucket."""
        from maskboard.app.kit.settings import Settings
        from maskboard.cli.backend import open_backend

        shared = ("data_dir", "database_url", "broker_url", "lease_seconds")
        given = {name: self.settings[name] for name in shared if name in self.settings}
        return open_backend(Settings.model_validate(given))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_error: object) -> None:
        running = [process for process in self._started if process.poll() is None]
        signal_all([member for process in running for member in family_of(process)], signal.SIGKILL)
        for process in self._started:
            process.wait()
