"""Plant scores, and search everything that each role can fetch."""

import io
import math
import re
import zipfile
from datetime import timedelta
from functools import partial

import httpx2
import pytest
from sqlalchemy import select

from maskboard.app.accounts import mail
from maskboard.app.kit.database import utcnow
from maskboard.app.submissions.models import Evaluation, Purpose, Submission
from maskboard.app.submissions.queue.settling import adopt
from maskboard.app.teams.viewers import Viewer
from tests.support.mailbox import Mailbox
from tests.support.samples import PHASE
from tests.support.services import wait_until
from tests.support.world import World, readable

pytestmark = pytest.mark.slow
PICTURES = re.compile("/frames/|/scribbles/")
OUTSIDERS = ("anonymous", "member", "rival", "other organizer")
TIME = re.compile(
    r'\d\d:\d\d(:\d\d(\.\d+)?)?|"time":\[.*?\]|"observed_seconds":[\d.e-]+|form_key(" value="|=)[\w-]+'
    r'|data:image/[^"]+|otpauth:[^"]+|id="app-key">[A-Z2-7 ]+|name="secret" value="[A-Z2-7]+'
)  # Clocks, the forms' random keys and the key that is offered for a second factor are no scores.


def spellings(world, submission):
    """How its main scores could be written: rounded or cut to four decimals or more, or in percent."""
    scores = world.people["organizer"].get(f"/submissions/{submission}")["scores"]["global"]
    main = [value for name, value in scores.items() if "Recall" not in name and "Decay" not in name]
    assert all(0 < value < 1 for value in main)
    cut = [math.floor(value * 10**4) / 10**4 for value in main]
    return {form for value in main + cut for form in (f"{value:.4f}", f"{100 * value:.2f}%")}


def texts(world, role, containing=""):
    answers = world.fetch_everything(role, containing)
    return {pattern: TIME.sub("", readable(answer)) for pattern, answer in answers.items()}


def found(texts, needles):
    return [where for where, text in texts.items() if any(needle in text for needle in needles)]


@pytest.mark.parametrize(
    "scores, interactive", [("hidden", False), ("own", False), ("own", True), ("hidden", True)]
)
def test_a_planted_score_is_found_only_after_the_reveal(make_site, scores, interactive):
    with Mailbox() as mailbox:
        world = World(make_site(**mailbox.settings), interactive=interactive, scores=scores)
        with world.site.db() as db:
            mail.send_due(db)
    planted = spellings(world, world.submission)
    assert found(texts(world, "organizer"), planted)  # and every cache is now warm
    for role in OUTSIDERS:
        assert bool(found(texts(world, role), planted)) == ((scores, role) == ("own", "member")), role
    mails = {
        number: f"{sent['Subject']} {sent.get_content()}" for number, sent in enumerate(mailbox.messages)
    }
    assert len(mails) == 3
    assert found(mails, planted) == ([0] if scores == "own" else [])
    archived = {"site": readable(world.people["organizer"].api.get("/challenges/davis/site.zip"))}
    assert not found(archived, planted)

    world.apply(scores=scores, reveal_at=(utcnow() + timedelta(seconds=1)).isoformat())
    wait_until(lambda: not world.site.anonymous.get(f"{PHASE}/leaderboard")["hidden"])
    for role in OUTSIDERS:
        assert {place.rpartition("/")[2] for place in found(texts(world, role, "/leaderboard"), planted)} >= {
            "leaderboard",
            "embed",
            "leaderboard.csv",
            "leaderboard.tex",
        }
    assert found({"export": world.people["member"].api.get("/account/export").text}, planted)
    archived = {"site": readable(world.people["organizer"].api.get("/challenges/davis/site.zip"))}
    assert found(archived, planted)


def test_an_imported_score_is_as_blind_as_any_and_as_rounded(site):
    world = World(site, scores="own", decimals=4)
    old = {"file": b"team,J&F-Mean\nOurs,0.135792"}
    world.people["organizer"].api.post(f"{PHASE}/past-results", files=old).raise_for_status()
    for role in ("anonymous", "member"):
        assert not found(texts(world, role), ["0.1357", "0.1358"])
    world.apply(decimals=4)
    public = texts(world, "anonymous")
    assert found(public, ["0.1358"]) and not found(public, ["0.13579"])


def test_the_search_finds_a_leak_planted_in_the_archived_site(site, monkeypatch):
    world = World(site, scores="hidden")
    planted = spellings(world, world.submission)
    monkeypatch.setattr("maskboard.app.organizing.exports.site.Viewer", partial(Viewer, is_organizer=True))
    leaking = world.people["organizer"].api.get("/challenges/davis/site.zip")
    wrapped = io.BytesIO()
    with zipfile.ZipFile(wrapped, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("site.zip", leaking.content)
    nested = httpx2.Response(200, content=wrapped.getvalue())  # with no media type

    assert found({"site": readable(leaking), "nested": readable(nested)}, planted) == ["site", "nested"]


def exchange_results(site, first, second):
    """As if each had been scored as the other was. They are new evaluations, so no cache can hide it."""
    with site.db() as db:
        pair = [db.scalar(select(Submission).filter_by(public_id=id_)).evaluation for id_ in (first, second)]
        for kept, other in (pair, pair[::-1]):
            same = {
                name: getattr(kept, name)
                for name in ("submission", "truth", "status", "finished_at", "notes")
            }
            swapped = {name: getattr(other, name) for name in ("scores", "objects", "record", "mask_digest")}
            db.add(run := Evaluation(purpose=Purpose.RESCORE, **same, **swapped))
            adopt(db, run)
        db.commit()


@pytest.mark.parametrize("scores", ["hidden", "own"])
def test_no_answer_depends_on_a_hidden_score(site, scores):
    """So no order, rank, mark or chart gives one away. The member's best and worst lie around the rival's."""
    world = World(site, scores=scores)
    roles = [role for role in OUTSIDERS if (scores, role) != ("own", "member")]
    before = {role: texts(world, role) for role in (*roles, "organizer")}
    exchange_results(site, world.submission, world.second)

    def changed(role):
        return [pattern for pattern, text in texts(world, role).items() if text != before[role][pattern]]

    assert {role: changed(role) for role in roles} == {role: [] for role in roles}
    assert any(pattern.endswith("/leaderboard") for pattern in changed("organizer"))


def test_a_team_cannot_tell_whether_it_leads_where_it_sees_only_its_own(site):
    world = World(site, scores="own")
    better = world.people["other organizer"]
    better.api.post("/challenges/davis/team/terms", json={})
    elsewhere = better.submit(site.samples.results(0.99))["id"]
    better.api.patch(f"/submissions/{elsewhere}", json={"listed": False}).raise_for_status()
    before = texts(world, "member")
    exchange_results(site, world.rival_submission, elsewhere)
    assert world.people["organizer"].get(f"{PHASE}/leaderboard")["entries"][0]["team"] == "Theirs"
    assert texts(world, "member") == before


@pytest.mark.parametrize("interactive", [False, True])
def test_no_route_gives_more_decimals_or_detail_than_the_phase_allows(site, interactive):
    world = World(site, interactive=interactive, decimals=2, detail="global")
    exact = world.people["organizer"].get(f"/submissions/{world.submission}")["scores"]
    assert exact["objects"]
    assert world.people["member"].get(f"/submissions/{world.submission}")["scores"]["objects"] == {}
    for role in OUTSIDERS:
        seen = {pattern: text for pattern, text in texts(world, role).items() if not PICTURES.search(pattern)}
        assert {
            pattern: long for pattern, text in seen.items() if (long := re.findall(r"\b0\.\d{3,}", text))
        } == {}
