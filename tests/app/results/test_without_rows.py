"""A real server is given a protocol with no rows and no pictures, whose figures are pooled counts."""

import csv
import io
import shutil
import zipfile
from types import SimpleNamespace

import pytest
import yaml
from playwright.sync_api import expect

from maskboard.app.accounts import credentials
from maskboard.app.accounts.models import CredentialKind
from maskboard.app.accounts.service import get_user
from tests.support import pooled
from tests.support.browser import serious_violations
from tests.support.deployment import Deployment
from tests.support.services import wait_until

pytestmark = pytest.mark.slow

TRACK = "/challenges/zoo/tracks/main"
DETAILED, PLAIN = f"{TRACK}/phases/detailed", f"{TRACK}/phases/plain"
# The truth has 35 things in 11 videos. GOOD adds two false ones, and POOR misses one in each video.
GOOD, POOR = {"false": 2}, {"missed": 1}
GOOD_F1, POOR_F1 = 70 / 72, 48 / 59


def get(api, path, **params):
    response = api.get(path, params=params)
    assert response.status_code == 200, response.text
    return response


def submit(api, file, phase=DETAILED):
    sent = api.post(f"{phase}/submissions", files={"file": (file.name, file.read_bytes())})
    assert sent.status_code == 202, sent.text
    path = f"/submissions/{sent.json()['id']}"
    wait_until(lambda: api.get(path).json()["status"] not in ("queued", "running"), 120, "a verdict")
    assert api.get(path).json()["status"] == "finished", api.get(path).text
    return path


def entries(api, phase=DETAILED):
    wait_until(lambda: not get(api, f"{phase}/leaderboard").json()["intervals_pending"], 120, "intervals")
    return get(api, f"{phase}/leaderboard").json()["entries"]


def deployed(folder):
    deployment = Deployment(folder, protocol_path=folder / "pooled.py")
    shutil.copy(pooled.__file__, folder)
    deployment.forks = False  # A forked process may have looked for protocols already.
    return deployment


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    folder = tmp_path_factory.mktemp("without-rows")
    pooled.write_truth(folder / "truth.zip")
    tags = {"sequences": {"zoo/large": ["OCC"], "clip_1": ["OCC"], "clip_3": [], "clip_4": []}}
    phase = {"title": "Dev", "truth": {"path": "truth.zip", "attributes": tags}}
    phases = [phase | {"slug": "detailed", "detail": "objects"}, phase | {"slug": "plain"}]
    track = {"slug": "main", "title": "Main", "protocol": "pooled", "phases": phases}
    (folder / "zoo.yaml").write_text(yaml.safe_dump({"slug": "zoo", "title": "Zoo", "tracks": [track]}))
    good, poor = (
        pooled.write_results(folder / "good.zip", **GOOD),
        pooled.write_results(folder / "poor.zip", **POOR),
    )

    with deployed(folder) as deployment:
        deployment.run("challenge", "apply", "zoo.yaml")
        deployment.serve()
        (admin,), (ann, bob) = deployment.tokens("admin", admin=True), deployment.tokens("ann", "bob")
        with deployment.api(admin) as admin, deployment.api(ann) as ann, deployment.api(bob) as bob:
            submit(bob, poor)
            paths = {"good": submit(ann, good), "poor": submit(ann, poor), "plain": submit(ann, poor, PLAIN)}
            yield SimpleNamespace(deployment=deployment, admin=admin, ann=ann, **paths)


@pytest.fixture
def page_of(world, browser):
    def page(name, **options):
        with world.deployment.backend() as backend, backend.session() as db:
            session = credentials.issue(db, get_user(db, name), CredentialKind.SESSION)
        context = browser.new_context(base_url=world.deployment.url, **options)
        context.add_cookies([{"name": "maskboard_session", "value": session, "url": world.deployment.url}])
        return context.new_page()

    return page


