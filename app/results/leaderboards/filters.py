"""The leaderboard, narrowed to the entries that gave certain answers. Each keeps its rank."""

from collections.abc import Mapping, Sequence
from typing import Annotated

from fastapi import Depends, Query, Request

from maskboard.app.challenges.questions import AnswerType, PhaseQuestion
from maskboard.app.kit.errors import InvalidInput
from maskboard.app.kit.text import name_key
from maskboard.app.submissions import answers


async def _wanted(request: Request) -> answers.Answers:
    return {key: text for key, text in answers.in_fields(request.query_params).items() if text.strip()}


AnswerFilterDep = Annotated[answers.Answers, Depends(_wanted)]
WithImported = Annotated[bool, Query(description="false ranks only the entries that were scored here.")]


def read_filter(visible: Sequence[PhaseQuestion], typed: Mapping[str, str]) -> answers.Answers:
    """Check a filter. It would give an answer away, so it takes only questions that the viewer sees."""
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


def matches(questions: Sequence[PhaseQuestion], stored: Mapping[str, str], wanted: answers.Answers) -> bool:
    """Whether a submission gave every wanted answer. Free text need only contain what is wanted."""
    given = answers.shown(questions, stored)
    return all(
        name_key(wanted[question.key]) in name_key(given.get(question.key, ""))
        if question.type == AnswerType.TEXT
        else wanted[question.key] == given.get(question.key, "")
        for question in questions
        if question.key in wanted
    )
