"""A backup that release 4bae387 wrote, beside what that release answered. Neither file is ever made again.

The data is synthetic, and fills every table that a backup holds. `davis` has questions, reports, a merge, a
baseline, past results, a finished rescore, a hidden final and a queued submission. `later` is by invitation,
and has a rescore that waits for its switch. `scribbles` is interactive, and `draft` is unpublished.
"""

import json
import zipfile

import pytest

from maskboard.app.operations.backups import tables
from maskboard.app.operations.backups.restore import restore
from maskboard.worker.deriving import Deriver
from tests.support.needs import FORMAT_2
from tests.support.site import Person

pytestmark = [pytest.mark.slow, pytest.mark.both_databases]

RELEASED = json.loads(FORMAT_2.with_suffix(".json").read_text(encoding="utf-8"))
# The columns that a later migration rewrites or drops, by table. That migration's own test covers them.
MIGRATED = {"audit_events": ("actor", "actor_id", "subject", "details")}  # privacy/test_stored_log.py


@pytest.fixture
def restored(site):
    restore(site.backend, FORMAT_2)
    return site


def cut_to(released, today):
    """Today's answer, without the fields that were added since."""
    if isinstance(released, dict) and isinstance(today, dict):
        return {key: cut_to(released[key], value) for key, value in today.items() if key in released}
    if isinstance(released, list) and isinstance(today, list) and len(released) == len(today):
        return list(map(cut_to, released, today))
    return today


def test_every_row_and_file_of_the_second_release_comes_back(restored):
    with zipfile.ZipFile(FORMAT_2) as backup, restored.backend.engine.connect() as connection:
        today = tables.reflect(connection)
        for name in json.loads(backup.read("backup.json"))["rows"]:
            released = [
                {column: value for column, value in row.items() if column not in MIGRATED.get(name, ())}
                for row in map(json.loads, backup.read(f"tables/{name}.jsonl").splitlines())
            ]
            rows = [json.loads(tables.to_line(row)) for row in tables.rows_of(connection, today[name])]
            if name == "tracks":  # These two columns became keys of `options`, which leaves out defaults.
                rows = [{"scored_frames": "inner", "objects": "first-frame"} | r["options"] | r for r in rows]
            assert released, name
            assert cut_to(released, rows) == released, name
        files = {name: backup.read(name) for name in backup.namelist() if name.startswith("files/")}
    root = restored.backend.store.root
    assert {f"files/{path.relative_to(root)}": path.read_bytes() for path in root.glob("*/*")} == files


def test_the_second_release_keeps_its_figures_and_its_queue(restored):
    admin, queued = Person(restored, "admin", RELEASED["tokens"]["admin"]), RELEASED["queued"]
    for submission, released in RELEASED["submissions"].items():
        assert cut_to(released, admin.get(f"/submissions/{submission}")) == released
    for phase, released in RELEASED["leaderboards"].items():
        admin.get(f"{phase}/leaderboard")  # While a team waits, workers make only what was asked for.
        Deriver(restored.backend).drain()
        board, expected = admin.get(f"{phase}/leaderboard"), released["entries"]
        if (
            "/mevis-v2/" in phase
        ):  # Its rule has changed. Scores and ranks stay, but intervals need a rescore.
            assert board["protocol_version"] == 2 and "version 1" in board["caveats"][0]
            assert {entry["protocol_version"] for entry in board["entries"]} == {1}
            expected = [entry | {"interval": None, "tied_with_leader": None} for entry in expected]
        assert cut_to(expected, board["entries"]) == expected, phase

    restored.work()

    scored = admin.get(f"/submissions/{queued['id']}")
    assert scored["status"] == "finished"
    assert cut_to(queued["scores"], scored["scores"]) == queued["scores"]
    login = {"name": "user-a", "password": RELEASED["password"]}
    assert restored.anonymous.api.post("/login", json=login).is_success
