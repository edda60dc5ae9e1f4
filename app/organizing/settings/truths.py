"""A phase's truth and attributes, as an organizer uploads them."""

import shutil
from enum import Enum, auto
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO

from maskboard.app.accounts.models import User
from maskboard.app.challenges.models import Phase
from maskboard.app.challenges.truths import read_attributes, store_truth
from maskboard.app.kit.backend import Db
from maskboard.app.kit.errors import Conflict, InvalidInput
from maskboard.app.organizing import changes as rules
from maskboard.app.organizing.rescoring import service as rescoring
from maskboard.app.organizing.schemas import TruthChanges, TruthOptions


class UploadEffect(Enum):
    SET = auto()
    SAME_SCORES = auto()
    RESCORING = auto()


def upload(db: Db, actor: User, phase: Phase, content: IO[bytes], options: TruthOptions) -> UploadEffect:
    """Takes effect at once, unless it would change a score: then it starts a rescore."""
    benchmark = phase.benchmark
    db.commit()  # copying gigabytes should hold no transaction open
    with TemporaryDirectory(dir=db.settings.scratch_dir) as scratch:
        source = Path(scratch, "upload.zip")
        with source.open("wb") as copy:
            shutil.copyfileobj(content, copy)
        truth = store_truth(db, source, benchmark, options.set, options.resolution)
    with rules.editing(db, phase.challenge, phase):
        if phase.benchmark != benchmark:
            raise Conflict(
                "The track's protocol or options changed during the check of the truth. Send it again."
            )
        if rules.needs_rescore(db, phase, truth):
            rescoring.start(db, actor, phase, truth)
            return UploadEffect.RESCORING
        if phase.pending_truth is not None:  # the last upload wins
            rescoring.abandon(db, actor, phase)
        same = phase.truth is not None and phase.truth.digest == truth.digest
        rules.set_truth(db, actor, phase, truth)
        return UploadEffect.SAME_SCORES if same else UploadEffect.SET


def change(db: Db, actor: User, phase: Phase, changes: TruthChanges) -> None:
    with rules.editing(db, phase.challenge, phase):
        public = changes.onto({"public": phase.truth_is_public})["public"]
        rules.describe_truth(db, actor, phase, public=public, attributes=phase.attributes)


def set_attributes(db: Db, actor: User, phase: Phase, content: bytes | None) -> None:
    """From a db_info.yaml. None clears them."""
    attributes = None if content is None else read_attributes(content)
    with rules.editing(db, phase.challenge, phase):
        truths = [truth for truth in (phase.truth, phase.pending_truth) if truth]
        names = {sequence["name"] for truth in truths for sequence in truth.summary["sequences"]}
        if (
            attributes
            and names
            and names.isdisjoint([*attributes["sequences"], *attributes["stability_sequences"]])
        ):
            message = f"The attributes file tags none of this truth's sequences, such as {min(names)}."
            raise InvalidInput(message, code="bad_attributes", fields={"file": message})
        rules.describe_truth(db, actor, phase, public=phase.truth_is_public, attributes=attributes)
