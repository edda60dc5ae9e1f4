"""The demo's interactive entries: the scribble-following baseline, played through the server's own rules."""

import io
import secrets
import time
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from maskboard.app.challenges.models import Phase
from maskboard.app.interactive import closing, interactions, referee, service
from maskboard.app.interactive.schemas import InteractionIn
from maskboard.app.kit.backend import Db
from maskboard.app.kit.database import utcnow
from maskboard.app.submissions.schemas import Description
from maskboard.app.teams.viewers import Viewer
from maskboard.scoring.interactive.baseline import segment
from maskboard.scoring.interactive.rle import encode_masks
from maskboard.scoring.protocols import SESSION_PROTOCOL
from maskboard.scoring.truth.opening import open_truth

Videos = dict[str, NDArray[np.uint8]]


def read_videos(path: Path, subset: str) -> Videos:
    with open_truth(path, SESSION_PROTOCOL, subset=subset) as truth:
        return {
            name: np.array([Image.open(io.BytesIO(truth.read_image(name, n) or b"")) for n in facts.frames])
            for name, facts in truth.sequences.items()
        }


def play_baseline(db: Db, phase: Phase, viewer: Viewer, videos: Videos, reach: int) -> None:
    about = Description(
        method=f"Follow the scribbles, reach {reach}",
        description="A colour-matching baseline, run on the synthetic videos when this demo started.",
    )
    session = service.open_session(db, phase, viewer, secrets.token_hex(32), about)
    objects = service.objects_of(session.truth)
    for sequence, index in service.samples_of(session.truth):
        scribbles: list[Any] = [referee.starting_scribble(db.backend, session.truth.file, (sequence, index))]
        service.start_sample(db, session, viewer, (sequence, index))
        for interaction in range(1, session.max_interactions + 1):
            began = time.perf_counter()
            masks = segment(videos[sequence], scribbles, reach=reach)
            sent = InteractionIn(
                sequence=sequence,
                scribble_idx=index,
                interaction=interaction,
                timing=time.perf_counter() - began,
                pred_masks=encode_masks(masks, objects[sequence]),
            )
            task = interactions.prepare(db, session, viewer, interactions.Move.of(sent, utcnow()))
            assert isinstance(task, interactions.PendingTurn)  # no request is repeated
            scribbles.append(interactions.record(db, session, viewer, task, referee.judge(db.backend, task)))
    closing.finish(db, session)
