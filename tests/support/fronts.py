"""Real servers that stand between Maskboard and something else: nginx, PgBouncer, and Redis over TLS."""

import re
import socket
from contextlib import suppress

from tests.support.needs import PROJECT
from tests.support.services import HOST, Server


class Listener(Server):
    def _answers(self):
        with suppress(OSError), socket.create_connection((HOST, self.port), timeout=5):
            return True
        return False


class Nginx(Listener):
    """Runs the recipe in docs/how-to/deploy.md. Only its addresses and file names are replaced."""

    def __init__(self, upstream_port, certificates):
        super().__init__("nginx")
        self.url = f"https://{HOST}:{self.port}"
        self._replacements = {
            "listen 443": f"listen {HOST}:{self.port}",
            "127.0.0.1:8000": f"{HOST}:{upstream_port}",
            "/etc/ssl/maskboard/fullchain.pem": str(certificates.certificate),
            "/etc/ssl/maskboard/key.pem": str(certificates.key),
        }

    def _prepare(self):
        [recipe] = re.findall(
            r"```nginx\n(.*?)```", (PROJECT / "docs/how-to/deploy.md").read_text(), re.DOTALL
        )
        for documented, here in self._replacements.items():
            assert documented in recipe
            recipe = recipe.replace(documented, here)
        spools = "".join(
            f"{kind}_temp_path {kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        )
        (self.folder / "nginx.conf").write_text(
            "daemon off; master_process off; pid nginx.pid; error_log stderr; events {}\n"
            f"http {{ access_log access.log; {spools}\n{recipe}}}"
        )
        return ["-p", str(self.folder), "-c", "nginx.conf", "-e", "stderr"]

    def requests(self):
        return (self.folder / "access.log").read_text()


class PgBouncer(Listener):
    """With its default settings, apart from those given."""

    def __init__(self, postgres, **settings):
        super().__init__("pgbouncer")
        self._postgres, self._settings = postgres, settings
        self._run_as = postgres._run_as  # it refuses to run as root too
        self.folder.chmod(0o755)

    def url_of(self, database_url):
        return database_url.replace(f":{self._postgres.port}/", f":{self.port}/")

    def _prepare(self):
        own = {"listen_addr": HOST, "listen_port": self.port, "unix_socket_dir": "", "auth_type": "any"}
        lines = [
            "[databases]",
            f"* = host={HOST} port={self._postgres.port} user=maskboard",
            "[pgbouncer]",
            *(f"{name} = {value}" for name, value in (own | self._settings).items()),
        ]
        (self.folder / "pgbouncer.ini").write_text("\n".join(lines) + "\n")
        return ["pgbouncer.ini"]


class TlsRedis(Listener):
    def __init__(self, certificates):
        super().__init__("redis-server")
        self._certificates = certificates
        self.url = f"rediss://{HOST}:{self.port}/0"

    def _prepare(self):
        settings = {
            "bind": HOST,
            "port": 0,
            "tls-port": self.port,
            "tls-cert-file": self._certificates.certificate,
            "tls-key-file": self._certificates.key,
            "tls-auth-clients": "no",
            "save": "",
        }
        return [word for name, value in settings.items() for word in (f"--{name}", str(value))]
