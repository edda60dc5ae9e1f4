"""Codabench's fact sheet, as a phase's questions."""

from pydantic import ValidationError

from maskboard.app.challenges.content.spec import free_slug
from maskboard.app.challenges.questions import MAX_QUESTIONS, AnswerType, PhaseQuestion
from maskboard.app.imports.bundles.keys import Keys
from maskboard.app.imports.bundles.report import ConversionReport, quoted
from maskboard.app.kit.database import JsonObject
from maskboard.app.kit.errors import InvalidInput
from maskboard.app.kit.text import is_slug, name_key

_LONGEST_HEADING = 40


def read_fact_sheet(keys: Keys, report: ConversionReport) -> list[JsonObject]:
    questions: list[PhaseQuestion] = []
    for name, asked in keys.items("fact_sheet").items():
        try:
            question = _question(name, asked, {question.key for question in questions})
        except ValidationError as error:
            report.leave(f"The question {quoted(name)}: {InvalidInput.from_validation(error.errors())}")
            continue
        if len(questions) == MAX_QUESTIONS:
            report.leave(f"The question {quoted(name)}: a phase asks at most {MAX_QUESTIONS}.")
        else:
            questions.append(question)
    if questions:
        report.carry(f"The fact sheet, as each phase's questions: {', '.join(q.key for q in questions)}.")
    if any(question.required for question in questions):
        report.assume("An upload that lacks a required answer is scored, and the team then owes the answer.")
    return [{key: value for key, value in q.model_dump(mode="json").items() if value} for q in questions]


def _question(name: str, asked: Keys, taken: set[str | None]) -> PhaseQuestion:
    key = asked.text("key") or name
    text, selection = " ".join((asked.text("title") or key).split()), asked.value("selection")
    offered = [str(choice).strip() for choice in selection if choice] if isinstance(selection, list) else []
    choices = {name_key(choice): choice for choice in offered if choice}
    declared = asked.text("type").lower()
    if declared == "checkbox" or (declared != "text" and set(choices) in ({"true", "false"}, {"yes", "no"})):
        kind = AnswerType.YES_NO
    else:
        kind = AnswerType.CHOICE if choices and declared != "text" else AnswerType.TEXT
    on_board = asked.switch("is_on_leaderboard")
    return PhaseQuestion(
        key=key if is_slug(key) and key not in taken else free_slug(key, taken, kind="question"),
        text=text,
        type=kind,
        choices=list(choices.values()) if kind is AnswerType.CHOICE else [],
        required=asked.switch("is_required"),
        on_board=on_board,
        heading=text if on_board and len(text) <= _LONGEST_HEADING else "",
    )
