"""Protocols of one's own, as a new process finds or refuses them."""

import json
import os
import subprocess
import sys

import pytest

from tests.support.deployment import Deployment

pytestmark = pytest.mark.slow

HEAD = "from maskboard.protocols import Column, SemiSupervised\n\nclass Cells(SemiSupervised):\n"
CELLS = HEAD + "    name = 'cells'\n"


@pytest.fixture
def machine(tmp_path):
    with Deployment(tmp_path) as deployment:
        deployment.forks = False  # A forked process has looked for protocols already.
        yield deployment


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
    return path


def install(folder, target, source):
    write(folder / "my_benchmark.py", source)
    write(
        folder / "my_benchmark-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: my-benchmark\nVersion: 1"
    )
    write(folder / "my_benchmark-1.dist-info/entry_points.txt", f"[maskboard.protocols]\ncells = {target}\n")
    return {"PYTHONPATH": folder}


def listed(machine, **settings):
    return {
        item["name"]: item for item in json.loads(machine.run("protocols", "--json", **settings))["items"]
    }


def test_a_folder_and_an_entry_point_add_protocols_that_are_unofficial_unless_checked(machine, tmp_path):
    own = tmp_path / "own"
    write(own / "_shared.py", "TITLE = 'Shared'")
    write(own / "._json.py", "\0 macOS leaves such files")
    write(
        own / "json.py",
        "\ufefffrom _shared import TITLE\nfrom maskboard.protocols import Mose, SemiSupervised\n"
        "class Base(SemiSupervised):\n    title = TITLE\n"
        "class Checked(Base):\n    name = 'checked'\n    checked_against = 'its authors scorer'\n"
        "class Child(Checked):\n    name = 'child'\n"
        "class Mended(Mose):\n    name = 'mended'\n    checked_against = 'a scorer that was found'\n",
    )
    found = listed(machine, protocol_path="own", **install(tmp_path / "site", "my_benchmark:Cells", CELLS))
    official = {"semi-supervised": True, "cells": False, "checked": True, "child": False, "mended": True}
    assert {name: found[name]["official"] for name in official} == official
    assert found["cells"]["unofficial_because"]
    assert found["checked"]["title"] == "Shared"


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (HEAD + "    title = 'Cells'\n", "has no name of its own"),
        (HEAD + "    name = 'semi-supervised'\n", "semi_supervised.py has already"),
        (HEAD + "    name = 'My cells'\n", "small letters, digits and hyphens"),
        (CELLS + "    version = '2.0'\n", "Use a whole number"),
        (CELLS + "    columns = (Column('Worst', 'Help.'),)\n", "'Worst', which its `combine` does not give"),
        ("import no_such_library\n", "No module named 'no_such_library'"),
        ("class Cells(\n", "SyntaxError"),
        ("import sys; sys.exit(0)\n", "SystemExit"),
        ("CELLS = 1\n", "defines no subclass of Benchmark"),
    ],
)
def test_a_broken_file_is_refused_by_name(machine, tmp_path, source, cause):
    file = write(tmp_path / "cells.py", source)
    done = machine.command("protocols", protocol_path=file)
    assert (done.returncode, done.stdout) == (2, "")
    assert str(file) in done.stderr
    assert cause in done.stderr
    assert "crashed" not in done.stderr


@pytest.mark.parametrize("command", [["serve", "--no-worker"], ["worker"]])
def test_a_server_does_not_start_with_a_subclass_that_forgot_its_name(machine, tmp_path, command):
    file = write(tmp_path / "cells.py", HEAD + "    title = 'Cells'\n")
    port = ["--port", machine.port] if "serve" in command else []
    done = machine.command(*command, *port, protocol_path=file)
    assert done.returncode == 2
    assert f"Cells in {file} has no name" in done.stderr


def test_a_wrong_path_or_entry_point_is_refused(machine, tmp_path):
    assert "nowhere, which is no .py file" in machine.command("protocols", protocol_path="nowhere").stderr
    done = machine.command("protocols", **install(tmp_path / "site", "my_benchmark:Cell", CELLS))
    assert done.returncode == 2
    assert "`cells = my_benchmark:Cell` of the package my-benchmark" in done.stderr


def test_a_plug_in_can_be_imported_before_maskboard(machine, tmp_path):
    settings = install(tmp_path / "site", "my_benchmark:Cells", CELLS)
    code = "import my_benchmark, maskboard.scoring.protocols as p; print(p.PROTOCOLS['cells'].name)"
    printed = subprocess.check_output([sys.executable, "-c", code], env=machine.environment(**settings))
    assert printed.split() == [b"cells"]


def test_looking_for_plug_ins_loads_no_package_metadata_where_there_are_none(machine):
    code = (
        "import sys, maskboard.scoring.protocols as p\n"
        "print(len(p.PROTOCOLS) > 0, 'importlib.metadata' in sys.modules)"
    )
    printed = subprocess.check_output([sys.executable, "-c", code], env=machine.environment())
    assert printed.split() == [b"True", b"False"]


def test_a_scoring_process_finds_a_protocol_on_the_path(machine, tmp_path):
    write(tmp_path / "cells.py", CELLS)
    code = (
        "import os, loky, operator\nfrom maskboard.scoring.protocols import PROTOCOLS\n"
        f"cells = PROTOCOLS['cells']\nos.chdir({os.sep!r})\n"
        "print(loky.ProcessPoolExecutor(1).submit(operator.attrgetter('name'), cells).result())"
    )
    environment = machine.environment(protocol_path="cells.py")
    printed = subprocess.check_output([sys.executable, "-P", "-c", code], env=environment, cwd=tmp_path)
    assert printed.split() == [b"cells"]


def test_a_result_with_the_davis_columns_is_read_back_as_its_own_protocol(machine, tmp_path, samples):
    worst = (
        "    def combine(self, states):\n"
        "        combine = super().combine\n"
        "        return min((combine([state]) for state in states), key=lambda scores: scores['J&F-Mean'])\n"
    )
    own = {"protocol_path": write(tmp_path / "cells.py", CELLS + worst)}
    arguments = ("score", samples.results(0.6), "--truth", samples.truth(), "--json", "--protocol")
    plain = json.loads(machine.run(*arguments, "semi-supervised"))["global"]["J&F-Mean"]
    saved = write(tmp_path / "run.json", machine.run(*arguments, "cells", **own))
    score = json.loads(saved.read_text())["global"]["J&F-Mean"]
    assert score < plain - 0.002
    assert f"{score:.3f}" in machine.run("table", saved, **own)

    code = (
        f"import maskboard\nresult = maskboard.score({str(samples.results(0.6))!r}, "
        f"{str(samples.truth())!r}, protocol='cells')\n"
        "back = maskboard.Result.from_record(result.to_record())\n"
        "print(back.protocol.name, back.global_scores['J&F-Mean'])"
    )
    printed = subprocess.check_output([sys.executable, "-c", code], env=machine.environment(**own), text=True)
    assert printed.split() == ["cells", str(score)]
