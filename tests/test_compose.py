"""docker-compose.yml, as Compose itself reads it, and its commands as processes. No engine is needed."""

import json
import os
import re
import shutil
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.support.deployment import Deployment
from tests.support.needs import PROJECT, program
from tests.support.rig import until
from tests.support.samples import PHASE
from tests.support.services import HOST, Postgres, Redis

pytestmark = pytest.mark.slow


def compose_config(folder, env_file):
    # In a copy, so that a developer's own .env and environment change nothing.
    shutil.copy(PROJECT / "docker-compose.yml", folder)
    (folder / ".env").write_text(env_file)
    command = [program("docker-compose"), "config", "--format", "json"]
    return subprocess.run(command, cwd=folder, env={"HOME": str(folder)}, capture_output=True, text=True)


def services_with(folder, env_file):
    done = compose_config(folder, env_file)
    assert (done.returncode, done.stderr) == (0, "")
    return json.loads(done.stdout)["services"]


@pytest.fixture(scope="module")
def services(tmp_path_factory):
    return services_with(tmp_path_factory.mktemp("compose"), "POSTGRES_PASSWORD=chosen\n")


@pytest.mark.parametrize("env_file", ["", (PROJECT / ".env.example").read_text()], ids=["empty", "example"])
def test_there_is_no_default_password(tmp_path, env_file):
    done = compose_config(tmp_path, env_file)
    assert done.returncode != 0
    assert "POSTGRES_PASSWORD" in done.stderr


def test_every_service_is_checked_and_restarted(services):
    assert set(services) == {"web", "worker", "postgres", "redis"}
    for service in services.values():
        assert service["healthcheck"]["test"][0] == "CMD"
        assert service["restart"] == "unless-stopped"
        assert service["logging"] == {"driver": "local"}  # the driver that rotates by default


def test_web_and_worker_share_database_broker_and_files(services):
    web, worker, postgres = services["web"], services["worker"], services["postgres"]
    assert postgres["environment"]["POSTGRES_PASSWORD"] == "chosen"
    assert web["environment"]["MASKBOARD_DATABASE_URL"].startswith("postgresql://maskboard:chosen@postgres:")
    assert web["environment"] == worker["environment"]
    assert web["volumes"] == worker["volumes"]
    assert [volume["target"] for volume in web["volumes"]] == [web["environment"]["MASKBOARD_DATA_DIR"]]
    assert [volume["type"] for volume in web["volumes"] + postgres["volumes"]] == ["volume", "volume"]


def test_workers_can_be_scaled_and_wait_for_the_migration(services):
    assert not {"container_name", "ports"} & set(services["worker"])
    assert services["worker"]["depends_on"]["web"]["condition"] == "service_healthy"


def test_the_number_of_workers_is_kept_in_the_env_file(services, tmp_path):
    assert services["worker"]["deploy"]["replicas"] == 1
    assert services_with(tmp_path, "POSTGRES_PASSWORD=x\nWORKERS=4\n")["worker"]["deploy"]["replicas"] == 4


def test_only_the_site_is_published_and_on_loopback(services):
    published = [(name, port["host_ip"]) for name in services for port in services[name].get("ports", [])]
    assert published == [("web", "127.0.0.1")]


def filled_in(**values):
    """.env.example, with these values typed between its quotes."""
    text = (PROJECT / ".env.example").read_text()
    for name, value in ({"POSTGRES_PASSWORD": "chosen"} | values).items():
        text, count = re.subn(rf"^#?{name}=''$", f"{name}='{value}'", text, flags=re.MULTILINE)
        assert count == 1, name
    return text


def test_a_domain_name_alone_puts_caddy_in_front(tmp_path):
    plain = services_with(tmp_path, filled_in())
    assert "caddy" not in plain
    assert plain["web"]["environment"]["MASKBOARD_PUBLIC_URL"] == ""

    services = services_with(tmp_path, filled_in(WEB_DOMAIN="board.example.org"))
    caddy = services["caddy"]
    assert caddy["environment"] == {"WEB_DOMAIN": "board.example.org"}
    assert {port["published"] for port in caddy["ports"]} == {"80", "443"}
    assert {volume["target"] for volume in caddy["volumes"]} == {"/etc/caddy/Caddyfile", "/data"}
    for name in ("web", "worker"):
        assert services[name]["environment"]["MASKBOARD_PUBLIC_URL"] == "https://board.example.org"


@pytest.mark.parametrize("more", ["", "SUBNET=10.9.8.0/24"])
def test_proxies_are_trusted_in_the_stacks_own_network_alone(tmp_path, more):
    config = json.loads(compose_config(tmp_path, filled_in() + more).stdout)
    [network] = config["networks"]["default"]["ipam"]["config"]
    assert config["services"]["web"]["environment"]["MASKBOARD_TRUSTED_PROXIES"] == network["subnet"]
    assert network["subnet"] in (more or "10.87.61.0/24")


