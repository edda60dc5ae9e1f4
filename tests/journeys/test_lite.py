"""maskboard-lite, installed with its real dependencies: the oldest that it allows, and the newest."""

import json
import shutil
import subprocess
import tomllib

import pytest
from packaging.requirements import Requirement
from packaging.version import Version

import maskboard
from maskboard.cli import SERVER_COMMANDS
from tests.support.deployment import Deployment, clean_environment
from tests.support.installing import UV, Installation, build_wheel
from tests.support.needs import PROJECT, python
from tests.support.samples import REFERENCE

pytestmark = pytest.mark.slow

LITE = PROJECT / "lite"
MAX_PACKAGES = 25
# These lean hardest on the libraries and on Python's version, for the time that they take.
QUICK_TESTS = [
    "maskboard/test_compare.py",
    "maskboard/test_dropins.py",
    "maskboard/test_exits.py::test_letters_that_the_output_lacks_are_escaped",
    "maskboard/test_in_memory.py::test_a_scorer_gives_the_notes_of_a_whole_run",
    "maskboard/test_in_memory.py::test_every_form_of_masks",
    "maskboard/test_in_memory.py::test_what_only_arrays_can_get_wrong",
    "maskboard/test_json_protocol.py",
    "maskboard/test_many_runs.py::test_one_table_goes_on_past_an_invalid_run",
    "maskboard/test_many_runs.py::test_saved_json_says_what_it_is",
    "maskboard/test_own_measure.py",
    "maskboard/test_proxies.py",
    "maskboard/test_report_protocols.py",
    "maskboard/test_score.py",
    "maskboard/test_score_analysis.py",
    "scoring/analysis/test_attributes.py",
    "scoring/analysis/test_comparison.py",
    "scoring/analysis/test_outlines.py",
    "scoring/analysis/test_overlay.py",
    "scoring/analysis/test_stability.py",
    "scoring/protocols/test_against_plain.py::test_at_odd_sizes",
    "scoring/test_foreground.py",
    "scoring/test_measures.py",
    "scoring/test_nearness.py",
    "scoring/test_other_tools.py",
    "scoring/test_prepared.py",
    "scoring/test_stored_digests.py",
    "scoring/test_zips.py",
]
# 0- and 1- are seeds.
LONGER_CASES = "400_frames or 40-2500 or (odd_sizes and 1-) or (void_across_batches and not 0-)"
IMPORT_EVERYTHING = """
import importlib, pkgutil, maskboard
for module in pkgutil.walk_packages(maskboard.__path__, "maskboard."):
    if module.name != "maskboard.__main__":
        importlib.import_module(module.name)
"""


class Environment:
    """A new one, for this version of Python."""

    def __init__(self, folder, version):
        self.folder, self._bin = folder, folder / "environment" / "bin"
        subprocess.run([*UV, "venv", "--python", python(version), self._bin.parent], check=True)

    def pip(self, *args):
        return subprocess.check_output([*UV, "pip", *args, "--python", self._bin / "python"], text=True)

    def versions(self):
        return {one["name"]: Version(one["version"]) for one in json.loads(self.pip("list", "--format=json"))}

    def run(self, program, *args, status=0, **variables):
        command = [self._bin / program, *args]
        done = subprocess.run(
            command, cwd=self.folder, env=clean_environment() | variables, capture_output=True, text=True
        )
        assert done.returncode == status, done.stdout[-8000:] + done.stderr
        return done


def lower_bounds():
    declared = tomllib.loads((LITE / "pyproject.toml").read_text())["project"]["dependencies"]
    return {
        needed.name: Version(bound.version)
        for needed in map(Requirement, declared)
        for bound in needed.specifier
        if bound.operator == ">="
    }


@pytest.fixture(scope="session")
def lite_wheel(tmp_path_factory):
    return build_wheel(tmp_path_factory.mktemp("lite"), LITE)


@pytest.mark.parametrize(("version", "oldest"), [("3.10", True), ("3.15", False)], ids=["oldest", "newest"])
def test_it_works_from_git_and_from_a_wheel(version, oldest, lite_wheel, repository, samples, tmp_path):
    """One test does it all, because a new environment takes longer to warm than most of these steps."""
    lite = Environment(tmp_path, version)
    if oldest:
        lite.pip("install", *(f"{name}=={bound}" for name, bound in lower_bounds().items()))
    before = lite.versions()

    lite.pip("install", f"git+{repository}#subdirectory=lite")
    assert before.items() <= lite.versions().items()
    assert len(lite.versions()) <= MAX_PACKAGES
    assert_scores_and_reports(lite, samples)

    lite.pip("install", "--reinstall-package=maskboard-lite", lite_wheel)
    lite.run("python", "-c", IMPORT_EVERYTHING)
    assert_refuses_to_serve(lite)
    assert_finds_a_protocol(lite, samples)
    if oldest:  # Every other test of the client has a recent httpx2.
        assert_submits(lite, samples)
    assert_passes_the_quick_tests(lite)


