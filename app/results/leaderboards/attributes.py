"""Each entry's score with and without each attribute."""

from sqlalchemy import select

from maskboard.app.challenges.models import Phase
from maskboard.app.kit.backend import Db
from maskboard.app.kit.derived import store
from maskboard.app.results.analysis.service import by_attribute_recipes
from maskboard.app.results.leaderboards.schemas import EntryAttributesOut, LeaderboardOut
from maskboard.app.submissions.models import Evaluation, Submission
from maskboard.app.submissions.visibility import sight
from maskboard.app.teams.viewers import Viewer


def by_attribute(db: Db, phase: Phase, viewer: Viewer, board: LeaderboardOut) -> list[EntryAttributesOut]:
    """Means over a few sequences are as telling as scores by object, and are shown only where those are.

    Raises NotReady.
    """
    seen = sight(phase, viewer)
    if not (seen.objects and board.entries and phase.benchmark.takes_uploads):
        return []
    runs = select(Evaluation.id, Submission.public_id).select_from(Submission).join(Submission.evaluation)
    runs = runs.where(Submission.public_id.in_([entry.submission_id for entry in board.entries]))
    public_ids: dict[int, str] = dict(db.execute(runs).all())
    recipes = by_attribute_recipes(db, phase, list(public_ids), seen.decimals)
    ready = store.fetch_all(db, recipes, "attributes")
    if len(ready) < len(recipes):
        raise store.NotReady
    tables = {public_ids[recipe.evaluation_id]: parts.get("attributes") for recipe, parts in ready.items()}
    return [
        EntryAttributesOut(
            rank=entry.rank, team=entry.team, submission_id=entry.submission_id, attributes=table
        )
        for entry in board.entries
        if (table := tables.get(entry.submission_id))
    ]
