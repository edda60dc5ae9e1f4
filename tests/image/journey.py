"""An operator's commands, in the built image. `make image-test` runs this file, and `make test` does not."""

import json
import os
import sys
import tempfile
import zipfile
from pathlib import Path

import pytest

from tests.image.stacks import USER, BuildahStack, DockerStack, has_docker_engine, output_of
from tests.support.needs import FORMAT_2, PROJECT
from tests.support.releases import LAST_RELEASE, source_of
from tests.support.samples import REFERENCE
from tests.support.services import wait_until

SITE = "http://127.0.0.1:8000"


@pytest.fixture(scope="module")
def new_stack():
    engine = os.environ.get("MASKBOARD_TEST_ENGINE") or ("docker" if has_docker_engine() else "buildah")
    kind = {"docker": DockerStack, "buildah": BuildahStack}[engine]
    with kind.built() as image, tempfile.TemporaryDirectory(prefix="maskboard-", dir="/var/tmp") as folder:
        Path(folder).chmod(0o755)  # Postgres runs as another user
        yield lambda name: kind(image, Path(folder, name))


def follow_the_manual_on_protocols(stack):
    manual = (PROJECT / "docs/how-to/deploy.md").read_text().partition("## Protocols of your own")[2]
    (stack.folder / "docker-compose.override.yml").write_text(manual.split("```")[1].removeprefix("yaml"))
    install = [sys.executable, "-m", "pip", "install", "--no-deps", "--target", "protocols/packages"]
    output_of(*install, PROJECT / "examples/m3-vos", cwd=stack.folder, env=os.environ)


def as_m3_vos(davis, path):
    """The same truth, laid out as the example protocol's download is."""
    with zipfile.ZipFile(davis) as source, zipfile.ZipFile(path, "w") as target:
        for name in source.namelist():
            if "Annotations/" in name or "ImageSets/" in name:
                target.writestr(name.replace("480p/", "").replace("2017/", ""), source.read(name))
    return path


def as_client(stack, token, *arguments):
    return json.loads(stack.maskboard(*arguments, "--json", "--url", SITE, "--token", token))


def get(stack, token, path):
    script = "import httpx2, sys; print(httpx2.get(sys.argv[1], headers={'Authorization': sys.argv[2]}).text)"
    return json.loads(stack.execute("python", "-c", script, f"{SITE}/api/v1{path}", f"Bearer {token}"))


def submit(stack, token, phase):
    sent = as_client(stack, token, "submit", phase, "results.zip", "--wait")
    return get(stack, token, f"/submissions/{sent['id']}")


def test_a_challenge_is_scored_backed_up_and_restored(new_stack, samples, tmp_path):
    truth, other_truth = samples.truth(), as_m3_vos(samples.truth(), tmp_path / "m3.zip")
    usual = samples.challenge_file(tmp_path / "usual.yaml", truth={"path": truth.name})
    example = {"challenge": {"slug": "m3"}, "track": {"protocol": "m3-vos"}}
    example = samples.challenge_file(tmp_path / "example.yaml", **example, truth={"path": other_truth.name})
    with new_stack("first") as stack:
        stack.up()
        assert int(stack.execute("id", "-u")) == USER
        for path in (usual, example, truth, other_truth):
            stack.put(f"/data/{path.name}", path.read_bytes())
        stack.put("/data/results.zip", samples.results(quality=1).read_bytes())
        stack.maskboard("challenge", "apply", usual.name)
        stack.maskboard("user", "create", "team-a")
        token = stack.maskboard("token", "create", "team-a").strip()
        scored = submit(stack, token, REFERENCE)
        assert scored["scores"]["global"]["J&F-Mean"] == 1
        # With a small limit, the check of free space passes on any disk.
        checked = stack.execute("env", "MASKBOARD_MAX_UPLOAD_BYTES=1000", "maskboard", "doctor")
        assert b"Worker: 1 running" in checked
        board = as_client(stack, token, "leaderboard", REFERENCE)
        assert [entry["submission_id"] for entry in board["entries"]] == [scored["id"]]
        stack.maskboard("backup", "/data/backup.zip")
        backup = stack.execute("cat", "/data/backup.zip")

        stack.stop()
        follow_the_manual_on_protocols(stack)
        stack.up()
        stack.maskboard("challenge", "apply", example.name)
        scored = submit(stack, token, "m3/main/dev")
        assert scored["scores"]["global"]["J_cc-Mean"] == pytest.approx(1)

    with new_stack("restored") as stack:
        stack.up("web")
        stack.put("/data/backup.zip", backup)
        stack.maskboard("restore", "/data/backup.zip")
        assert as_client(stack, token, "leaderboard", REFERENCE)["entries"] == board["entries"]


def test_the_last_releases_database_and_files_are_upgraded(new_stack):
    released = json.loads(FORMAT_2.with_suffix(".json").read_text(encoding="utf-8"))
    token, queued = released["tokens"]["admin"], released["queued"]
    with new_stack("upgraded") as stack:
        # The release's own code fills Postgres and the volume, before today's has seen either.
        output_of("cp", "-r", source_of(LAST_RELEASE), stack.folder / "release")
        output_of("cp", FORMAT_2, stack.folder / "release/backup.zip")
        (stack.folder / "release").chmod(0o755)
        override = stack.folder / "docker-compose.override.yml"
        override.write_text("services: {web: {volumes: ['./release:/release:ro']}}")
        stack.up("postgres", "redis")
        release = ["env", "PYTHONPATH=/release", "python", "-P", "-m", "maskboard"]
        stack.run(*release, "restore", "/release/backup.zip")
        override.unlink()
        revision = (
            "import os, psycopg; database = psycopg.connect(os.environ['MASKBOARD_DATABASE_URL']);"
            "print(*database.execute('SELECT version_num FROM alembic_version').fetchone())"
        )
        assert stack.run("python", "-c", revision).strip() == b"0012"

        stack.up()

        assert stack.execute("python", "-c", revision).strip() > b"0012"
        submission, before = next(item for item in released["submissions"].items() if item[1]["scores"])
        assert before["scores"].items() <= get(stack, token, f"/submissions/{submission}")["scores"].items()
        scores = wait_until(lambda: get(stack, token, f"/submissions/{queued['id']}?wait=4")["scores"], 120)
        assert queued["scores"].items() <= scores.items()
