"""What each release's manual shows a team, against today's server: with that release's client and today's."""

import ast
import json
import shutil
import zipfile

import pytest
from click.testing import CliRunner

import maskboard
from maskboard.cli import main
from tests.support.deployment import MASKBOARD, Deployment
from tests.support.releases import FIRST_RELEASE, LAST_RELEASE, examples_in, source_of
from tests.support.samples import REFERENCE

pytestmark = pytest.mark.slow

TEST_DEV = "davis/semi-supervised/test-dev"


@pytest.fixture(scope="module")
def server(tmp_path_factory, samples):
    """The challenges that the examples name."""
    with Deployment(tmp_path_factory.mktemp("server")) as deployment:
        phases = {
            "test-dev": {"decimals": "full"},
            "test-challenge": {"truth": {"path": str(samples.truth(2))}},
        }
        davis = samples.challenge_file(
            deployment.folder / "davis.yaml", track={"slug": "semi-supervised"}, phases=phases
        )
        demo = samples.challenge_file(
            deployment.folder / "demo.yaml",
            challenge={"slug": "demo"},
            track={"slug": "interactive", "protocol": "interactive"},
            phases={"test-dev": {"max_interactions": 1, "truth": {"path": str(samples.truth(3))}}},
        )
        for file in (davis, demo):
            deployment.run("challenge", "apply", file)
        deployment.serve()
        yield deployment


@pytest.fixture(params=["its own client", "today's client"])
def client_release(request, release):
    return release if request.param == "its own client" else None


@pytest.fixture
def login(server, tmp_path, samples):
    """A new team's settings. Its masks are in results/ and results.zip."""
    zipfile.ZipFile(shutil.copy(samples.results(), tmp_path / "results.zip")).extractall(tmp_path / "results")
    return {"MASKBOARD_URL": server.url, "MASKBOARD_TOKEN": server.tokens(tmp_path.name)[0]}


@pytest.fixture(scope="module")
def score(samples):
    result = maskboard.score(samples.results(), samples.truth(), protocol="semi-supervised")
    return result.global_scores["J&F-Mean"]


def test_the_released_client_is_the_one_that_runs(shell, release):
    printed = shell("python -P -c 'import maskboard.client; print(maskboard.client.__file__)'", release)
    assert printed.startswith(str(source_of(release)))


def test_a_teams_commands(shell, release, client_release, login, score):
    commands = examples_in(release, "teams.md", "sh")[0]
    assert commands.count("://") == 1
    commands = commands.replace("https://board.example.org", login["MASKBOARD_URL"])
    printed = shell(commands, client_release, stdin=login["MASKBOARD_TOKEN"])
    assert f"Valid for {TEST_DEV}" in printed
    for start in ("Global", "Our method"):
        assert any(start in line and f"{score:.6f}"[:4] in line for line in printed.splitlines()), printed


def test_the_python_client(shell, release, client_release, login, score):
    [example] = examples_in(release, "api.md", "python")
    scores = ast.literal_eval(shell("python -P -", client_release, stdin=example, **login))
    assert scores["global"]["J&F-Mean"] == pytest.approx(score)


def test_an_interactive_session(shell, release, client_release, login):
    given = (
        "import numpy\n"
        f"URL, TOKEN = {tuple(login.values())}\n"
        "my_method = lambda sequence, scribbles: numpy.zeros(turn.shape, numpy.uint8)\n"
    )
    example = examples_in(release, "interactive.md", "python")[0]
    summary = ast.literal_eval(shell("python -P -", client_release, stdin=given + example))
    with maskboard.Client(*login.values()) as client:
        submission = client.submission(summary["submission_id"])
    assert (submission["method"], submission["status"]) == ("My method", "finished")


def test_plain_http(shell, release, login, score):
    first, second, send, wait, board = examples_in(release, "api.md", "sh")[0].splitlines()
    sent = json.loads(shell(f"{first}\n{second}\n{send}", **login))
    ended = json.loads(shell(f"{second}\n{wait.replace('/ID?', '/' + sent['id'] + '?')}", **login))
    assert ended["scores"]["global"]["J&F-Mean"] == pytest.approx(score)
    entries = json.loads(shell(f"{first}\n{board}", **login))["entries"]
    assert ended["team"] in [entry["team"] for entry in entries]


@pytest.mark.parametrize(("release", "works"), [(FIRST_RELEASE, False), (LAST_RELEASE, True)])
def test_todays_client_uses_a_released_server_or_says_that_it_is_too_old(release, works, samples, tmp_path):
    with Deployment(tmp_path, PYTHONPATH=source_of(release)) as old:
        old.maskboard = list(MASKBOARD)  # It must start afresh, since a fork would hold today's code.
        old.run("challenge", "apply", samples.challenge_file(tmp_path / "challenge.yaml"))
        old.serve("--no-worker")
        with old.api() as api:
            token = api.post("/signup", json={"name": "team", "password": "a long password 1"}).json()[
                "token"
            ]
        for command in (["submit", str(samples.results())], ["submissions"], ["leaderboard"]):
            done = CliRunner().invoke(
                main, [command[0], REFERENCE, *command[1:], "--url", old.url, "--token", token]
            )
            assert (done.exit_code, "too old" in done.output) == ((0, False) if works else (2, True))
        if not works:
            with maskboard.Client(old.url, token) as client, pytest.raises(maskboard.ServerError) as refusal:
                client.submit(REFERENCE, samples.results())
            assert refusal.value.code == "server_too_old"
