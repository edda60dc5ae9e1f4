"""schemathesis, against a server of our own: no 5xx, and no answer that contradicts the OpenAPI spec."""

import json
import subprocess
import sys

import pytest

from tests.support.deployment import Deployment, clean_environment
from tests.support.world import World

CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_headers_conformance,"
CHECKS += "response_schema_conformance"


def real_parameters(world):
    """Without them, nearly every request would stop at a 404."""
    values = {f"path.{name}": value for name, value in world.values.items() if name != "id"}
    values |= {"query.with": world.second, "query.other": world.rival_team}
    lines = [f"{json.dumps(name)} = {json.dumps(value)}" for name, value in values.items()]
    by_submission = (
        f'include-path-regex = "/submissions/"\nparameters = {{ "path.id" = "{world.submission}" }}'
    )
    return "[parameters]\n" + "\n".join(lines) + f"\n[[operations]]\n{by_submission}\n"


def fuzz(deployment, person, config, *options):
    file = deployment.folder / "schemathesis.toml"
    file.write_text(config)
    command = [sys.executable, "-m", "schemathesis.cli", "--config-file", file, "--no-color", "run"]
    command += [f"{deployment.url}/openapi.json", "--checks", CHECKS, "--seed", "1", "--max-redirects", "0"]
    command += ["--header", f"Authorization: Bearer {person.token}", "--suppress-health-check", "all"]
    done = subprocess.run(
        [*command, *options], cwd=deployment.folder, env=clean_environment(), capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout[-12000:] + done.stderr[-3000:]


@pytest.mark.slow
@pytest.mark.both_databases
def test_no_request_gets_a_5xx_or_an_answer_off_the_spec(site, database, tmp_path):
    world = World(site)
    settings = {"data_dir": site.settings.data_dir, "database_url": site.settings.database_url}
    with Deployment(tmp_path / "served", **settings) as deployment:
        deployment.serve("--no-worker")
        admin, real = world.people["admin"], real_parameters(world)
        sparing = ("--exclude-operation-id", "revoke_token")
        # Postgres is the stricter about values, so it gets the edge cases, and SQLite random ones.
        how = (
            ("--phases", "coverage")
            if database == "postgres"
            else ("--phases", "fuzzing", "--max-examples", "10")
        )
        fuzz(deployment, admin, real, *how, "--include-method", "GET")
        fuzz(deployment, admin, real, *how, "--exclude-method", "GET", *sparing)
        assert deployment.api(admin.token).get("/account").is_success  # so it was not refused all along
        fuzz(deployment, world.people["member"], "", "--phases", "fuzzing", "--max-examples", "2")


def test_the_spec_has_one_name_for_each_operation(site):
    paths = site.anonymous.browser.get("/openapi.json").json()["paths"]
    names = [operation["operationId"] for methods in paths.values() for operation in methods.values()]
    assert len(set(names)) == len(names) > 100
