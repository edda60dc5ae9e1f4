"""Two ways to build the Dockerfile and run docker-compose.yml: a Docker engine, and buildah without one.

A stack lives in a folder that holds its .env. Leaving it ends its processes and removes its data.
"""

import json
import os
import re
import secrets
import shutil
import signal
import subprocess
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path

import psutil

from tests.support.deployment import clean_environment, signal_all
from tests.support.needs import PROJECT, missing, program
from tests.support.services import free_port, wait_until

USER, NOBODY = 10001, 65534
# buildah writes here, whatever store it is given.
BUILDAH_CACHES = (Path("/var/lib/containers/cache"), Path("/var/cache/containers"))


def output_of(*command, stdin=b"", **options):
    options.setdefault("env", clean_environment())
    done = subprocess.run([*map(str, command)], input=stdin, capture_output=True, timeout=1800, **options)
    assert done.returncode == 0, f"{command}\n{(done.stdout + done.stderr).decode(errors='replace')[-4000:]}"
    return done.stdout


def has_docker_engine():
    return (
        bool(shutil.which("docker"))
        and not subprocess.run(["docker", "info"], capture_output=True).returncode
    )


class Stack:
    def __init__(self, image, folder):
        self.image, self.folder = image, folder
        folder.mkdir()
        shutil.copy(PROJECT / "docker-compose.yml", folder)
        (folder / ".env").write_text(f"POSTGRES_PASSWORD={secrets.token_hex(24)}\nWEB_PORT={free_port()}\n")

    def maskboard(self, *arguments):
        return self.execute("maskboard", *arguments).decode()

    def put(self, path, content):
        self.execute("sh", "-c", f"cat > {path}", stdin=content)

    def __enter__(self):
        return self


class DockerStack(Stack):
    @staticmethod
    @contextmanager
    def built():
        name = f"maskboard-test-{secrets.token_hex(4)}"
        output_of("docker", "build", "--pull", "--tag", name, PROJECT)
        try:
            yield name
        finally:
            output_of("docker", "image", "rm", name)

    def _compose(self, *arguments, stdin=b""):
        # The project has a name and a network of its own, so a real stack on this machine is safe.
        services = {service: {"image": self.image} for service in ("web", "worker")}
        (self.folder / "image.yml").write_text(json.dumps({"services": services}))
        files = [f"--file={path}" for path in sorted(self.folder.glob("*.yml"), key=lambda path: path.stem)]
        command = ["docker", "compose", f"--project-name={self.image}-{self.folder.name}", *files, *arguments]
        subnet = f"10.87.{62 + sum(self.folder.name.encode()) % 190}.0/24"
        return output_of(*command, stdin=stdin, env=clean_environment() | {"SUBNET": subnet})

    def up(self, *services):
        self._compose("up", "--detach", "--no-build", "--wait", *services)

    def stop(self):
        self._compose("stop", "web", "worker")

    def execute(self, *command, stdin=b""):
        return self._compose("exec", "-T", "web", *command, stdin=stdin)

    def run(self, *command):
        return self._compose("run", "--rm", "--no-deps", "-T", "web", *command)

    def __exit__(self, *_error):
        self._compose("down", "--volumes")


def buildah(store):
    places = [f"--root={store}/root", f"--runroot={store}/run"]
    settings = ["BUILDAH_ISOLATION=chroot", f"TMPDIR={store}"]
    return ["env", *settings, program("buildah"), "--storage-driver=vfs", *places]


def commit_stand_in_base(store):
    [name] = set(re.findall(r"^FROM (\S+)", (PROJECT / "Dockerfile").read_text(), re.MULTILINE))
    output_of(*buildah(store), "from", "--name=base", "scratch")
    root = output_of(*buildah(store), "mount", "base").decode().strip()
    output_of(Path(__file__).with_name("stand-in-base"), root)
    output_of(*buildah(store), "config", "--env=PATH=/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin", "base")
    output_of(*buildah(store), "commit", "--rm", "base", name)


def build_container(store):
    own_mounts = ["unshare", "--mount"]
    output_of(*own_mounts, *buildah(store), "build", "--pull-never", "--tag=maskboard", PROJECT)
    output_of(*buildah(store), "from", "--pull-never", "--name=maskboard", "maskboard")
    # Otherwise buildah's own volume would hide the stack's.
    output_of(*buildah(store), "config", "--volume=/data-", "maskboard")


