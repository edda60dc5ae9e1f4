"""examples/m3-vos, installed beside a built wheel, from upload to backup. The masks are synthetic."""

import ast
import csv
import io
import json
import shutil
import subprocess
import zipfile
from types import SimpleNamespace

import pytest
import yaml
from playwright.sync_api import expect

from maskboard import Client
from maskboard.scoring.analysis.bootstrap import interval
from maskboard.scoring.analysis.means import group_objects
from tests.support.browser import log_in
from tests.support.deployment import Deployment
from tests.support.installing import Installation
from tests.support.needs import PROJECT, real_data
from tests.support.services import wait_until
from tests.support.site import PASSWORD

pytestmark = [pytest.mark.slow, pytest.mark.unforked]

EXAMPLE = PROJECT / "examples/m3-vos"
REFERENCE, PHASE = "m3/main/val", "/challenges/m3/tracks/main/phases/val"


def test_it_imports_only_the_public_module():
    nodes = list(ast.walk(ast.parse((EXAMPLE / "m3_vos.py").read_text())))
    imported = {node.module for node in nodes if isinstance(node, ast.ImportFrom)}
    imported |= {alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names}
    assert {name for name in imported if name.startswith("maskboard")} == {"maskboard.protocols"}


@pytest.fixture
def data():
    folder = real_data() / "referring/m3-vos"
    expected = json.loads((folder / "expected.json").read_text())
    return SimpleNamespace(truth=folder / "truth.zip", results=folder / "results.zip", expected=expected)


def assert_official(scores, data):
    assert list(scores["global"]) == list(data.expected["global"])
    assert scores["global"] == pytest.approx(data.expected["global"], abs=1e-9, rel=0)
    assert scores["objects"] == {
        name: pytest.approx(row, abs=1e-9, rel=0) for name, row in data.expected["objects"].items()
    }


def get(api, path):
    return api.get(path).raise_for_status()


def start(deployment):
    return deployment.worker(), deployment.serve("--no-worker")


def second_version(folder):
    """The example, with J_cc halved."""
    module = shutil.copytree(EXAMPLE, folder) / "m3_vos.py"
    text = module.read_text().replace("version = 1", "version = 2")
    module.write_text(text.replace("/ true_count", "/ true_count / 2"))
    return folder


@pytest.mark.parametrize("database", ["postgres"])
def test_from_installing_to_restoring(data, wheel_file, deployment, browser, tmp_path):
    installed = Installation(wheel_file, tmp_path / "environment")
    installed.pip("install", "--no-deps", EXAMPLE)
    deployment.maskboard = [installed.command]
    local = deployment.run("score", data.results, "--truth", data.truth, "--protocol", "m3-vos", "--json")
    assert_official(json.loads(local), data)

    check = "import sys, m3_vos, maskboard.protocols as p; p.check_protocol(m3_vos.M3Vos(), *sys.argv[1:])"
    subprocess.run([installed.python, "-c", check, data.results, data.truth], cwd=tmp_path, check=True)

    truth = {"path": str(data.truth), "public": True}
    phase = {"slug": "val", "title": "Val", "truth": truth, "detail": "frames", "decimals": "full"}
    track = {"slug": "main", "title": "Main", "protocol": "m3-vos", "phases": [phase]}
    (tmp_path / "m3.yaml").write_text(yaml.safe_dump({"slug": "m3", "title": "M3", "tracks": [track]}))
    deployment.run("challenge", "apply", tmp_path / "m3.yaml")
    deployment.run("user", "create", "organizer", "--admin", "--password-stdin", stdin=PASSWORD)
    (admin,), (team,) = deployment.tokens("admin", admin=True), deployment.tokens("team")
    running = start(deployment)

    with Client(deployment.url, team) as client:  # This process lacks the protocol, as a team's may.
        sent = client.wait(client.submit(REFERENCE, data.results)["id"])
    assert sent["status"] == "finished", deployment.log.read_text()[-3000:]
    assert_official(sent["scores"], data)
    submission, scores = f"/submissions/{sent['id']}", sent["scores"]["global"]

    with deployment.api(admin) as api:
        board = get(api, f"{PHASE}/leaderboard").json()
        (entry,) = board["entries"]
        assert (board["ranked_by"], entry["scores"]) == (data.expected["ranked_by"], scores)
        official = interval(group_objects(data.expected["objects"], "J-Mean"))
        assert entry["interval"] == pytest.approx({"low": official.low, "high": official.high})
        assert 0 < official.low < scores["J-Mean"] < official.high

    page = browser.new_page(base_url=deployment.url)
    page.goto(f"/login?next={submission}/sequences/0014_melt_ice_1")
    log_in(page, "organizer")
    expect(page.get_by_role("main")).to_contain_text("J_cc")
    page.wait_for_function("() => [...document.querySelectorAll('main img')].some(img => img.naturalWidth)")

    for process in running:
        process.terminate()
    for process in running:
        process.wait(60)
    installed.pip("install", "--no-deps", "--reinstall", second_version(tmp_path / "second"))
    start(deployment)
    rescored = pytest.approx(scores | {"J_cc-Mean": scores["J_cc-Mean"] / 2})
    with deployment.api(admin) as api:
        api.post(f"{PHASE}/rescore").raise_for_status()
        wait_until(lambda: not get(api, f"{PHASE}/rescore").json()["waiting"], 120, "the rescore")
        assert get(api, submission).json()["scores"]["global"] == scores
        digest = get(api, f"{PHASE}/rescore").json()["digest"]
        api.post(f"{PHASE}/rescore/switch", json={"digest": digest}).raise_for_status()
        (entry,) = get(api, f"{PHASE}/leaderboard").json()["entries"]
        assert entry["scores"] == rescored

        (row,) = csv.DictReader(io.StringIO(get(api, f"{PHASE}/leaderboard.csv").content.decode("utf-8-sig")))
        assert {name: float(row[name]) for name in scores} == rescored
        table = get(api, f"{PHASE}/leaderboard.tex").text
        assert r"J\_cc" in table and "not official" not in table
        with zipfile.ZipFile(io.BytesIO(get(api, "/challenges/m3/site.zip").content)) as site:
            assert b"J_cc" in site.read("m3-site/leaderboard-1-main-val.html")

    deployment.run("backup", tmp_path / "backup.zip")
    with Deployment(tmp_path / "restored") as restored:
        restored.maskboard = deployment.maskboard
        restored.run("restore", tmp_path / "backup.zip")
        restored.serve("--no-worker")
        with restored.api(admin) as api:
            assert get(api, f"{PHASE}/leaderboard").json()["entries"] == [entry]
            assert get(api, submission).json()["scores"]["global"] == rescored
