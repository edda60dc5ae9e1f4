"""A submission's answers to its phase's questions.

They never decide whether an upload is taken. The questions can change at any time, so a stored answer
counts only while it fits its question, and is kept either way.
"""

from collections.abc import Iterable, Mapping
from contextlib import suppress

from sqlalchemy import select

from maskboard.app.challenges.models import Phase
from maskboard.app.challenges.questions import PhaseQuestion
from maskboard.app.kit.backend import Db
from maskboard.app.kit.errors import InvalidInput
from maskboard.app.kit.text import printable
from maskboard.app.submissions.models import Submission
from maskboard.app.teams.models import Team

FIELD = "answer."  # before a question's key, in a form, a filter or a CSV header
NOT_TAKEN = "answer_not_taken"
Answers = dict[str, str]  # by key


def in_fields(fields: Mapping[str, str]) -> Answers:
    return {name.removeprefix(FIELD): text for name, text in fields.items() if name.startswith(FIELD)}


def shown(questions: Iterable[PhaseQuestion], stored: Mapping[str, str]) -> Answers:
    fitting = {}
    for question in questions:
        if question.key in stored:
            with suppress(ValueError):
                fitting[question.key] = question.read(stored[question.key])
    return fitting


def missing(questions: Iterable[PhaseQuestion], stored: Mapping[str, str]) -> list[str]:
    required = [question for question in questions if question.required]
    answered = shown(required, stored)
    return [question.key for question in required if question.key not in answered]


def last_given(db: Db, phase: Phase, team: Team | None) -> Answers:
    """The answers of the team's latest submission, which the upload form starts from."""
    if team is None or not phase.questions:
        return {}
    ours = select(Submission.answers).filter_by(team_id=team.id, phase_id=phase.id)
    return shown(phase.asked, db.scalar(ours.order_by(Submission.id.desc()).limit(1)) or {})


def sort_out(phase: Phase, typed: Mapping[str, str]) -> tuple[Answers, dict[str, str]]:
    """The answers that fit, and by field what is wrong with the others. A blank one is left out of both."""
    questions = {question.key: question for question in phase.asked}
    fitting, faults = {}, {}
    for key, text in typed.items():
        if not text.strip():
            continue
        if key not in questions:
            known = f"Its keys are: {', '.join(questions)}." if questions else "It asks none."
            faults[FIELD + printable(key)[:64]] = f"This phase has no such question. {known}"
            continue
        try:
            fitting[key] = questions[key].read(text)
        except ValueError as fault:
            faults[FIELD + key] = str(fault)
    return fitting, faults


def edited(phase: Phase, stored: Mapping[str, str], wanted: Mapping[str, str | bool | None]) -> Answers:
    """The answers after an edit. A blank or null withdraws one, and a misfit refuses the whole edit."""
    typed = {key: "" if answer is None else _as_text(answer) for key, answer in wanted.items()}
    fitting, faults = sort_out(phase, typed)
    if faults:
        raise InvalidInput("\n".join(f"{field}: {fault}" for field, fault in faults.items()), fields=faults)
    withdrawn = {key for key in shown(phase.asked, stored) if key in typed and key not in fitting}
    return {key: answer for key, answer in {**stored, **fitting}.items() if key not in withdrawn}


def differences(old: Mapping[str, str], new: Mapping[str, str]) -> dict[str, list[str | None]]:
    """The old and the new value of each changed answer, for the audit log."""
    keys = [key for key in {**old, **new} if old.get(key) != new.get(key)]
    return {FIELD + key: [old.get(key), new.get(key)] for key in keys}


def _as_text(answer: str | bool) -> str:
    if isinstance(answer, bool):
        return "yes" if answer else "no"
    return answer
