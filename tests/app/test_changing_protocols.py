"""A track whose protocol gets a new version, breaks, or is removed."""

import csv
import io

import pytest
from sqlalchemy import select

from maskboard.app.challenges import models
from maskboard.app.kit.derived import store
from maskboard.app.kit.derived.models import Derivation
from maskboard.app.results.analysis.intervals import EntryStanding
from maskboard.app.submissions.models import Evaluation
from maskboard.app.submissions.queue import outcomes
from maskboard.scoring.protocols import PROTOCOLS
from maskboard.worker.deriving import Deriver
from tests.support import changing_protocols as cells
from tests.support.databases import saved_rows
from tests.support.pages import words
from tests.support.samples import PHASE
from tests.support.world import World, routes

NEED_THE_PROTOCOL = ("/analysis", "/comparison", "/sequences/")


@pytest.fixture
def install():
    """Put a protocol in place under a name, or with None remove it, as a restart would."""
    before = dict(PROTOCOLS)

    def put(kind, name="cells"):
        PROTOCOLS.pop(name, None)
        if kind:
            PROTOCOLS[name] = kind()
        models._with_options.cache_clear()

    yield put
    PROTOCOLS.data = before
    models._with_options.cache_clear()


@pytest.fixture
def people(site, install):
    """An organizer, and two teams with a score by the first version."""
    install(cells.First)
    site.apply(track={"protocol": "cells", "rank_by": "J-Mean", "columns": ["J-Mean"]}, max_submissions=5)
    a, b = site.user("team-a"), site.user("team-b")
    a.submit(site.samples.results(0.95))
    b.submit(site.samples.results(0.5))
    return site.organizer(), a, b


def versions(board):
    return {entry["team"]: entry["protocol_version"] for entry in board["entries"]}


@pytest.mark.both_databases
def test_a_new_version_is_marked_until_a_previewed_rescore(site, install, people):
    organizer, a, b = people
    board = a.get(f"{PHASE}/leaderboard")
    assert (versions(board), board["caveats"]) == ({"team-a": 1, "team-b": 1}, [])
    assert organizer.api.post(f"{PHASE}/rescore").json()["code"] == "nothing_to_rescore"

    install(cells.Second)
    site.user("team-c").submit(site.samples.results(0.8))
    Deriver(site.backend).drain()
    board = a.get(f"{PHASE}/leaderboard")
    assert versions(board) == {"team-a": 1, "team-b": 1, "team-c": 2}
    assert [entry["team"] for entry in board["entries"] if entry["interval"]] == ["team-c"]
    (caveat,) = board["caveats"]
    assert a.get(f"{PHASE}/leaderboard", offset=2, limit=1)["caveats"] == [caveat]
    page = words(a.browser.get(f"{PHASE}/leaderboard"))
    assert caveat in page
    assert "team-b version 1" in page
    assert "team-b version 1" in words(a.browser.get("/challenges/davis"))
    assert "team-b (version 1)" in a.api.get(f"{PHASE}/leaderboard.tex").text
    rows = csv.DictReader(io.StringIO(a.api.get(f"{PHASE}/leaderboard.csv").text))
    assert [row["protocol_version"] for row in rows] == ["1", "1", "2"]
    (offer,) = organizer.get("/challenges/davis/dashboard")["rescores_offered"]
    assert "Rescore and preview" in words(organizer.browser.get(offer["path"]))

    for _double_click in range(2):
        assert organizer.api.post(f"{PHASE}/rescore").json()["waiting"] == 3
    site.work()
    assert a.get(f"{PHASE}/leaderboard")["entries"] == board["entries"]
    previewed = [change["team"] for change in organizer.get(f"{PHASE}/rescore")["changes"]]
    assert "Switch to the new version" in words(organizer.browser.get(offer["path"]))
    assert "by the new version now" in words(organizer.post_form(f"{PHASE}/rescore/switch"))

    board = a.get(f"{PHASE}/leaderboard")
    assert list(versions(board)) == previewed == ["team-b", "team-c", "team-a"]
    assert (set(versions(board).values()), board["caveats"]) == ({2}, [])
    assert organizer.get("/challenges/davis/dashboard")["rescores_offered"] == []
    assert b.get(f"{PHASE}/quota")["used"] == 1
    assert "moved to a new version" in words(b.browser.get(f"{PHASE}/submissions"))


