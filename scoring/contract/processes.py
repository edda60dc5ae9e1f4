"""Shares batches with other processes, where there is enough work to pay for starting them.

Threads spend much of their time waiting for Python's interpreter lock, and processes do not. loky starts
each as a new interpreter. Nothing is forked, and the caller's script is not run again, so this is safe
without a main guard, in a notebook, and beside a GPU.
"""

import logging
import os
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from queue import SimpleQueue
from typing import Any, TypeVar

from maskboard.scoring.contract.batches import Batch, Progress, default_threads, in_threads, warm_allocator

Outcome = TypeVar("Outcome")
Work = Callable[[Batch], Outcome]

MIN_PIXELS = 600_000_000  # That is about a second of work, and a process takes a fifth of one to start.

log = logging.getLogger(__name__)
_job: dict[str, Any] = {}  # In another process, this holds the work and the batches.


@contextmanager
def in_processes(
    work: Work[Outcome],
    batches: Sequence[Batch],
    cores: int | None = None,
    progress: Progress | None = None,
    *,
    effort: int = 1,
) -> Iterator[Iterator[tuple[Batch, Outcome]]]:
    """Yield each batch with its outcome, in order. Only what `work` returns comes back from a process.

    `effort` is how many times longer `work` takes over a frame than the usual measures do.
    """
    cores = default_threads() if cores is None else cores
    pixels = sum(len(batch.frames) * batch.sequence.width * batch.sequence.height for batch in batches)
    others = min(cores - 1, effort * pixels // MIN_PIXELS)
    idle = SimpleQueue[Work[Outcome]]()

    def on_an_idle_core(batch: Batch) -> Outcome:
        worker = idle.get()
        try:
            return worker(batch)
        except Exception as error:
            if worker is work:
                raise
            # If the batch itself is at fault, doing it here raises the real error.
            log.info("A scoring process stopped (%r). Its work goes on in this one.", error)
            worker = work
            return work(batch)
        finally:
            idle.put(worker)

    with ExitStack() as stack:
        for _ in range(cores - others):
            idle.put(work)
        for _ in range(others):
            try:
                idle.put(stack.enter_context(_in_another_process(work, batches)))
            except Exception as error:  # A daemon may have no children, and some systems lack semaphores.
                log.info("A scoring process did not start (%r). Its work is done in this one.", error)
                idle.put(work)
        yield stack.enter_context(in_threads(on_an_idle_core, batches, cores, progress))


@contextmanager
def _in_another_process(work: Work[Outcome], batches: Sequence[Batch]) -> Iterator[Work[Outcome]]:
    """Start a process, send it the job once, and yield a function that has it do one batch."""
    from multiprocessing import Pipe  # Small jobs start sooner without these.

    from loky import ProcessPoolExecutor

    places = {id(batch): place for place, batch in enumerate(batches)}
    lifeline, held_end = Pipe(duplex=False)
    process = ProcessPoolExecutor(
        1, initializer=_end_with_parent, initargs=(lifeline,), env={"OPENBLAS_NUM_THREADS": "1"}
    )
    with lifeline, held_end, process:
        received = process.submit(_receive, work, batches)
        yield lambda batch: received.result() or process.submit(_do, places[id(batch)]).result()


def _end_with_parent(lifeline: Any) -> None:
    """Leave Ctrl+C to the parent, and exit when its end of the pipe closes. loky would wait for ever."""

    def watch() -> None:
        with suppress(EOFError, OSError):
            lifeline.recv()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()


def _receive(work: Work[object], batches: Sequence[Batch]) -> None:
    _job.update(work=work, batches=batches)
    warm_allocator()


def _do(place: int) -> Any:
    return _job["work"](_job["batches"][place])
