"""The leaderboard, narrowed to the entries that gave certain answers. Each keeps its rank."""

from collections.abc import Mapping, Sequence
from typing import Annotated

from fastapi import Depends, Query, Request
from sqlalchemy import select

from maskboard.app.challenges.models import Phase
from maskboard.app.challenges.questions import AnswerType, PhaseQuestion
from maskboard.app.kit.backend import Db
from maskboard.app.kit.errors import InvalidInput
from maskboard.app.kit.text import name_key
from maskboard.app.submissions import answers
from maskboard.app.submissions.models import Submission
from maskboard.app.submissions.standings import Window, entries


async def _wanted(request: Request) -> answers.Answers:
    return {key: text for key, text in answers.in_fields(request.query_params).items() if text.strip()}


AnswerFilterDep = Annotated[answers.Answers, Depends(_wanted)]
WithImported = Annotated[bool, Query(description="false ranks only the entries that were scored here.")]


def read_filter(visible: Sequence[PhaseQuestion], typed: Mapping[str, str]) -> answers.Answers:
    """A filter would give an answer away, so it takes only the questions whose answers the viewer sees."""
    questions, wanted = {question.key: question for question in visible}, {}
    for key, text in typed.items():
        field = answers.FIELD + key[:64]
        if key not in questions:
            raise InvalidInput.at(field, f"This board filters by: {', '.join(questions) or 'no answer'}.")
        try:
            wanted[key] = questions[key].read(text)
        except ValueError as fault:
            raise InvalidInput.at(field, str(fault)) from None
    return wanted


def narrowed(
    db: Db, phase: Phase, whole: Window, wanted: answers.Answers, offset: int, limit: int | None
) -> Window:
    questions = [question for question in phase.asked if question.key in wanted]
    ranked = select(entries(db, phase).c.submission_id)
    matching = {
        submission_id
        for submission_id, stored in db.execute(
            select(Submission.id, Submission.answers).where(Submission.id.in_(ranked))
        )
        if all(_matches(question, stored, wanted[question.key]) for question in questions)
    }
    kept = [standing for standing in whole.standings if standing.submission_id in matching]
    return Window(kept[offset:][:limit], len(kept), whole.leader_id)


def _matches(question: PhaseQuestion, stored: Mapping[str, str], wanted: str) -> bool:
    given = answers.shown([question], stored).get(question.key, "")
    return name_key(wanted) in name_key(given) if question.type == AnswerType.TEXT else wanted == given