def test_an_operators_own_address_and_proxy_count(tmp_path):
    given = {"MASKBOARD_PUBLIC_URL": "https://a.example.org", "MASKBOARD_TRUSTED_PROXIES": "192.0.2.1"}
    assert given.items() <= services_with(tmp_path, filled_in(**given))["web"]["environment"].items()


def test_a_secret_keeps_its_dollar_sign(tmp_path):
    names = [
        "MASKBOARD_SMTP_URL",
        "MASKBOARD_OIDC_CLIENT_SECRET",
        "MASKBOARD_METRICS_TOKEN",
        "AWS_SECRET_ACCESS_KEY",
    ]
    environment = services_with(tmp_path, filled_in(**dict.fromkeys(names, "ab$cd9ef")))["web"]["environment"]
    assert {environment[name] for name in names} == {"ab$$cd9ef"}  # `config` prints a literal $ doubled


def test_other_settings_are_passed_on_only_when_given(tmp_path):
    env_file = "POSTGRES_PASSWORD=chosen\nMASKBOARD_STORAGE_URL=s3://masks\nAWS_REGION=eu-west-1\n"
    environment = services_with(tmp_path, env_file)["worker"]["environment"]
    assert environment["MASKBOARD_STORAGE_URL"] == "s3://masks"
    assert environment["AWS_REGION"] == "eu-west-1"
    assert "AWS_ENDPOINT_URL" not in environment


def test_the_manuals_override_gives_web_and_workers_the_same_protocols(tmp_path):
    manual = (PROJECT / "docs/how-to/deploy.md").read_text().partition("## Protocols of your own")[2]
    (tmp_path / "docker-compose.override.yml").write_text(manual.split("```")[1].removeprefix("yaml"))
    services = services_with(tmp_path, "POSTGRES_PASSWORD=chosen\n")
    for service in (services["web"], services["worker"]):
        mounts = {volume["target"]: volume.get("read_only", False) for volume in service["volumes"]}
        assert mounts == {"/data": False, service["environment"]["MASKBOARD_PROTOCOL_PATH"]: True}
        assert "MASKBOARD_DATABASE_URL" in service["environment"]


def with_arguments(server, command):
    """A test server, started with the file's arguments after those that give it a port and a folder."""
    assert server.executable.name == command[0]
    server.more_arguments = command[1:]
    return server


def test_its_commands_and_health_checks_run_a_site(services, tmp_path, samples):
    """Only addresses differ: what a container has to itself becomes a free port on loopback."""
    with ExitStack() as stack:
        postgres = stack.enter_context(with_arguments(Postgres(), services["postgres"]["command"]))
        redis = stack.enter_context(with_arguments(Redis(), services["redis"]["command"]))
        environment = services["web"]["environment"]
        database = postgres.create_database().partition("@")[2]
        settings = environment | {
            "MASKBOARD_DATA_DIR": tmp_path / "data",
            "MASKBOARD_DATABASE_URL": environment["MASKBOARD_DATABASE_URL"].replace(
                "postgres:5432/maskboard", database
            ),
            "MASKBOARD_BROKER_URL": environment["MASKBOARD_BROKER_URL"].replace(
                "redis:6379", f"{HOST}:{redis.port}"
            ),
            "PGPORT": postgres.port,
            "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]]),
        }
        assert all(HOST in settings[f"MASKBOARD_{name}_URL"] for name in ("DATABASE", "BROKER"))
        site = stack.enter_context(Deployment(tmp_path, **settings))

        def here(command):
            name, *arguments = [a.replace("0.0.0.0", HOST).replace("8000", str(site.port)) for a in command]
            port = ["-p", str(redis.port)] if name == "redis-cli" else []
            return [shutil.which(name, path=settings["PATH"]) or program(name), *port, *arguments]

        def is_healthy(service):
            check = here(services[service]["healthcheck"]["test"][1:])
            return subprocess.run(check, env=site.environment(), capture_output=True).returncode == 0

        assert [is_healthy(name) for name in ("postgres", "redis", "web")] == [True, True, False]
        site.wait_for(site.start(here(services["web"]["command"])))
        assert (is_healthy("web"), is_healthy("worker")) == (True, False)
        workers = [site.start(here(services["worker"]["command"])) for _ in range(2)]  # WORKERS=2
        until(lambda: site.log.read_text().count("worker_started") == 2, "both workers")
        assert is_healthy("worker")

        site.run("challenge", "apply", samples.challenge_file(tmp_path / "challenge.yaml"))
        site.settings["database_url"] = settings["MASKBOARD_DATABASE_URL"]
        api = site.api(*site.tokens("team-a"))
        sent = api.post(f"{PHASE}/submissions", files={"file": samples.results().read_bytes()})
        assert api.get(sent.headers["Location"], params={"wait": 60}).json()["status"] == "finished"

        for worker in workers:
            worker.terminate()
        assert [worker.wait(60) for worker in workers] == [0, 0]
        postgres.stop()
        redis.stop()
        assert [is_healthy(name) for name in ("postgres", "redis", "web")] == [False, False, True]
