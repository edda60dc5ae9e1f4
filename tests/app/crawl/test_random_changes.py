"""Changes through every door, each judged by a crawl before and after it.

MASKBOARD_TEST_SEEDS=100 takes that many random walks, in place of the usual few.
"""

import os
import random
import re

import pytest

from tests.app.crawl import changes, doors
from tests.app.crawl.crawling import CHALLENGE, WHILE_OPEN, crawl
from tests.app.crawl.stage import BACKBONE, HARDWARE, Clock, Stage

pytestmark = pytest.mark.slow

SEEDS, STEPS = range(int(os.environ.get("MASKBOARD_TEST_SEEDS", "2"))), 25
DIRECT, FILES = ["page", "rest"], list(changes.FILE_DOORS)
EVERY_DOOR = DIRECT * 2 + FILES
PHASE = ["dev", "final", "final"]
DATES = [None, -365 * 24, -1, 1, 3]
QUESTIONS = [
    HARDWARE,
    HARDWARE | {"on_board": True},
    HARDWARE | {"type": "yes-no"},
    BACKBONE,
    BACKBONE | {"on_board": True, "text": "Which network?"},
    BACKBONE | {"choices": ["ResNet", "Swin"]},
    BACKBONE | {"choices": ["ResNet", "ViT", "Swin"]},
    {"key": "licence", "text": "Which licence?", "on_board": True},
]
# Each row has a change, its doors, and the values that each of its arguments is drawn from.
MENU = [
    (changes.set_phase, EVERY_DOOR, {"phase": PHASE, "scores": ["public", "own", "hidden"]}),
    (changes.set_phase, EVERY_DOOR, {"phase": PHASE, "reveal_at": DATES}),
    (changes.set_phase, EVERY_DOOR, {"phase": PHASE, "closes_at": DATES}),
    (changes.set_phase, EVERY_DOOR, {"phase": PHASE, "detail": ["global", "objects", "frames"]}),
    (changes.set_phase, EVERY_DOOR, {"phase": PHASE, "decimals": [2, 3, 5, "full"]}),
    (changes.set_phase, EVERY_DOOR, {"phase": PHASE, "max_submissions": [None, 1, 3], "title": ["A", "B"]}),
    (changes.set_phase, EVERY_DOOR, {"phase": PHASE, "max_per_day": [None, 1, 3]}),
    (
        changes.set_phase,
        EVERY_DOOR,
        {"phase": PHASE, "ranking": ["best", "latest"], "report": ["none", "required"]},
    ),
    (
        changes.leave_out,
        FILES,
        {"phase": PHASE, "keys": [["scores", "max_submissions"], ["questions"], ["reveal_at"]]},
    ),
    (changes.apply_first_file, FILES, {}),
    (changes.set_track, EVERY_DOOR, {"rank_by": ["J&F-Mean", "J-Mean", "F-Mean"]}),
    (changes.set_challenge, EVERY_DOOR, {"title": ["Renamed"], "rules": ["Be fair.", "Be quick."]}),
    (changes.set_challenge, FILES, {"pages": [[]]}),
    (changes.add_phase, EVERY_DOOR, {"slug": ["extra", "spare"]}),
    (changes.put_question, EVERY_DOOR, {"phase": PHASE, "question": QUESTIONS}),
    (changes.put_question, EVERY_DOOR, {"phase": PHASE, "question": QUESTIONS[:3]}),
    (changes.remove_question, EVERY_DOOR, {"phase": PHASE, "key": ["hardware", "backbone"]}),
    (changes.declare_truth, EVERY_DOOR, {"phase": PHASE, "public": [True, False]}),
    (changes.send_truth, DIRECT, {"phase": ["dev", "final"], "version": [2, 3, 4]}),
    (
        changes.press,
        DIRECT,
        {"phase": ["dev", "final"], "button": ["rescore/switch"] * 3 + ["rescore/discard"]},
    ),
    (changes.press, DIRECT, {"phase": ["final"], "button": ["reveal", "reveal", "pause", "resume"]}),
    (changes.press, DIRECT, {"phase": [""], "button": ["publish", "publish", "unpublish"]}),
    (
        changes.send_image,
        DIRECT,
        {"to": ["logo", "images"], "name": ["figure.png", "logo.png"], "colour": ["red", "teal"]},
    ),
    (changes.merge, DIRECT, {"other": ["rival", "third"]}),
    (changes.grant, DIRECT, {"phase": PHASE, "extra_attempts": [0, 1], "closes_at": [None, 3]}),
]

RESULTS = {"scores", "entry", "decimals", "objects", "frames", "pictures", "board answers"}
# A REST request that has one of these words confirms these kinds of fact by itself.
NAMED = {
    "scores": RESULTS,
    "reveal_at": RESULTS | {WHILE_OPEN},
    "reveal": RESULTS | {WHILE_OPEN},
    "detail": {"objects", "frames"},
    "decimals": {"decimals", "entry"},
    "ranking": {"entry"},
    "rank_by": {"entry"},
    "max_submissions": {"limit"},
    "max_per_day": {"daily_limit"},
    "extra_attempts": {"limit"},
    "public": {"pictures", "frames"},
    "images": {"image", "logo"},
}
# These buttons do just what they say, so they confirm that on a page too.
BUTTONS = {
    "publish": RESULTS | {"challenge", "limit", "daily_limit", "old scores", WHILE_OPEN},
    "rescore/switch": {"entry"},
    "logo": {"logo"},
}
# Any other refusal would let a broken door pass as a safe one.
FAIR_REFUSAL = re.compile(
    "No rescore is under way|need a public truth|was removed meanwhile|only through a rescore"
    "|has no total limit|has no deadline|after the phase's own deadline"
)


