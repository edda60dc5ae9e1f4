"""However it is installed, Maskboard takes one name, and works beside a researcher's own modules."""

import re
import shutil
import subprocess

import httpx2
import pytest

from maskboard import Client
from tests.support.deployment import Deployment, clean_environment
from tests.support.installing import Installation
from tests.support.needs import PROJECT
from tests.support.rig import children_of, scorer_of
from tests.support.samples import REFERENCE

pytestmark = [pytest.mark.slow, pytest.mark.unforked]

RESEARCHERS_SCRIPT = """
import sys

import scoring
import maskboard

result = maskboard.score(*sys.argv[1:], protocol="semi-supervised")

import app, templates, worker

print(result.global_scores["J&F-Mean"], app.OWNER, scoring.OWNER, worker.OWNER, *templates.__path__)
"""


@pytest.fixture(scope="session")
def git_url(repository, tmp_path_factory):
    return Installation(f"git+{repository}", tmp_path_factory.mktemp("git"))


@pytest.fixture(scope="session")
def links_as_text(repository, tmp_path_factory):
    """What pip does with a git URL on Windows, where git checks links out as text files."""
    clone = tmp_path_factory.mktemp("clone")
    options = ["--quiet", "--depth=1", "--config=core.symlinks=false"]
    subprocess.run(["git", "clone", *options, repository, clone], check=True)
    assert (clone / "maskboard" / "app").read_text() == "../app"
    return Installation(clone, tmp_path_factory.mktemp("text"))


@pytest.fixture(params=["wheel", "git_url", "links_as_text"])
def installed(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def project(tmp_path):
    """A researcher's folder. Each module in it leaves a file behind when it is imported."""
    folder = tmp_path / "my project"
    (folder / "templates").mkdir(parents=True)
    (folder / "templates" / "base.html").write_text("The researcher's page")
    for name in ("app", "scoring", "worker"):
        (folder / f"{name}.py").write_text(
            "OWNER = 'researcher'\nopen(__file__ + '.imported', 'w').close()\n"
        )
    return folder


def test_it_installs_one_name(installed):
    assert {name for name in installed.names if not name.endswith(".dist-info")} == {"maskboard"}


def test_links_as_text_install_the_same_files(git_url, links_as_text):
    assert links_as_text.files == git_url.files


def test_the_docker_context_builds_the_same_files_as_the_wheel(wheel, tmp_path):
    rules = [line for line in (PROJECT / ".dockerignore").read_text().splitlines() if line[0] != "#"]
    assert [rule for rule in rules if rule[0] != "!"] == ["*", "**/__pycache__"]  # the copy below assumes it
    (context := tmp_path / "context").mkdir()
    for path in (PROJECT / rule[1:] for rule in rules if rule[0] == "!"):
        if path.is_dir():
            shutil.copytree(path, context / path.name, True, shutil.ignore_patterns("__pycache__"))
        else:
            shutil.copy(path, context)

    assert Installation(context, tmp_path / "environment").files == wheel.files


def test_a_script_gets_both_maskboard_and_its_own_modules(installed, project, samples):
    (project / "evaluate.py").write_text(RESEARCHERS_SCRIPT)
    command = [installed.python, "evaluate.py", samples.results(1), samples.truth()]
    printed = subprocess.check_output(command, cwd=project, env=clean_environment(), text=True)
    assert printed == f"1.0 researcher researcher researcher {project / 'templates'}\n"


@pytest.mark.parametrize("installed", ["wheel", "git_url"], indirect=True)  # The third has the same files.
def test_the_server_and_its_scoring_child_leave_the_folders_modules_alone(installed, project, samples):
    # Child processes leave the working folder off their path, so PYTHONPATH puts it first there too.
    with Deployment(project, PYTHONPATH=project) as deployment:
        deployment.maskboard = [installed.command]
        deployment.run("challenge", "apply", samples.challenge_file(project / "challenge.yaml"))
        server = deployment.serve()
        with Client(deployment.url, *deployment.tokens("team-a")) as client:
            sent = client.submit(REFERENCE, samples.results(1))
            assert client.wait(sent["id"])["scores"]["global"]["J&F-Mean"] == 1
        page = httpx2.get(f"{deployment.url}/challenges/davis", trust_env=False).text
        scorer = scorer_of(children_of(server, 1)[0]).cmdline()

    assert "Synthetic DAVIS" in page
    assert "researcher" not in page
    assert "maskboard.worker.sandbox" in scorer
    assert scorer[0] == installed.python
    assert list(project.glob("*.imported")) == []


def test_the_demo_works_from_any_folder(wheel, project):
    with Deployment(project, data_dir=None) as deployment:
        demo = deployment.start([wheel.command, "demo", "--port", str(deployment.port)])
        deployment.wait_for(demo, timeout=300)
        printed = deployment.log.read_text()
        token, sample = (
            re.search(r"MASKBOARD_TOKEN=(\w+)", printed)[1],
            re.search(r"upload: (.*)", printed)[1],
        )
        with Client(deployment.url, token) as client:
            sent = client.submit("demo/semi-supervised/test-dev", sample)
            assert client.wait(sent["id"])["status"] == "finished"
        with httpx2.Client(base_url=deployment.url, trust_env=False) as visitor:
            pages = visitor.get("/challenges/demo").text + visitor.get("/docs").text
            assets = re.findall(r'"(/static/[^"]+)"', pages)
            assert len(assets) > 3
            assert {visitor.get(asset).status_code for asset in assets} == {200}
    assert list(project.glob("*.imported")) == []
