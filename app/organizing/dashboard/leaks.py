"""What organizers are told of a truth that their challenge's settings let out."""

from collections.abc import Iterator

from maskboard.app.challenges.models import Challenge
from maskboard.app.kit.database import utcnow
from maskboard.app.organizing.dashboard.schemas import LeakOut
from maskboard.app.organizing.disclosure.leaks import shared_truths, telling_rows


def leaks(challenge: Challenge) -> Iterator[LeakOut]:
    """The leaks that the challenge was stored with, and the secrets that no cap protects."""
    for leak in (*telling_rows(challenge), *shared_truths(challenge, utcnow())):
        yield LeakOut(message=leak.refusal.detail, path=f"{leak.phase.path}/settings")
    for phase in challenge.phases:
        secret = phase.benchmark.yes_or_no_secret
        if secret and not (phase.truth_is_public or phase.max_submissions):
            message = (
                f"{phase.reference} has no cap on attempts in all. With enough of them, the global scores "
                f"alone tell {secret}. Set max_submissions."
            )
            yield LeakOut(message=message, path=f"{phase.path}/settings")
