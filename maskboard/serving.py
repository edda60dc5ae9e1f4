"""The web server, in one process or several, and the worker that it keeps running beside it."""

import gc
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import uvicorn

from maskboard.app.kit.backend import Backend
from maskboard.app.kit.logs import log
from maskboard.app.kit.settings import Settings
from maskboard.app.main import create_app
from maskboard.app.web.connections import ClosingWhenSilent
from maskboard.app.web.metrics import SHARED_METRICS

RESTART_SECONDS = 1
STOP_SECONDS = 10


@dataclass(frozen=True)
class Child:
    role: str  # for the log
    arguments: Sequence[str]
    environment: Mapping[str, str] = field(default_factory=dict)
    descriptors: Sequence[int] = ()


def listen(host: str, port: int) -> socket.socket:
    """Bind the port. Call it early, so that a port in use is reported before any slow start-up."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    listener = socket.create_server((host, port), family=family, backlog=2048)
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # accepted sockets inherit it
    return listener


def url_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def serve(backend: Backend, listener: socket.socket, *, with_worker: bool, quiet: bool = False) -> None:
    # Uploads spool here: /tmp may be small, or be memory.
    tempfile.tempdir = str(backend.settings.scratch_dir)
    config = uvicorn.Config(
        create_app(backend),
        http=ClosingWhenSilent,
        log_config=None,
        access_log=False,
        proxy_headers=False,  # the application reads them, from the proxies that it trusts
        server_header=False,
        timeout_keep_alive=30,
        timeout_graceful_shutdown=5,
    )
    log.info("serving", url=url_of(listener))
    server = uvicorn.Server(config)
    # What start-up made lives for ever. Without this, each full collection walks it while requests wait.
    gc.freeze()
    with supervised([_worker(quiet)] * with_worker, backend.settings, lambda: server.should_exit):
        server.run([listener])


def serve_in_processes(settings: Settings, listener: socket.socket, count: int, *, with_worker: bool) -> None:
    """Run `count` web processes until a signal comes. This one keeps the port open if a child dies."""
    descriptor = listener.fileno()
    with _metrics_folder(settings, listener) as folder:
        web = Child("web", ["web-process", str(descriptor)], {SHARED_METRICS: str(folder)}, [descriptor])
        with supervised([web] * count + [_worker(quiet=False)] * with_worker, settings):
            while True:
                # Python handles a signal that another thread received only when this one runs.
                time.sleep(0.5)


def _worker(quiet: bool) -> Child:
    return Child("worker", ["worker", *["--quiet"] * quiet])


@contextmanager
def _metrics_folder(settings: Settings, listener: socket.socket) -> Iterator[Path]:
    """A folder for the processes' metrics, named by our address so a restart clears what a kill left."""
    host, port = listener.getsockname()[:2]
    folder = settings.data_dir / "metrics" / f"{socket.gethostname()}-{host}-{port}"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def supervised(
    children: Sequence[Child], settings: Settings, is_stopping: Callable[[], bool] = lambda: False
) -> Iterator[None]:
    """Run the children, and restart any that ends. Leaving the block stops them all, and waits for them."""
    stopping = threading.Event()

    def supervise(child: Child) -> None:
        while True:
            status = None
            try:
                status = _run(child, settings, stopping)
            except OSError:
                log.exception(f"{child.role}_not_started")
            if stopping.wait(RESTART_SECONDS) or is_stopping():  # one signal may have reached both
                return
            log.warning(f"{child.role}_restarting", status=status)

    supervisors = [threading.Thread(target=supervise, args=[child], name="supervisor") for child in children]
    try:
        for supervisor in supervisors:
            supervisor.start()
        yield
    finally:
        stopping.set()
        for supervisor in filter(threading.Thread.is_alive, supervisors):
            supervisor.join()


def _run(child: Child, settings: Settings, stopping: threading.Event) -> int:
    # Every setting is spelled out, and an empty one is unset, so the child's cannot differ from ours.
    spelled_out = {
        f"MASKBOARD_{name.upper()}": "" if value is None else str(value) for name, value in settings
    }
    with subprocess.Popen(
        [sys.executable, "-P", "-m", "maskboard", *child.arguments, "--until-stdin-closes"],
        stdin=subprocess.PIPE,  # it closes when this process ends, even by kill -9
        env={**os.environ, **spelled_out, **child.environment},
        pass_fds=child.descriptors,
        process_group=0,  # Ctrl-C reaches this process alone, which then stops each child once
    ) as process:
        while process.poll() is None and not stopping.wait(0.2):
            pass
        process.terminate()
        try:
            process.wait(STOP_SECONDS)
        except subprocess.TimeoutExpired:
            process.kill()
    return process.returncode
