"""The facts about a challenge's hosted files."""

from collections.abc import Iterator

from maskboard.app.challenges.downloads.models import Audience
from maskboard.app.challenges.hosted_masks import withheld_masks_in
from maskboard.app.challenges.models import Challenge
from maskboard.app.kit.backend import Db
from maskboard.app.organizing.disclosure.facts import Allowed, Fact, Given
from maskboard.scoring.problems.messages import plural

_REACH = {Audience.PARTICIPANTS: 1, Audience.EVERYONE: 2}


def hosting_facts(db: Db, challenge: Challenge) -> Iterator[Fact]:
    for hosted in challenge.files:
        name, audience = hosted.name, hosted.audience
        yield Given(
            ("file", name), {hosted.file.sha256: ""}, f"The hosted file {name} would be lost.", ["file"]
        )
        sentence = f"Everyone could download {name}, without a team or the terms."
        yield Allowed(("file", name), _REACH[audience], sentence, {"audience": audience})
    for phase in challenge.phases:
        for (hosted, digest), count in withheld_masks_in(db, phase).items():
            sentence = (
                f"{hosted.name} holds {plural(count, 'mask')} of the withheld truth of {phase.reference}, "
                f"and {hosted.audience} could download it."
            )
            yield Allowed(
                ("hosted truth", hosted.file.sha256, digest), _REACH[hosted.audience], sentence, unlisted=0
            )
