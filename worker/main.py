"""The Celery worker, and the rounds that it makes whether or not a message arrives."""

import faulthandler
import os
import signal
import socket
import threading
from collections.abc import Callable
from contextlib import suppress

from kombu.transport.sqlalchemy import Transport as SqlTransport
from sqlalchemy.exc import SQLAlchemyError

from maskboard.app.accounts import mail
from maskboard.app.interactive.closing import close_abandoned
from maskboard.app.kit.backend import Backend, Db
from maskboard.app.kit.broker import EVALUATE_TASK, create_celery
from maskboard.app.kit.database import is_disk_full
from maskboard.app.kit.logs import log
from maskboard.app.organizing.announcements import sending
from maskboard.app.submissions.models import Purpose
from maskboard.app.submissions.queue import outcomes, workers
from maskboard.worker.deriving import Deriver
from maskboard.worker.evaluator import DATABASE_AWAY, Evaluator
from maskboard.worker.housekeeping import tidy

FROZEN_SECONDS = 300
_STOP_SIGNALS = (signal.SIGTERM, signal.SIGINT)


def run_worker(backend: Backend) -> None:
    """Work until SIGTERM or Ctrl-C. Celery gets a thread, so that no broker can hold up a stop."""
    name, lease = f"{socket.gethostname()}:{os.getpid()}", backend.settings.lease_seconds
    # Rescoring and stability have an evaluator of their own, at low priority, so that no team waits for them.
    scoring = Evaluator(backend, name, [Purpose.SCORE])
    background = Evaluator(backend, name, [Purpose.RESCORE, Purpose.STABILITY], niceness=10)
    stopping = threading.Event()
    announcing = threading.Lock()

    def every(seconds: float, chore: Callable[[], None]) -> None:
        threading.Thread(target=_repeat, args=(seconds, chore, stopping), daemon=True).start()

    def announce(db: Db) -> None:
        with announcing:
            # Compose restarts only a process that has ended. So if this round stops coming, log the
            # stacks and exit. The timer needs no Python to run, and a round that fails still resets it.
            faulthandler.dump_traceback_later(FROZEN_SECONDS, exit=True)
            workers.announce(db, name)

    def in_session(chore: Callable[[Db], None]) -> Callable[[], None]:
        def run() -> None:
            with backend.session() as db:
                chore(db)

        return run

    def evaluate(*_ignored: object) -> None:
        log.info("worker_woken")
        run_and_log_errors(scoring.drain)

    celery = create_celery(backend.settings)
    celery.task(name=EVALUATE_TASK, shared=False, lazy=False)(evaluate)
    # Set on the class, because passing it as a transport option crashes the worker.
    SqlTransport.polling_interval = 0.05

    def listen() -> None:
        # A ping logs what to do about a refused certificate. Celery reports any other fault, and retries.
        with suppress(Exception):
            backend.broker.ping()
        # Celery looks the task up in the current app, which is set per thread.
        celery.set_current()
        celery.WorkController(
            pool_cls="solo", concurrency=1, without_gossip=True, without_mingle=True, without_heartbeat=True
        ).start()

    with suppress(KeyboardInterrupt):
        for stop in _STOP_SIGNALS:
            signal.signal(stop, _interrupt_once)
        scoring.sandbox.start()
        every(lease / 4, listen)
        every(min(lease / 8, 1), scoring.drain)
        every(min(lease / 8, 1), background.drain)
        every(0.5, Deriver(backend, stopping.is_set).drain)
        every(lease / 8, in_session(outcomes.sweep))
        every(lease / 4, in_session(announce))
        every(lease / 4, in_session(close_abandoned))
        every(min(lease / 4, 2), in_session(mail.send_due))
        every(min(lease / 4, 2), in_session(sending.send_due))
        every(2 * lease, in_session(tidy))
        log.info("worker_started", worker=name)
        while True:
            # Wake every second: Python handles a signal that another thread received only when this one runs.
            stopping.wait(1)
    stopping.set()
    background.ask_to_stop()
    scoring.close()
    background.close()
    # This lock is never released, because a late announcement would list the worker as present again.
    announcing.acquire(timeout=2)
    with suppress(SQLAlchemyError), backend.session() as db:
        workers.leave(db, name)
    faulthandler.cancel_dump_traceback_later()
    log.info("worker_stopped", worker=name)


def _interrupt_once(*_details: object) -> None:
    for stop in _STOP_SIGNALS:
        signal.signal(stop, signal.SIG_IGN)
    raise KeyboardInterrupt


def _repeat(seconds: float, chore: Callable[[], None], stopping: threading.Event) -> None:
    while not stopping.is_set():
        run_and_log_errors(chore)
        stopping.wait(seconds)


def run_and_log_errors(chore: Callable[[], None]) -> None:
    try:
        chore()
    except Exception as error:
        # Every round fails during an outage, so log one line and no traceback.
        if is_disk_full(error) or isinstance(error, DATABASE_AWAY):
            event = "storage_full" if is_disk_full(error) else "database_unreachable"
            log.warning(event, error=str(error).partition("\n")[0])
        else:
            log.exception("worker_round_failed")
