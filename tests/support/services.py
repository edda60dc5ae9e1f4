"""Real servers for tests and benchmarks: on loopback, on a port of their own, in a temporary folder.

`with Postgres() as postgres:` starts one, and ends it and removes its files afterwards. In between,
`stop()` and `start()` keep the port and the files.
"""

import fcntl
import functools
import json
import os
import pwd
import secrets
import shutil
import signal
import socket
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, ClassVar, Self, TypeVar

import httpx2
import psycopg
import redis
from psycopg import sql

from tests.support.needs import program

T = TypeVar("T")
HOST = "127.0.0.1"

# Below the range that the kernel gives to outgoing connections, so none takes a stopped server's port.
_ports: Iterator[int] = iter(range(20_000, 32_000))
_ports_lock = threading.Lock()


@functools.cache
def _reservations() -> int:
    return os.open(
        Path(tempfile.gettempdir(), f"maskboard-ports-{os.getuid()}"), os.O_RDWR | os.O_CREAT, 0o600
    )


def free_port() -> int:
    """A port that no other caller gets, in any process, for as long as this process lives."""
    with _ports_lock:
        for port in _ports:
            with suppress(OSError), socket.socket() as probe:
                fcntl.lockf(_reservations(), fcntl.LOCK_EX | fcntl.LOCK_NB, 1, port)  # one byte a port
                probe.bind((HOST, port))
                return port
    raise RuntimeError("no free port is left")


