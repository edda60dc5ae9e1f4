"""Real servers between Maskboard and something else: nginx, Caddy, PgBouncer, and Redis over TLS."""

import re
import socket
import ssl
from contextlib import suppress

from tests.support.needs import PROJECT
from tests.support.services import HOST, Server, free_port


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


class Caddy(Server):
    """Runs the Caddyfile for `localhost`, whose certificate comes from Caddy's local authority."""

    def __init__(self, upstream_port):
        super().__init__("caddy")
        self.url, self._upstream = f"https://localhost:{self.port}", f"{HOST}:{upstream_port}"
        self.authority = self.folder / "caddy/pki/authorities/local/root.crt"
        self.http_port, self.admin = free_port(), f"{HOST}:{free_port()}"
        homes = dict.fromkeys(["HOME", "XDG_DATA_HOME", "XDG_CONFIG_HOME"], str(self.folder))
        self._run_as = {"env": homes | {"WEB_DOMAIN": "localhost"}}

    def _prepare(self):
        own = [f"https_port {self.port}", f"http_port {self.http_port}", f"admin {self.admin}"]
        own += [f"default_bind {HOST}", "skip_install_trust"]
        text = (PROJECT / "Caddyfile").read_text().replace("web:8000", self._upstream)
        (self.folder / "Caddyfile").write_text(text.replace("\n{\n", "\n".join(["\n{", *own, ""]), 1))
        return ["run", "--config", "Caddyfile"]

    def connect(self):
        plain = socket.create_connection((HOST, self.port), timeout=60)
        return self.client_context().wrap_socket(plain, server_hostname="localhost")

    def client_context(self):
        return ssl.create_default_context(cafile=self.authority)

    def _answers(self):
        with suppress(OSError), self.connect():
            return True
        return False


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
