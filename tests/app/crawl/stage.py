"""A challenge in mid-run that has something of every kind to give away or to lose."""

import sys
import zipfile
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

from sqlalchemy import select, update

from maskboard.app.challenges.models import Phase
from maskboard.app.kit.database import utcnow
from tests.app.crawl.crawling import CHALLENGE, PHASES, PLANTED
from tests.support.paperwork import answering, pdf
from tests.support.pictures import picture
from tests.support.truths import rewritten

SCENES = {"dev": 1, "final": 2}
BACKBONE = {"key": "backbone", "text": "Which backbone?", "type": "choice", "choices": ["ResNet", "ViT"]}
HARDWARE = {"key": "hardware", "text": "What did you train on?"}


class Clock:
    """The server's clock, which a test can put forward."""

    def __init__(self, monkeypatch):
        self._start, self._lead = utcnow().replace(second=0, microsecond=0), timedelta()
        shifted = SimpleNamespace(now=lambda zone: datetime.now(zone) + self._lead)
        monkeypatch.setattr(sys.modules[utcnow.__module__], "datetime", shifted)

    def at(self, hour):
        return None if hour is None else (self._start + timedelta(hours=hour)).isoformat()

    def is_before(self, moment):
        return datetime.now(UTC) + self._lead < datetime.fromisoformat(moment)

    @contextmanager
    def ahead(self, lead):
        self._lead = lead
        try:
            yield
        finally:
            self._lead = timedelta()


class Stage:
    """`dev` is public, and so is its truth. `final` is blind and capped, and is revealed as it closes."""

    def __init__(self, site, clock):
        self.site, self.clock, self.visitor = site, clock, site.anonymous
        self._apply()
        self.organizer = site.organizer()
        people = {name: site.user(name) for name in ("member", "rival", "third")}
        self.member = people["member"]
        self.teams = {name: site.team(f"Team of {name}", person) for name, person in people.items()}
        self.own = {slug: self._enter(self.member, slug, 0.83) for slug in PHASES}
        for slug in PHASES:
            self._enter(self.member, slug, 0.52)
            self._enter(people["rival"], slug, 0.61)
        site.work()
        self.first_sequence = {slug: site.samples.scene(SCENES[slug]).videos[0].name for slug in PHASES}
        imported = {"file": b"team,J&F-Mean,J-Mean\nEarlier,0.135792,0.246813"}
        self.organizer.api.post(f"{PHASES['dev']}/past-results", files=imported).raise_for_status()
        figure = {"file": ("figure.png", picture())}
        self.organizer.api.post(f"{CHALLENGE}/images", files=figure).raise_for_status()
        self.first_file = self.organizer.api.get(f"{CHALLENGE}/file").text

    def truth(self, slug, version):
        """The phase's truth, with the masks of frame `version` in frame 2. Version 2 is the original."""
        path = self.site.samples.truth(SCENES[slug])
        with zipfile.ZipFile(path) as original:
            return rewritten(
                path, lambda name, _: original.read(name.replace("00002.png", f"0000{version}.png"))
            )

    @contextmanager
    def revealed(self):
        """Reveal every phase for a moment, behind the server's back."""
        with self.site.db() as db:
            stored = [row._asdict() for row in db.execute(select(Phase.id, Phase.reveal_at))]
            db.execute(update(Phase).values(reveal_at=utcnow()))
            db.commit()
            yield
            db.execute(update(Phase), stored)
            db.commit()

    def _apply(self):
        paperwork = {"questions": [BACKBONE | {"on_board": True}, HARDWARE], "report": "optional"}
        blind = {"scores": "hidden", "max_submissions": 2, "max_per_day": 2}
        dates = {"closes_at": self.clock.at(1), "reveal_at": self.clock.at(1)}
        withheld = {"path": str(self.site.samples.truth(SCENES["final"]))}
        self.site.apply(
            challenge={"pages": [{"slug": "prizes", "title": "Prizes", "text": "![A cup](figure.png)"}]},
            phases={
                "dev": paperwork | {"truth": {"public": True}},
                "final": paperwork | blind | dates | {"truth": withheld},
            },
        )

    def _enter(self, person, slug, quality):
        results = self.site.samples.results(quality, scene=SCENES[slug])
        answers = answering(backbone="ViT", hardware=f"{PLANTED}{person.name}")
        sent = person.upload(results, PHASES[slug], **answers).raise_for_status()
        report = {"file": ("report.pdf", pdf(f"{person.name} in {slug}"))}
        person.api.post(f"{PHASES[slug]}/report", files=report).raise_for_status()
        return sent.json()["id"]