def wait_until(condition: Callable[[], T | None], timeout: float = 30, what: str = "the condition") -> T:
    """The first true value that `condition` returns."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {timeout:g} s for {what}")
        time.sleep(0.05)
    return value


class Server:
    stop_signal: ClassVar[signal.Signals] = signal.SIGKILL

    def __init__(self, executable: str, parent: str | None = None) -> None:
        self.executable = Path(program(executable))
        self.port = free_port()
        self.folder = Path(tempfile.mkdtemp(prefix=f"maskboard-{executable}-", dir=parent))
        self.log = self.folder / "server.log"
        self.process: subprocess.Popen[bytes] | None = None
        self.more_arguments: list[str] = []
        self._run_as: dict[str, Any] = {}

    def _prepare(self) -> list[str]:
        """Makes the files that the server needs, and returns its arguments."""
        raise NotImplementedError

    def _answers(self) -> bool:
        raise NotImplementedError

    def start(self) -> None:
        if self.process:
            return
        command = [str(self.executable), *self._prepare(), *self.more_arguments]
        with self.log.open("ab") as log:
            self.process = process = subprocess.Popen(
                command, cwd=self.folder, stdin=subprocess.DEVNULL, stdout=log, stderr=log, **self._run_as
            )
        try:
            wait_until(lambda: process.poll() is not None or self._answers(), 60, self.executable.name)
            if process.returncode is not None:
                raise RuntimeError(f"{self.executable.name} ended with status {process.returncode}")
        except BaseException as error:
            self.stop()
            error.add_note(self.log.read_text(errors="replace")[-3000:])
            raise

    def stop(self) -> None:
        if not self.process:
            return
        process, self.process = self.process, None
        process.send_signal(self.stop_signal)
        try:
            process.wait(30)
        finally:
            process.kill()
            process.wait()

    def restart(self) -> None:
        self.stop()
        self.start()

    def close(self) -> None:
        self.stop()
        shutil.rmtree(self.folder)

    def __enter__(self) -> Self:
        try:
            self.start()
        except BaseException:
            self.close()
            raise
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


class Postgres(Server):
    stop_signal = signal.SIGINT  # a fast shutdown, which also ends its child processes

    def __init__(self) -> None:
        # Tests copy and drop a database each, so they keep them in memory where they can.
        super().__init__("postgres", os.environ.get("PYTEST_DEBUG_TEMPROOT"))
        if os.geteuid() == 0:  # Postgres refuses to run as root
            nobody = pwd.getpwnam("nobody")
            os.chown(self.folder, nobody.pw_uid, nobody.pw_gid)
            self._run_as = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}

    def _url(self, database: str) -> str:
        return f"postgresql://maskboard@{HOST}:{self.port}/{database}"

    def _prepare(self) -> list[str]:
        if not (self.folder / "data").exists():
            initdb = self.executable.resolve().with_name("initdb")
            options = ["--username=maskboard", "--auth=trust", "--encoding=UTF8", "--locale=C.UTF-8"]
            subprocess.run(
                [initdb, "--pgdata=data", "--no-sync", *options],
                cwd=self.folder,
                stdout=subprocess.DEVNULL,
                check=True,
                **self._run_as,
            )
        # Without fsync, commits still outlive the server; only a crash of the machine loses them.
        settings = {
            "listen_addresses": HOST,
            "port": self.port,
            "unix_socket_directories": "",
            "max_connections": 300,
            "fsync": "off",
            "full_page_writes": "off",
        }
        return ["-D", "data", *(f"--{name}={value}" for name, value in settings.items())]

    def _execute(self, statement: sql.SQL | sql.Composed) -> None:
        with psycopg.connect(self._url("postgres"), autocommit=True, connect_timeout=10) as connection:
            connection.execute(statement)

    def _answers(self) -> bool:
        with suppress(psycopg.OperationalError):
            self._execute(sql.SQL("SELECT 1"))
            return True
        return False

    def create_database(self, template: str | None = None) -> str:
        """The URL of a new database: empty, or a copy of the idle one at the URL `template`."""
        name = f"test_{secrets.token_hex(6)}"
        source = template.rpartition("/")[2] if template else "template1"
        # Copying the files is quicker than the default, which writes every page to the log as well.
        create = sql.SQL("CREATE DATABASE {} TEMPLATE {} STRATEGY FILE_COPY")
        self._execute(create.format(*map(sql.Identifier, (name, source))))
        return self._url(name)

    def drop_database(self, url: str) -> None:
        name = sql.Identifier(url.rpartition("/")[2])
        self._execute(sql.SQL("DROP DATABASE IF EXISTS {} WITH (FORCE)").format(name))


class Redis(Server):
    """Keeps nothing on disk, so a restart empties it."""

    def __init__(self) -> None:
        super().__init__("redis-server")
        self.url = f"redis://{HOST}:{self.port}/0"

    def _prepare(self) -> list[str]:
        return ["--bind", HOST, "--port", str(self.port), "--save", "", "--appendonly", "no"]

    def _answers(self) -> bool:
        with suppress(OSError), socket.create_connection((HOST, self.port), timeout=5) as connection:
            connection.sendall(b"PING\r\n")
            return connection.recv(16).startswith(b"+PONG")
        return False

    def _signal(self, number: signal.Signals) -> None:
        assert self.process, "Redis is not running"
        self.process.send_signal(number)

    def freeze(self) -> None:
        """Connections still open, but get no answer."""
        self._signal(signal.SIGSTOP)

    def thaw(self) -> None:
        self._signal(signal.SIGCONT)

    def flush(self) -> None:
        with redis.Redis(HOST, self.port, socket_timeout=5) as client:
            client.flushall()


class S3(Server):
    """SeaweedFS, whose first bucket takes about 15 seconds: share one, with a bucket for each test.

    Always give a client all of `env`. Without keys or an endpoint, it would look for them off this machine.
    """

    def __init__(self) -> None:
        super().__init__("weed")
        self._ports = {"s3.port": self.port, "s3.port.grpc": free_port()}
        for part in ("master", "volume", "filer"):
            self._ports |= {f"{part}.port": free_port(), f"{part}.port.grpc": free_port()}
        self._filer = f"http://{HOST}:{self._ports['filer.port']}"
        self.env = {
            "AWS_ENDPOINT_URL": f"http://{HOST}:{self.port}",
            "AWS_ACCESS_KEY_ID": secrets.token_hex(10),
            "AWS_SECRET_ACCESS_KEY": secrets.token_hex(20),
            "AWS_REGION": "us-east-1",
            "AWS_ALLOW_HTTP": "true",
        }

    def _prepare(self) -> list[str]:
        keys = {"accessKey": self.env["AWS_ACCESS_KEY_ID"], "secretKey": self.env["AWS_SECRET_ACCESS_KEY"]}
        identity = {"name": "tests", "credentials": [keys], "actions": ["Admin", "Read", "Write", "List"]}
        (self.folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
        options = self._ports | {
            "dir": self.folder,
            "ip": HOST,
            "ip.bind": HOST,
            "master.telemetry": "false",
            "master.peers": "none",  # a lone master, which waits for no election
            "master.volumeSizeLimitMB": 1024,
            "volume.max": 1000,  # each bucket takes several volumes
            "volume.minFreeSpace": "50MiB",
            "filer.localSocket": self.folder / "filer.sock",
            "s3.localSocket": self.folder / "s3.sock",
            "s3.config": self.folder / "s3.json",
            "s3.port.iceberg": 0,
        }
        return ["server", "-filer", "-s3", *(f"-{name}={value}" for name, value in options.items())]

    def _answers(self) -> bool:
        with suppress(httpx2.TransportError):
            return httpx2.get(f"{self.env['AWS_ENDPOINT_URL']}/status", trust_env=False).is_success
        return False

    def close(self) -> None:
        super().close()
        for port in self._ports.values():  # no option moves these sockets
            for leftover in Path("/tmp").glob(f"seaweedfs-*-grpc-{port}.sock"):
                leftover.unlink()

    def create_bucket(self) -> str:
        name = f"test-{secrets.token_hex(6)}"
        # A bucket is a folder of the filer, which takes unsigned requests.
        httpx2.post(f"{self._filer}/buckets/{name}/", trust_env=False).raise_for_status()
        # The master makes no volumes in its first 15 seconds. Wait here, and not in a test's first write.
        assign = f"http://{HOST}:{self._ports['master.port']}/dir/assign?collection={name}"
        wait_until(lambda: httpx2.get(assign, trust_env=False, timeout=60).is_success, 60, "a volume")
        return f"s3://{name}"