def test_a_track_without_its_protocol_keeps_its_board_and_refuses_uploads(site, install, people):
    organizer, a, _ = people
    before = a.get(f"{PHASE}/leaderboard")
    install(None)
    assert site.anonymous.browser.get("/").status_code == 200
    without_intervals = [entry | {"interval": None, "tied_with_leader": None} for entry in before["entries"]]
    assert a.get(f"{PHASE}/leaderboard") == before | {"entries": without_intervals}
    refusal = a.upload()
    assert (refusal.status_code, refusal.json()["code"]) == (409, "protocol_missing")
    cause = refusal.json()["detail"]
    assert "protocol cells, which is not installed" in cause
    assert cause in words(a.browser.get(PHASE))
    assert organizer.get("/challenges/davis/dashboard")["missing_protocols"] == [cause]
    assert a.get(f"{PHASE}/quota")["used"] == 1
    assert "cells (not installed)" in words(organizer.browser.get("/challenges/davis/tracks/main/settings"))
    assert organizer.api.patch(f"{PHASE}/settings", json={"title": "Renamed"}).status_code == 200

    install(cells.First)
    assert a.submit()["status"] == "finished"


class Renewed(cells.Second):
    name = "semi-supervised"


@pytest.mark.slow
@pytest.mark.parametrize("kind", [None, Renewed], ids=["missing", "new version"])
def test_every_page_keeps_working(site, install, kind):
    world = World(site)
    roles = ("member", "admin")
    before = {role: world.fetch_everything(role) for role in roles}
    with site.db() as db:  # What was derived would hide a page that needs the protocol.
        db.query(Derivation).delete()
        db.commit()
    install(kind, "semi-supervised")
    Deriver(site.backend).drain()
    broken = [
        (role, pattern, answer.status_code)
        for role in roles
        for pattern, answer in world.fetch_everything(role).items()
        if answer.status_code != before[role][pattern].status_code
        and not (answer.status_code == 409 and any(part in pattern for part in NEED_THE_PROTOCOL))
    ]
    with saved_rows(site.backend.engine) as put_back:
        for method, pattern in routes(site.app):
            if method != "GET" and ("{challenge}" in pattern or "/submissions/" in pattern):
                if (status := world.call("admin", method, pattern).status_code) >= 500:
                    broken.append((method, pattern, status))
                put_back()
    assert not broken, "\n".join(map(str, broken))


@pytest.mark.both_databases
def test_a_worker_without_the_protocol_leaves_its_work_to_another(site, install, people):
    _, a, _ = people
    path = f"/submissions/{a.upload().json()['id']}"
    with site.db() as db:
        first = db.scalar(select(Evaluation.id).order_by(Evaluation.id))
        standing = EntryStanding(first, first, "F-Mean", 3)
        store.want(db, [standing])

    def state():
        site.work()
        Deriver(site.backend).drain()
        with site.db() as db:
            return a.get(path)["status"], bool(store.read(db, [standing], "standing").get(standing))

    install(None)
    assert state() == ("queued", False)
    install(cells.First)
    assert state() == ("finished", True)


@pytest.mark.parametrize(
    ("kind", "shown"),
    [
        (cells.Raising, "in divide_by_zero"),
        (cells.NanInAFrame, "nan for misses"),
        (cells.NanInARow, "nan for Misses"),
        (cells.NanInAll, "nan for J-Mean"),
    ],
)
def test_an_authors_fault_fails_the_run_and_costs_no_attempt(site, install, monkeypatch, kind, shown):
    monkeypatch.setattr(outcomes, "MAX_TRIES", 1)
    install(kind)
    site.apply(track={"protocol": "cells"}, max_submissions=5)
    team = site.user("team-a")
    submission = team.submit()
    assert (submission["status"], team.get(f"{PHASE}/quota")["used"]) == ("failed", 0)
    (run,) = site.organizer().get(f"/submissions/{submission['id']}/evaluations")["items"]
    assert "Traceback" in run["error"]
    assert shown in run["error"]
    assert shown not in str(submission) + team.browser.get(f"/submissions/{submission['id']}").text
