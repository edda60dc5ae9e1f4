"""Shares batches with other processes, where there is enough work to pay for starting them.

Threads spend much of their time waiting for Python's interpreter lock, and processes do not. Each is a new
interpreter that imports only what the work needs. Nothing is forked, and the caller's script is not run
again, so this is safe without a main guard, in a notebook, and beside a GPU.
"""

import logging
import os
import pickle
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from importlib import import_module
from queue import SimpleQueue
from typing import Generic, TypeVar

import cloudpickle

from maskboard.scoring.benchmark.batches import Batch, Progress, default_threads, in_threads, warm_allocator

Outcome = TypeVar("Outcome")

MIN_PIXELS = 600_000_000  # That is about a second of work, and a process takes a fifth of one to start.

_START = f"import sys; sys.path[:] = sys.argv[2:]; from {__name__} import serve; serve(sys.argv[1])"
_started_early = ContextVar[subprocess.Popen[bytes] | None]("started_early", default=None)
log = logging.getLogger(__name__)


@contextmanager
def head_start(module: str) -> Iterator[None]:
    """Starts a process that imports `module` at once, for the first `in_processes` within the block."""
    with ExitStack() as stack:
        with suppress(OSError):  # It is tried again when it is needed.
            stack.callback(_stop, process := _start(module))
            stack.callback(_started_early.reset, _started_early.set(process))
        yield


@contextmanager
def in_processes(
    work: Callable[[Batch], Outcome],
    batches: Sequence[Batch],
    cores: int | None = None,
    progress: Progress | None = None,
) -> Iterator[Iterator[tuple[Batch, Outcome]]]:
    """As `in_threads`. `work` is copied to each process, so only what it returns comes back."""
    cores = default_threads() if cores is None else cores
    pixels = sum(len(batch.frames) * batch.sequence.width * batch.sequence.height for batch in batches)
    others = min(cores - 1, pixels // MIN_PIXELS)
    idle = SimpleQueue[Callable[[Batch], Outcome]]()

    def on_an_idle_core(batch: Batch) -> Outcome:
        worker = idle.get()
        try:
            return worker(batch)
        finally:
            idle.put(worker)

    with ExitStack() as stack:
        job = cloudpickle.dumps((work, batches)) if others else b""
        for _ in range(cores - others):
            idle.put(work)
        for _ in range(others):
            idle.put(helper := _OtherProcess(work, batches, job, _started_early.get()))
            _started_early.set(None)
            stack.callback(helper.close)
        yield stack.enter_context(in_threads(on_an_idle_core, batches, cores, progress))


class _OtherProcess(Generic[Outcome]):
    """If it cannot start, dies or meets an error, the caller does its batches, and so sees the real error."""

    def __init__(
        self,
        work: Callable[[Batch], Outcome],
        batches: Sequence[Batch],
        job: bytes,
        process: subprocess.Popen[bytes] | None,
    ) -> None:
        self._work, self._job, self._failed = work, job, False
        self._places = {id(batch): place for place, batch in enumerate(batches)}
        self._process = process

    def __call__(self, batch: Batch) -> Outcome:
        if not self._failed:
            try:
                return self._ask(batch)
            except (OSError, EOFError, pickle.UnpicklingError) as error:
                log.info("A scoring process stopped (%r). Its work goes on in this one.", error)
                self._failed = True
        return self._work(batch)

    def _ask(self, batch: Batch) -> Outcome:
        request, self._job = self._job + pickle.dumps(self._places[id(batch)]), b""
        self._process = self._process or _start(__name__)
        assert self._process.stdin and self._process.stdout
        self._process.stdin.write(request)
        self._process.stdin.flush()
        outcome: Outcome = pickle.load(self._process.stdout)
        return outcome

    def close(self) -> None:
        if self._process:
            _stop(self._process)


def _start(module: str) -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        [sys.executable, "-c", _START, module, *map(str, sys.path)],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
    )


def _stop(process: subprocess.Popen[bytes]) -> None:
    # Leaving the block closes the pipes, and one may still hold a request that was never read.
    with suppress(OSError), process:
        process.kill()


def serve(module: str) -> None:
    """It ends when its input does, so it never outlives the process that started it."""
    import_module(module)
    requests, answers = sys.stdin.buffer, sys.stdout.buffer
    work, batches = pickle.load(requests)
    warm_allocator()
    while True:
        answers.write(pickle.dumps(work(batches[pickle.load(requests)])))
        answers.flush()
