"""Run `maskboard` in a process of its own, forked from one that has done the imports already.

The imports take seconds, which is longer than most tests. The new process still has its own environment,
folder, streams, signals and exit status.
"""

import multiprocessing
import os
import subprocess
import sys
import tempfile
import threading
from collections.abc import Sequence
from multiprocessing import connection
from multiprocessing.process import BaseProcess
from pathlib import Path

import psutil

_CONTEXT = multiprocessing.get_context("forkserver")
_CONTEXT.set_forkserver_preload(["tests.support.preloaded"])
# An exit status can be read only once, and starting a process reads those of all the others.
_reading_status = threading.Lock()


class ForkedProcess(psutil.Process):
    """Stands in for `psutil.Popen`."""

    def __init__(self, child: BaseProcess, environment: dict[str, str]) -> None:
        super().__init__(child.pid)
        self._child, self._environment = child, environment

    def environ(self) -> dict[str, str]:
        return self._environment  # The kernel knows only the one from before the fork.

    @property
    def returncode(self) -> int | None:
        return _exit_status(self._child, 0)

    def poll(self) -> int | None:
        return self.returncode

    def wait(self, timeout: float | None = None) -> int:
        if (status := _exit_status(self._child, timeout)) is None:
            raise psutil.TimeoutExpired(timeout or 0, self.pid)
        return status


def start(args: Sequence[str], folder: Path, environment: dict[str, str], log: Path) -> ForkedProcess:
    log.touch()  # A test may read it before the process has opened it.
    return ForkedProcess(_fork(args, folder, environment, [Path(os.devnull), log, log]), environment)


def run(
    args: Sequence[str], folder: Path, environment: dict[str, str], stdin: str, timeout: float
) -> subprocess.CompletedProcess[str]:
    with tempfile.TemporaryDirectory() as scratch:
        given, printed, errors = (Path(scratch, name) for name in ("stdin", "stdout", "stderr"))
        given.write_text(stdin)
        child = _fork(args, folder, environment, [given, printed, errors])
        try:
            if (status := _exit_status(child, timeout)) is None:
                raise subprocess.TimeoutExpired(args, timeout)
            return subprocess.CompletedProcess(args, status, printed.read_text(), errors.read_text())
        finally:
            child.kill()


def _fork(args: Sequence[str], folder: Path, environment: dict[str, str], streams: list[Path]) -> BaseProcess:
    child = _CONTEXT.Process(target=_become_maskboard, args=(args, folder, environment, streams))
    with _reading_status:
        child.start()
    return child


def _exit_status(child: BaseProcess, timeout: float | None) -> int | None:
    connection.wait([child.sentinel], timeout)
    with _reading_status:
        return child.exitcode


def _become_maskboard(
    args: Sequence[str], folder: Path, environment: dict[str, str], streams: list[Path]
) -> None:
    from maskboard.cli import main

    for number, (path, mode) in enumerate(zip(streams, ("rb", "ab", "ab"), strict=True)):
        with path.open(mode) as file:
            os.dup2(file.fileno(), number)
    sys.stdin = os.fdopen(0, closefd=False)
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    main(args, prog_name="maskboard")
