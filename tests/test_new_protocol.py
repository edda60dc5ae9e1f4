"""A protocol is one file: a real server is given one, which is as unlike DAVIS as it can be."""

import csv
import io
import shutil
import zipfile
from pathlib import Path
from statistics import fmean
from types import SimpleNamespace

import numpy as np
import pytest
import yaml
from markupsafe import escape

from maskboard.app.accounts import credentials
from maskboard.app.accounts.models import CredentialKind
from maskboard.app.accounts.service import get_user
from tests.support.clips import saved, without, write_zip, zipped
from tests.support.deployment import Deployment
from tests.support.services import wait_until

pytestmark = pytest.mark.slow

PHASE = "/challenges/new/tracks/main/phases/dev"
WIDTH, HEIGHT, SIDE = 40, 20, 10
FRAMES = {"ant": 5, "bee": 5, "cat": 5, "dog": 5, "eel": 5, "fox": 3}  # The last has no late frames.
GROUPS = {"0": "common", "1": "common", "2": "rare"}  # by expression
SENTENCE = "the <b>left</b> one & its shadow"
COLUMNS = ["Balanced", "Stray", "Late_stray", "Stray_rare", "Stray_absent"]


def shift(error, video, expression):
    """How many pixels to the right a team with this error draws the square."""
    return error and error + list(FRAMES).index(video) % 3 + 2 * (GROUPS[expression] == "rare")


def stray(error, video, expression):
    return 2 * SIDE * shift(error, video, expression) / (WIDTH * HEIGHT)


def balanced(error):
    return fmean(fmean(stray(error, video, expression) for video in FRAMES) for expression in "02")


def masks(error, prefix=""):
    files = {}
    for video, frames in FRAMES.items():
        for expression in GROUPS:
            mask, left = np.zeros((HEIGHT, WIDTH), np.uint8), 4 * int(expression)
            mask[5 : 5 + SIDE, left + shift(error, video, expression) :][:, :SIDE] = 255
            files |= {f"{prefix}{video}/{expression}/{frame:05d}.png": saved(mask) for frame in range(frames)}
    return files


def submit(api, files):
    sent = api.post(f"{PHASE}/submissions", files={"file": ("results.zip", zipped(files))})
    assert sent.status_code == 202, sent.text
    path = f"/submissions/{sent.json()['id']}"
    wait_until(lambda: api.get(path).json()["status"] not in ("queued", "running"), 120, "a verdict")
    return api.get(path).json()


def get(api, path, **params):
    response = api.get(path, params=params)
    assert response.status_code == 200, response.text
    return response


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    folder = tmp_path_factory.mktemp("new-protocol")
    file = shutil.copy(Path(__file__).parent / "support/new_protocol.py", folder / "pointing.py")
    listing = "".join(f"{video} {name} {GROUPS[name]} {SENTENCE}\n" for video in FRAMES for name in GROUPS)
    write_zip(folder / "truth.zip", masks(0, "masks/") | {"expressions.txt": listing})
    truth = {"path": "truth.zip", "public": True, "attributes": {"sequences": {"ant": ["OCC"], "bee": []}}}
    phase = {"slug": "dev", "title": "Dev", "truth": truth, "detail": "frames", "decimals": 4}
    track = {"slug": "main", "title": "Main", "protocol": "pointing", "phases": [phase]}
    (folder / "new.yaml").write_text(yaml.safe_dump({"slug": "new", "title": "New", "tracks": [track]}))

    with Deployment(folder, protocol_path=file) as deployment:
        deployment.forks = False  # A forked process may have looked for protocols already.
        deployment.run("challenge", "apply", "new.yaml")
        deployment.serve()
        (admin,), (near, far) = deployment.tokens("admin", admin=True), deployment.tokens("near", "far")
        with deployment.api(admin) as admin, deployment.api(near) as near, deployment.api(far) as far:
            copy = submit(far, masks(0))
            far.patch(f"/submissions/{copy['id']}", json={"listed": False}).raise_for_status()
            yield SimpleNamespace(
                deployment=deployment,
                admin=admin,
                near=near,
                copy=copy,
                incomplete=submit(near, without(masks(1), "cat/2/00003")),
                far_result=submit(far, masks(4)),
                near_result=submit(near, masks(1)),
                worse_result=submit(near, masks(5)),
            )


@pytest.fixture(scope="module")
def page(world):
    """Gives a page's HTML as that user sees it."""

    def html(user, path):
        url, cookies = world.deployment.url + path, {"Cookie": f"maskboard_session={sessions[user]}"}
        response = visitor.get(url, headers=cookies)
        assert response.status_code == 200, world.deployment.log.read_text()[-3000:]
        return response.text

    with world.deployment.backend() as backend, backend.session() as db:
        sessions = {
            name: credentials.issue(db, get_user(db, name), CredentialKind.SESSION)
            for name in ("admin", "near")
        }
    with world.deployment.api() as visitor:
        yield html