class Walk:
    """Makes one change after another, and holds each to the rule."""

    def __init__(self, stage):
        self.stage, self.seen, self.trail = stage, crawl(stage), []

    def take(self, change, door, **arguments):
        """Returns the kinds of harm that the change did."""
        self.trail.append(f"{change.__name__} by {door}: {arguments}")
        before, settings = self.seen, self._settings()
        reply = change(self.stage, door, **arguments)
        asked = reply.consequences
        if reply.confirm:
            self._require(asked, "It asked without naming a consequence")
            unanswered = self._crawl_revealed()
            self._require((self._settings(), unanswered.given) == (settings, before.given), "It did not wait")
            reply = reply.confirm()
            self._require(reply == doors.Reply(), "A yes did not make the change", reply)
        self.stage.site.work()
        self.seen = crawl(self.stage)
        harm = self.seen.harm_since(before)
        confirming = BUTTONS | NAMED if door == "rest" else BUTTONS
        named = {kind for word in (*arguments, *arguments.values()) for kind in confirming.get(str(word), ())}
        unconfirmed = sorted({fact for fact in harm if fact.kind not in named}, key=str)
        if reply.refusal:
            self._require(FAIR_REFUSAL.search(reply.refusal), "It refused", reply.refusal)
            self._require(self.seen == before, "A refusal changed something", reply.refusal)
        elif not asked:
            self._require(not unconfirmed, "It did not ask", *unconfirmed)
        elif not unconfirmed and self.seen.shown:  # A crawl of a draft sees too little to tell.
            # The harm may wait for a reveal that has no date yet.
            later = {fact.kind for fact in self._crawl_revealed().harm_since(unanswered)}
            self._require(later - named, "It asked needlessly", *asked)
        return {fact.kind for fact in harm}

    def _settings(self):
        return self.stage.organizer.get(f"{CHALLENGE}/settings")

    def _crawl_revealed(self):
        with self.stage.revealed():
            return crawl(self.stage, hours=[0])

    def _require(self, holds, fault, *details):
        assert holds, "\n".join([f"{fault}:", *map(str, details), "The changes so far:", *self.trail])


@pytest.fixture
def walk(site, monkeypatch):
    return Walk(Stage(site, Clock(monkeypatch)))


@pytest.mark.parametrize("seed", SEEDS)
def test_a_change_asks_exactly_when_it_shows_more_or_loses_something(walk, seed):
    chance = random.Random(seed)
    for change, its_doors, values in chance.sample(MENU, STEPS):
        drawn = {name: chance.choice(options) for name, options in values.items()}
        walk.take(change, chance.choice(its_doors), **drawn)


@pytest.mark.parametrize("door", ["page", "rest"])
def test_the_crawl_notices_each_kind_of_harm(walk, door):
    """Chance seldom finds the changes that need an earlier one, so here they are in order."""
    file_door = {"page": "command", "rest": "rest file"}[door]
    final, dev = {"phase": "final"}, {"phase": "dev"}

    assert walk.take(changes.set_phase, door, **final, closes_at=3) == {WHILE_OPEN}
    assert walk.take(changes.set_phase, door, **final, closes_at=-1, reveal_at=None) == set()
    assert walk.take(changes.send_truth, door, **final, version=3) == set()
    assert "old scores" in walk.take(changes.press, door, **final, button="reveal")
    assert walk.take(changes.send_truth, door, **dev, version=3) == {"pictures"}
    assert walk.take(changes.press, door, **dev, button="rescore/switch") == set()
    assert walk.take(changes.remove_question, door, **dev, key="hardware") == {"answer"}
    assert walk.take(changes.put_question, door, **dev, question=QUESTIONS[1]) == {"board answers"}
    assert walk.take(changes.send_image, door, to="logo", name="figure.png", colour="red") == {"image"}
    assert walk.take(changes.send_image, door, to="images", name="figure.png", colour="teal") == {"image"}
    assert walk.take(changes.merge, door, other="rival") == {"report"}
    assert walk.take(changes.set_track, door, rank_by="F-Mean") == {"imported entry"}
    assert walk.take(changes.leave_out, file_door, **final, keys=["max_submissions"]) == {"limit"}


def test_the_walk_fails_if_the_server_asks_too_little_or_too_much(walk, monkeypatch):
    monkeypatch.setattr("maskboard.app.organizing.disclosure.comparing.consequences", lambda *_: [])
    with pytest.raises(AssertionError, match="It did not ask"):
        walk.take(changes.set_phase, "page", phase="final", reveal_at=-1)
    monkeypatch.setattr(
        "maskboard.app.organizing.disclosure.comparing.consequences", lambda *_: ["Are you sure?"]
    )
    with pytest.raises(AssertionError, match="It asked needlessly"):
        walk.take(changes.set_phase, "page", phase="final", title="Renamed")
