"""Runs the manual's pages for a benchmark's author as they are written, on synthetic masks."""

import re
import shlex
import subprocess
import sys

import pytest

from maskboard import Client
from tests.journeys.test_tutorials import examples
from tests.support.clips import files_of, moving_boxes, write_folder
from tests.support.services import wait_until

pytestmark = [pytest.mark.slow, pytest.mark.unforked]

REFERENCE = "cells/main/test"
# Each box is 20 pixels wide, so a shift of k gives a J of (20 - k) / (20 + k), and a Dice of 1 - k / 20.
SHIFTS = {"dish-1": 2, "dish-2": 5, "dish-3": 10}


def follow(page, deployment):
    """Do what a page says, and give what it printed. Only the server's port differs."""
    printed = ""
    for language, code in examples(page):
        if language == "yaml":
            (deployment.folder / "cells.yaml").write_text(code)
        elif language == "python" and "class " in code:
            (deployment.folder / "cells.py").write_text(code)
        elif language == "python":
            command = [sys.executable, "-c", code]
            subprocess.run(command, cwd=deployment.folder, env=deployment.environment(), check=True)
        elif language == "sh":
            for program, *args in map(shlex.split, code.replace("$PWD", str(deployment.folder)).splitlines()):
                if program == "export":
                    deployment.settings.update([args[0].split("=")])
                elif args == ["serve"]:
                    deployment.serve()
                else:
                    assert program == "maskboard"
                    printed += deployment.run(*args)
    return printed


@pytest.fixture
def lab(deployment):
    """A deployment in a folder that holds a truth and a method's masks."""
    true = {name: moving_boxes(1) for name in SHIFTS}
    write_folder(deployment.folder / "cells/Annotations", files_of(true))
    predicted = {name: moving_boxes(1, offset=shift) for name, shift in SHIFTS.items()}
    write_folder(deployment.folder / "results", files_of(predicted))
    return deployment


def entry_of_a_team(lab):
    with Client(lab.url, *lab.tokens("ada")) as client:
        client.wait(client.submit(REFERENCE, lab.folder / "results")["id"])
        wait_until(lambda: not client.leaderboard(REFERENCE)["intervals_pending"], 60, "the interval")
        (entry,) = client.leaderboard(REFERENCE)["entries"]
    return entry


def test_from_a_folder_of_masks_to_a_challenge(lab):
    printed = follow("how-to/your-dataset.md", lab)

    j = round(sum((20 - k) / (20 + k) for k in SHIFTS.values()) / 3, 3)
    assert f"{j:.3f}" in printed
    assert entry_of_a_team(lab)["scores"]["J-Mean"] == j


def test_adding_a_measure(lab):
    (challenge,) = (code for language, code in examples("how-to/your-dataset.md") if language == "yaml")
    (lab.folder / "cells.yaml").write_text(challenge)
    lab.run("challenge", "apply", "cells.yaml")
    (lab.folder / "cells.yaml").write_text(challenge.replace("semi-supervised", "cells"))

    printed = follow("how-to/add-a-measure.md", lab)

    assert re.search(r"0\.500 +0\.717", printed) and "not official" in printed
    entry = entry_of_a_team(lab)
    assert (entry["scores"]["Worst"], entry["scores"]["Dice"]) == (0.5, 0.717)
    assert entry["interval"]["low"] == 0.5 < entry["interval"]["high"]  # No draw's worst video is worse.