def test_the_board_has_pooled_scores_intervals_and_ties(world):
    first, second = entries(world.admin)
    assert [first["scores"]["F1"], second["scores"]["F1"]] == [GOOD_F1, POOR_F1]
    assert second["interval"]["low"] < POOR_F1 < second["interval"]["high"] < 1 == first["interval"]["high"]
    assert first["tied_with_leader"] and second["tied_with_leader"] is False

    # The states are exact, so a team's bounds have a decimal fewer than its scores.
    shown = entries(world.ann)[1]
    low, high = (second["interval"][end] * 100 // 1 for end in ("low", "high"))
    assert (shown["scores"]["F1"], shown["interval"]) == (0.814, {"low": low / 100, "high": (high + 1) / 100})


def test_a_result_is_explained_to_those_who_may_see_rows(world):
    analysis = get(world.ann, f"{world.poor}/analysis").json()
    table, plot = analysis["explanation"]
    assert table["rows"] == {"cat": [0.828], "dog": [0.87], "<b>owl</b>": [0.571]}
    assert len(plot["lines"]["Precision"]) == 3
    assert analysis["attributes"] == {"OCC": {"with": 0.952, "without": 0.5, "gain": -0.452, "sequences": 2}}
    assert (analysis["objects"], analysis["sequences"], analysis["worst_frames"]) == ({}, [], [])

    plain = get(world.ann, f"{world.plain}/analysis").json()
    assert "explanation" not in plain and plain["attributes"] is None
    assert plain["interval"] == analysis["interval"]
    assert get(world.admin, f"{world.plain}/analysis").json()["explanation"][0]["rows"]["dog"] == [20 / 23]


def test_two_results_are_compared(world):
    other = {"with": world.poor.rpartition("/")[2]}
    exact, shown = (get(api, f"{world.good}/comparison", **other).json() for api in (world.admin, world.ann))
    assert exact["difference"]["value"] == pytest.approx(GOOD_F1 - POOR_F1)
    assert 0 < exact["difference"]["p_value"] <= 1 and shown["difference"]["p_value"] is None
    assert (shown["difference"]["value"], shown["wins"], shown["objects"]) == (0.158, None, {})


def test_organizers_get_the_hardest_sequences_and_nobody_gets_pictures(world):
    analysis = get(world.admin, f"{DETAILED}/analysis").json()
    assert analysis["hardest_sequences"][0] == {"sequence": "clip_0", "mean": 0.5, "best": 1, "worst": 0}
    assert analysis["hardest_sequences"][-1]["sequence"] == "zoo/large"
    assert analysis["correlations"] == []
    for path in ("sequences/clip_0", "sequences/clip_0/frames/0"):
        assert world.admin.get(f"{world.good}/{path}").json()["code"] == "no_pictures"


def test_every_page_opens(world, page_of):
    comparison = f"{world.good}/comparison?with={world.poor.rpartition('/')[2]}"
    for api in (world.ann, world.admin):
        for path in (f"{world.poor}/analysis", f"{world.plain}/analysis", comparison):
            assert api.get(path).status_code == 200
    page = page_of("admin")
    tabs = ("", "/leaderboard", "/submissions", "/analysis", "/truth", "/settings", "/past-results")
    others = ("/", "/challenges/zoo", "/challenges/zoo/dashboard", f"{world.good}/evaluations", comparison)
    for path in (*(DETAILED + tab for tab in tabs), *others):
        assert page.goto(path).status == 200, path
        assert "PNG" not in page.locator("main").inner_text()

    page = page_of("ann", viewport={"width": 375, "height": 800})
    page.goto(world.poor)
    expect(page.get_by_role("region", name="F1 by kind")).to_contain_text("<b>owl</b>")
    expect(page.get_by_text("Precision of each kind").first).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
    assert serious_violations(page) == []
    page.goto(world.plain)
    expect(page.locator("#analysis")).to_contain_text("This phase shows only the global scores.")
    assert "owl" not in page.content()


def test_it_is_exported(world):
    for name in ("leaderboard.csv", "submissions.csv"):
        text = get(world.admin, f"{DETAILED}/{name}").content.decode("utf-8-sig")
        assert {float(row["F1"]) for row in csv.DictReader(io.StringIO(text))} == {GOOD_F1, POOR_F1}
    assert "0.972" in get(world.ann, f"{DETAILED}/leaderboard.tex").text
    with zipfile.ZipFile(io.BytesIO(get(world.admin, "/challenges/zoo/site.zip").content)) as site:
        assert b"0.972" in site.read("zoo-site/leaderboard-1-main-detailed.html")
    with zipfile.ZipFile(io.BytesIO(get(world.admin, f"{DETAILED}/entries.zip").content)) as zips:
        assert len(zips.namelist()) == 3


def test_a_backup_keeps_the_states_and_the_copy_can_be_rescored(world, tmp_path):
    before = entries(world.admin)
    world.deployment.run("backup", tmp_path / "backup.zip")
    with deployed(tmp_path) as copy:
        copy.run("restore", "backup.zip")
        copy.serve()
        with copy.api(*copy.tokens("root", admin=True)) as admin:
            assert entries(admin) == before

            truth = pooled.write_truth(tmp_path / "new.zip", pooled.THINGS | {"zoo/empty": [0, 0]})
            sent = admin.post(f"{DETAILED}/truth", files={"file": ("new.zip", truth.read_bytes())})
            assert sent.is_success, sent.text
            wait_until(lambda: not get(admin, f"{DETAILED}/rescore").json()["waiting"], 120, "the rescore")
            admin.post(f"{DETAILED}/rescore/switch", params={"confirm": True}).raise_for_status()
            first, second = entries(admin)
            assert (first["scores"]["F1"], first["interval"]) == (1, {"low": 1, "high": 1})
            assert second["scores"]["F1"] == 48 / 61