def test_it_is_checked_and_scored(world):
    assert world.incomplete["status"] == "invalid"
    assert "cat" in world.incomplete["problems"][0]["message"]

    assert world.near_result["status"] == "finished", world.deployment.log.read_text()[-3000:]
    scores = world.near_result["scores"]
    assert list(scores["global"]) == COLUMNS
    assert scores["global"]["Balanced"] == pytest.approx(balanced(1))
    assert scores["global"]["Stray_absent"] is None
    # A row has none of the columns that would tell its group.
    assert scores["objects"]["fox_2"] == {"Stray": stray(1, "fox", "2"), "Late_stray": None}
    assert scores["sentences"]["fox_2"] == SENTENCE


def test_the_lowest_score_leads_and_has_an_interval(world):
    board = get(world.near, f"{PHASE}/leaderboard").json()
    assert (board["columns"], board["ranked_by"]) == (COLUMNS, "Balanced")
    first, second = board["entries"]
    assert (first["rank"], first["submission_id"]) == (1, world.near_result["id"])
    assert (second["rank"], second["team"], second["tied_with_leader"]) == (2, "far", False)
    assert first["interval"]["low"] < balanced(1) < first["interval"]["high"] < second["interval"]["low"]

    for sort, leader in (("Balanced", "near"), ("-Balanced", "far"), ("-Stray_absent", "near")):
        assert get(world.near, f"{PHASE}/leaderboard", sort=sort).json()["entries"][0]["team"] == leader
    records = get(world.near, f"{PHASE}/leaderboard/history").json()["records"]
    assert [record["score"] for record in records] == pytest.approx([balanced(4), balanced(1)])


def test_it_is_shown(world, page):
    board = page("near", f"{PHASE}/leaderboard")
    for text in (f"{balanced(1):.4f}", "It was made up for a test.", "It weighs each group", "lowest first"):
        assert text in board
    result = page("near", f"/submissions/{world.near_result['id']}")
    assert "Balanced" in result and f"{balanced(1):.4f}" in result
    assert "ant/0/00000.png" in page("near", PHASE)
    assert f"{balanced(1):.4f}" in page("near", f"{PHASE}/submissions")
    assert f"{balanced(1):.4f}" in page("near", "/challenges/new")
    assert "18 expressions" in page("admin", f"{PHASE}/truth")
    assert "Pointing (a sentence points at each thing)" in page("admin", "/challenges/new/tracks")


def test_it_is_analysed(world, page):
    path = f"/submissions/{world.near_result['id']}"
    analysis = get(world.near, f"{path}/analysis")
    assert analysis.json()["interval"]["low"] < balanced(1) < analysis.json()["interval"]["high"]
    assert "Stray_common" not in analysis.text
    result = page("near", path)
    assert str(escape(SENTENCE)) in result and SENTENCE not in result
    assert "Stray" in page("near", f"{path}/sequences/ant")
    assert f'href="{path}/sequences/cat?target=2"' in result
    expression = page("near", f"{path}/sequences/cat?target=2")
    assert f'value="3" selected>2: {escape(SENTENCE)}' in expression and "cat_2</bdi>, frame" in expression
    assert "Stray" in page("admin", f"{PHASE}/analysis")
    assert "By attribute" in page("admin", f"{PHASE}/leaderboard")


def test_it_is_exported(world):
    for name in ("leaderboard.csv", "submissions.csv"):
        rows = csv.DictReader(io.StringIO(get(world.admin, f"{PHASE}/{name}").content.decode("utf-8-sig")))
        (row,) = (row for row in rows if row["submission_id"] == world.near_result["id"])
        assert (float(row["Balanced"]), row["Stray_absent"]) == (pytest.approx(balanced(1)), "")
    table = get(world.near, f"{PHASE}/leaderboard.tex").text
    assert r"Late\_stray" in table and r"& -- \\" in table and "not official" in table
    with zipfile.ZipFile(io.BytesIO(get(world.admin, "/challenges/new/site.zip").content)) as site:
        copy = site.read("new-site/leaderboard-1-main-dev.html").decode()
    assert f"{balanced(1):.4f}" in copy and "not official" in copy


def test_a_copy_of_the_truth_is_flagged(world):
    (flag,) = get(world.admin, "/challenges/new/flags").json()["items"]
    assert (flag["kind"], flag["submissions"][0]["submission_id"]) == ("perfect_score", world.copy["id"])
