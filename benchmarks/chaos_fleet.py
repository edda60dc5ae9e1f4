"""Two servers and two workers, and the faults that a chaos run deals them."""

import random
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil
from sqlalchemy import select

from maskboard.app.kit.backend import Backend
from maskboard.app.submissions.models import Evaluation, Status
from maskboard.app.submissions.queue.workers import live_workers
from tests.support.deployment import Deployment
from tests.support.services import Server, free_port, wait_until


class Fleet:
    """The processes that a chaos run starts and strikes. A fault returns once its victim is restarted.

    The first server has two web processes on one port, and the second has one.
    """

    def __init__(
        self, deployment: Deployment, backend: Backend, servers: dict[str, Server], chance: random.Random
    ) -> None:
        self._deployment, self._backend, self._chance = deployment, backend, chance
        self.ports = [deployment.port, free_port()]
        self._webs: dict[int, psutil.Popen] = {}
        self._workers: list[psutil.Popen] = []
        self.faults: dict[str, Callable[[], None]] = {
            "kill a server": lambda: self._kill(self._webs[chance.choice(self.ports)]),
            "kill one of two web processes": self._kill_one_of_two,
            "kill a worker": lambda: self._kill(self._busy_worker()),
            "kill a scoring process": self._kill_scorer,
            "freeze a worker": self._freeze_worker,
            "take a backup": self._back_up,
            "kill them all": lambda: self._kill(self._busy_worker(), *self._workers, *self._webs.values()),
            **{f"restart {name}": server.restart for name, server in servers.items()},
        }
        self._replace_the_dead()

    def _kill(self, *processes: psutil.Popen) -> None:
        children = [child for process in processes for child in process.children()]
        for process in set(processes):
            process.kill()
        for process in processes:
            process.wait()
        wait_until(lambda: not any(map(_is_alive, children)), 180, "the orphans to end")
        self._webs = {port: web for port, web in self._webs.items() if web not in processes}
        self._workers = [worker for worker in self._workers if worker not in processes]
        self._replace_the_dead()

    def _kill_one_of_two(self) -> None:
        """Kill one of a server's two web processes, which the server must replace by itself."""
        server = self._webs[self.ports[0]]
        victim = self._chance.choice(server.children())
        victim.kill()
        wait_until(lambda: len(set(server.children()) - {victim}) == 2, 180, "another web process")

    def _replace_the_dead(self) -> None:
        """Restart the processes that were killed. One that died by itself ends the run."""
        self._workers += [self._deployment.worker() for _ in range(2 - len(self._workers))]
        for port, count in zip(self.ports, ("2", "1"), strict=True):
            if port not in self._webs:
                self._webs[port] = self._deployment.serve("--no-worker", "--processes", count, port=port)
        wait_until(self._workers_are_up, 180, "the workers")

    def _workers_are_up(self) -> bool:
        self.require_alive()
        with self._backend.session() as db:
            return {worker.pid for worker in self._workers} <= {_pid(live.name) for live in live_workers(db)}

    def require_alive(self) -> None:
        if any(process.poll() is not None for process in (*self._workers, *self._webs.values())):
            raise RuntimeError("A process died by itself:\n" + self._deployment.log.read_text()[-4000:])

    def _busy_worker(self) -> psutil.Popen:
        """Pick a worker: one that is in mid-score, if that happens soon."""

        def busy() -> list[psutil.Popen]:
            with self._backend.session() as db:
                names = db.scalars(select(Evaluation.worker).filter_by(status=Status.RUNNING))
                pids = {_pid(name) for name in names if name}
            return [worker for worker in self._workers if worker.pid in pids]

        candidates = self._workers
        with suppress(TimeoutError):
            candidates = wait_until(busy, 3)
        return candidates[int(self._chance.random() * len(candidates))]

    def _kill_scorer(self) -> None:
        for scorer in self._busy_worker().children():
            with suppress(psutil.NoSuchProcess):
                scorer.kill()

    def _back_up(self) -> None:
        """Back up while uploads arrive. The command names any file that it left out on standard error."""
        with TemporaryDirectory() as folder:
            done = self._deployment.command("backup", Path(folder, "backup.zip"))
        if done.returncode or done.stderr:
            raise RuntimeError(f"A backup is not whole:\n{done.stderr}")

    def _freeze_worker(self) -> None:
        worker = self._busy_worker()
        worker.suspend()
        time.sleep(1.5 * self._backend.settings.lease_seconds)
        worker.resume()


def _is_alive(process: psutil.Process) -> bool:
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def _pid(worker_name: str) -> int:
    return int(worker_name.rpartition(":")[2])
