"""A session played call by call, as the official client would."""

import secrets
from datetime import timedelta

from sqlalchemy import select

from maskboard.app.interactive.models import Session, SessionTurn, Start
from maskboard.scoring.interactive.rle import encode_masks
from maskboard.scoring.interactive.samples import CompressedMasks
from maskboard.scoring.truth.opening import open_truth
from tests.support.samples import PHASE

INTERACTIVE = {"protocol": "interactive"}


def true_masks(path):
    with open_truth(path, "interactive", subset="val") as truth:
        return {name: CompressedMasks(truth, name).open()[:] for name in truth.sequences}


class Player:
    """Its methods give the server's answer, whatever it is. A sample is the first one unless named."""

    def __init__(self, site, person, *, key=None, prefix="/api/v1"):
        self.site, self.key = site, key or secrets.token_hex(32)
        headers = {"User-Key": person.token, "Session-Key": self.key}
        self.http = site.client(f"http://testserver{prefix}{PHASE}/interactive/api", headers=headers)
        self.truth = true_masks(site.samples.truth())
        self.samples = [(name, index) for name in sorted(self.truth) for index in (1, 2, 3)]

    def open(self, **about):
        return self.http.get("/dataset/samples", params=about)

    def start(self, sample=None):
        sequence, index = sample or self.samples[0]
        return self.http.get(f"/dataset/scribbles/{sequence}/{index:03d}")

    def ready(self, **about):
        assert self.open(**about).status_code == self.start().status_code == 200
        return self

    def masks(self, sample=None, rows=20):
        """The truth, without the last frame and the first `rows` rows."""
        masks = self.truth[(sample or self.samples[0])[0]].copy()
        masks[-1] = masks[:, :rows] = 0
        return masks

    def body(self, interaction=1, sample=None, *, masks=None, **fields):
        sequence, index = sample or self.samples[0]
        masks = self.masks(sample) if masks is None else masks
        return {
            "sequence": sequence,
            "scribble_idx": index,
            "interaction": interaction,
            "timing": 10,
            "pred_masks": encode_masks(masks, int(self.truth[sequence].max())),
        } | fields

    def send(self, *args, **fields):
        return self.http.post("/evaluation/interaction", json=self.body(*args, **fields))

    def play(self, *args, **fields):
        return ok(self.send(*args, **fields))

    def report(self):
        return ok(self.http.get("/evaluation/report"))

    def finish(self):
        return ok(self.http.post("/evaluation/finish", json={}))

    def wait(self, seconds):
        """As if this much time had passed for the session."""
        with self.site.db() as db:
            session = db.scalar(select(Session).filter_by(key=self.key))
            session.expires_at -= timedelta(seconds=seconds)
            for model in (Start, SessionTurn):
                for row in db.scalars(select(model).filter_by(session_id=session.id)).all():
                    row.answered_at -= timedelta(seconds=seconds)
            db.commit()


def ok(response):
    assert response.status_code == 200, response.text
    return response.json()


def refusal(response):
    """Its status and code, once it is known to be safe for the official client to evaluate."""
    problem = response.json()
    assert response.status_code >= 400, problem
    assert problem["error"] in ("ValueError", "PermissionError", "LookupError", "RuntimeError")
    assert problem["message"] == [problem["detail"]]
    return response.status_code, problem["code"]