def assert_scores_and_reports(lite, samples):
    inputs = [samples.results(), "--truth", samples.truth(), "--protocol", "semi-supervised"]
    printed = lite.run("maskboard", "score", *inputs, "--json", "--report", "report.html")
    full = maskboard.score(samples.results(), samples.truth(), protocol="semi-supervised")
    # Another version of NumPy may add in another order.
    assert json.loads(printed.stdout)["global"] == pytest.approx(full.global_scores, abs=1e-12)
    assert printed.stderr == ""
    assert "Worst frames" in (lite.folder / "report.html").read_text(encoding="utf-8")


def assert_finds_a_protocol(lite, samples):
    source = (
        "from maskboard.protocols import SemiSupervised\nclass Cells(SemiSupervised):\n    name = 'cells'\n"
    )
    (lite.folder / "cells.py").write_text(source)
    inputs = [samples.results(), "--truth", samples.truth(), "--protocol", "cells"]
    assert (
        "not official" in lite.run("maskboard", "score", *inputs, MASKBOARD_PROTOCOL_PATH="cells.py").stdout
    )


def assert_refuses_to_serve(lite):
    [line] = lite.run("maskboard", "serve", "--port", "0", status=2).stderr.splitlines()
    assert "`maskboard serve` needs the server" in line
    assert "`pip install .`" in line
    listed = [line.split()[0] for line in lite.run("maskboard", "-h").stdout.splitlines() if line.strip()]
    assert "score" in listed
    assert set(listed).isdisjoint(SERVER_COMMANDS)


def assert_submits(lite, samples):
    with Deployment(lite.folder / "server") as server:
        server.run("challenge", "apply", samples.challenge_file(server.folder / "challenge.yaml"))
        server.serve()
        login = ["--url", server.url, "--token", *server.tokens("team-a")]
        sent = lite.run("maskboard", "submit", REFERENCE, samples.results(1), "--wait", "--json", *login)
    assert json.loads(sent.stdout)["scores"]["global"]["J&F-Mean"] == 1


def assert_passes_the_quick_tests(lite):
    """A copy of the tests runs away from the source, so it can import only what is installed."""
    before = lite.versions()
    (pins := lite.folder / "pins.txt").write_text("".join(f"{name}=={v}\n" for name, v in before.items()))
    lite.pip("install", "--constraint", pins, "--only-binary=:all:", "pytest", "scikit-image")
    tests = shutil.copytree(PROJECT / "tests", lite.folder / "tests", ignore=shutil.ignore_patterns("*.pyc"))
    (tests / "support" / "lite_conftest.py").replace(tests / "conftest.py")
    options = ["-q", "--import-mode=importlib", "--tb=short", "-o", "markers=slow", "-m", "not slow"]
    chosen = ["-k", f"not ({LONGER_CASES})", *(f"tests/{name}" for name in QUICK_TESTS)]
    summary = lite.run("python", "-m", "pytest", *options, "--basetemp=scratch", *chosen).stdout.splitlines()[
        -1
    ]
    assert "skipped" not in summary


def add_user(installed, name, folder):
    command = [installed.command, "user", "create", name]
    password = "a long and unusual password\n" * 2
    return subprocess.run(
        command, input=password, cwd=folder, env=clean_environment(), capture_output=True, text=True
    )


def test_beside_the_full_package_of_its_version_it_changes_no_file(wheel_file, lite_wheel, tmp_path):
    both = Installation(wheel_file, tmp_path / "environment")
    both.pip("install", "--no-deps", lite_wheel)
    assert {name: (both.packages / name).read_bytes() for name in both.files} == both.files
    assert add_user(both, "ada", tmp_path).returncode == 0


def test_another_version_stops_the_server_until_the_remedy_is_followed(wheel_file, lite_wheel, tmp_path):
    shutil.unpack_archive(next(lite_wheel.parent.glob("*.tar.gz")), tmp_path / "sdist", filter="data")
    [other_version] = (tmp_path / "sdist").iterdir()
    with (other_version / "scoring" / "compat.py").open("a") as changed:
        changed.write("# A later version.\n")
    both = Installation(wheel_file, tmp_path / "environment")
    both.pip("install", "--no-deps", other_version)

    refused = add_user(both, "ada", tmp_path)
    [line] = refused.stderr.splitlines()
    assert (refused.returncode, "overwritten" in line, "pip uninstall maskboard-lite" in line) == (
        2,
        True,
        True,
    )

    both.pip("uninstall", "maskboard-lite")
    assert not (both.packages / "maskboard" / "__init__.py").exists()  # It takes the shared files with it.
    both.pip("install", "--no-deps", "--reinstall", wheel_file)
    assert add_user(both, "ada", tmp_path).returncode == 0


def test_the_full_package_installs_over_it(wheel_file, lite_wheel, tmp_path):
    both = Installation(lite_wheel, tmp_path / "environment")
    assert {name for name in both.names if not name.endswith(".dist-info")} == {"maskboard"}
    assert "needs the server" in add_user(both, "ada", tmp_path).stderr
    both.pip("install", "--no-deps", wheel_file)
    assert add_user(both, "ada", tmp_path).returncode == 0
