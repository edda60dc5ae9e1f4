"""Scored submissions with chosen scores, put straight into the database."""

from sqlalchemy import select

from maskboard.app.submissions.models import Evaluation, Purpose, Status, Submission
from maskboard.app.submissions.queue.settling import adopt
from maskboard.app.teams.models import Approval, Team
from maskboard.scoring.evaluation.results import ObjectResult, Result


def plant(site, team, j, f=None, *, baseline=False, **columns):
    """`j` and `f` are a score for each sequence, or one for all of twelve. Returns the submission's id."""
    js, fs = ([s] * 12 if isinstance(s, int | float) else s for s in (j, j if f is None else f))
    scores = enumerate(zip(js, fs, strict=True))
    with site.db() as db:
        phase = site.phase(db)
        rows = (ObjectResult(f"s{n}", 1, (1,), (j,), (f,), protocol=phase.protocol) for n, (j, f) in scores)
        result = Result(tuple(rows))
        owner = db.scalar(select(Team).where(Team.name == team)) or Team(
            name=team,
            name_key=team,
            challenge=phase.challenge,
            approval=Approval.APPROVED,
            is_baseline=baseline,
        )
        submission = Submission(phase=phase, team=owner, **columns)
        evaluation = Evaluation(
            submission=submission,
            purpose=Purpose.SCORE,
            truth=phase.truth,
            status=Status.FINISHED,
            is_current=True,
            scores=result.global_scores,
            objects=result.to_json()["objects"],
            record=result.to_record(),
        )
        db.add(evaluation)
        adopt(db, evaluation)
        db.commit()
        return submission.public_id


def change(site, public_id, *, of_team=False, **columns):
    with site.db() as db:
        submission = db.scalar(select(Submission).where(Submission.public_id == public_id))
        for name, value in columns.items():
            setattr(submission.team if of_team else submission, name, value)
        db.commit()


def member(site, team):
    """A person in a new team of that name."""
    person = site.user(f"{team}-member")
    site.team(team, person)
    return person