class BuildahStack(Stack):
    """The image on a stand-in base, with this machine's Postgres and Redis, in namespaces of their own.

    There every service's name is loopback, so commands, settings and health checks run unchanged.
    """

    @staticmethod
    @contextmanager
    def built():
        if os.geteuid() != 0:
            missing("a Docker engine, or root")
        program("debootstrap")
        with ExitStack() as tidying:
            store = tidying.enter_context(
                tempfile.TemporaryDirectory(prefix="maskboard-image-", dir="/var/tmp")
            )
            for cache in BUILDAH_CACHES:
                if not cache.exists():
                    tidying.callback(shutil.rmtree, cache, ignore_errors=True)
            commit_stand_in_base(store)
            build_container(store)
            yield store

    def __enter__(self):
        self._running = {}
        for name, owner in (("data", USER), ("postgres", NOBODY)):
            (self.folder / name).mkdir()
            os.chown(self.folder / name, owner, owner)
        (self.folder / "hosts").write_text(f"127.0.0.1 localhost {' '.join(self._services())}\n")
        # Every process of the stack dies with this one, which ends when its input closes.
        apart = ["--net", "--ipc", "--pid", "--fork", "--kill-child", "--mount-proc"]
        script = f"mount -t tmpfs shm /dev/shm && {program('ip')} link set lo up && echo up && cat"
        self._holder = psutil.Popen(
            ["unshare", *apart, program("tini"), "--", "sh", "-c", script],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        assert self._holder.stdout.readline() == b"up\n"
        [init] = self._holder.children()
        self._inside = ["nsenter", f"--target={init.pid}", "--net", "--ipc", "--pid", "--mount"]
        return self

    def __exit__(self, *_error):
        self._holder.communicate()
        for process in self._running.values():
            process.wait()
        for log in self.folder.glob("*.log"):  # pytest shows this for a test that failed
            print(log.name, log.read_text(errors="replace")[-3000:], sep="\n")

    def _services(self):
        command = [program("docker-compose"), "config", "--format=json"]
        return json.loads(output_of(*command, cwd=self.folder, env={"HOME": str(self.folder)}))["services"]

    def _in(self, service, command):
        if "build" not in service:
            as_nobody = [f"--setuid={NOBODY}", f"--setgid={NOBODY}", "--wd=/"]
            return [*self._inside, *as_nobody, program(command[0]), *command[1:]]
        options = [f"--env={name}={value}" for name, value in service["environment"].items()]
        options += [f"--cap-drop={capability}" for capability in service["cap_drop"]]
        options += ["--no-hosts", f"--volume={self.folder}/hosts:/etc/hosts:ro"]
        for volume in service["volumes"]:
            mode = "ro" if volume.get("read_only") else "rw"
            options.append(f"--volume={self.folder / volume['source']}:{volume['target']}:{mode}")
        return [*self._inside, *buildah(self.image), "run", *options, "maskboard", "--", *command]

    def _prepare_postgres(self, service):
        """Do what the Postgres image does at its first start, and return the arguments that it implies."""
        given, data = service["environment"], f"{self.folder}/postgres/data"
        (self.folder / "password").write_text(given["POSTGRES_PASSWORD"])
        account = [f"--username={given['POSTGRES_USER']}", f"--pwfile={self.folder}/password"]
        options = ["--auth=scram-sha-256", "--encoding=UTF8", "--locale=C.UTF-8", "--no-sync"]
        output_of(*self._in(service, ["initdb", *account, *options, data]))
        create = f"CREATE DATABASE {given['POSTGRES_DB']}\n".encode()
        output_of(*self._in(service, ["postgres", "--single", "-D", data, "postgres"]), stdin=create)
        return ["-D", data, "--unix_socket_directories="]

    def _start(self, name, services):
        service = services[name]
        for needed in service.get("depends_on", {}):
            self._start(needed, services)
        if name in self._running:
            return
        command = service["command"] + (self._prepare_postgres(service) if name == "postgres" else [])
        with (self.folder / f"{name}.log").open("ab") as log:
            streams = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log}
            process = psutil.Popen(self._in(service, command), env=clean_environment(), **streams)
        self._running[name] = process
        check = self._in(service, service["healthcheck"]["test"][1:])

        def is_healthy():
            assert process.poll() is None, f"{name} has ended"
            quiet = {"stdin": subprocess.DEVNULL, "capture_output": True}
            return subprocess.run(check, env=clean_environment(), **quiet).returncode == 0

        wait_until(is_healthy, 300, f"{name} to be healthy")

    def up(self, *names):
        services = self._services()
        for name in names or services:
            self._start(name, services)

    def stop(self):
        for name in ("worker", "web"):
            process = self._running.pop(name)
            main = next(child for child in process.children(recursive=True) if child.name() == "maskboard")
            signal_all([main], signal.SIGTERM)
            assert process.wait(60) == 0

    def execute(self, *command, stdin=b""):
        return output_of(*self._in(self._services()["web"], command), stdin=stdin)

    run = execute
