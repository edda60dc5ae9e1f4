"""The organizers' editor of a phase's questions. The API and the file set the whole list at once."""

from collections.abc import Iterator
from contextlib import contextmanager

from fastapi import Response

from maskboard.app.accounts.dependencies import PageDep
from maskboard.app.challenges.models import Phase
from maskboard.app.challenges.questions import MAX_QUESTIONS, AnswerType, PhaseQuestion, QuestionSpec
from maskboard.app.kit.errors import Conflict, InvalidInput, NotFound
from maskboard.app.organizing import changes
from maskboard.app.organizing.settings.schemas import PhaseChanges
from maskboard.app.organizing.settings.service import change_phase
from maskboard.app.teams.dependencies import OrganizerViewer, PhaseDep
from maskboard.app.teams.viewers import Viewer
from maskboard.app.web.pages import Page, page_router, parse_form
from maskboard.app.web.paths import PHASE

router = page_router()


@router.get(PHASE + "/questions")
def questions_page(page: PageDep, viewer: OrganizerViewer, phase: PhaseDep, edit: str = "") -> Response:
    editing = next((question for question in phase.asked if question.key == edit), None)
    return page.render("organizing/settings/questions.html", viewer=viewer, phase=phase, editing=editing)


@router.post(PHASE + "/questions")
def save_question(page: PageDep, viewer: OrganizerViewer, phase: PhaseDep) -> Response:
    edit = page.form.get("edit", "")
    with page.attempt():
        question = _typed_question(page)
        with _changing(page, viewer, phase) as questions:
            if edit:
                questions[_place(questions, edit)] = question.model_copy(update={"key": edit})
            else:
                _add(questions, question)
        return page.redirect(f"{phase.path}/questions", "Saved.")
    return questions_page(page, viewer, phase, edit)


@router.post(PHASE + "/questions/remove")
def remove_question(page: PageDep, viewer: OrganizerViewer, phase: PhaseDep) -> Response:
    with page.attempt():
        with _changing(page, viewer, phase) as questions:
            del questions[_place(questions, page.form.get("question", ""))]
        return page.redirect(f"{phase.path}/questions", "The question is removed.")
    return questions_page(page, viewer, phase)


@router.post(PHASE + "/questions/up")
def move_question_up(page: PageDep, viewer: OrganizerViewer, phase: PhaseDep) -> Response:
    with page.attempt():
        with _changing(page, viewer, phase) as questions:
            place = _place(questions, page.form.get("question", ""))
            questions.insert(max(place - 1, 0), questions.pop(place))
        return page.redirect(f"{phase.path}/questions")
    return questions_page(page, viewer, phase)


@contextmanager
def _changing(page: Page, viewer: Viewer, phase: Phase) -> Iterator[list[PhaseQuestion]]:
    """Edit the list of questions under the lock, so that two organizers can each add one."""
    with changes.editing(page.db, phase):
        questions = phase.asked
        yield questions
        changed = parse_form(PhaseChanges, {"questions": [one.model_dump() for one in questions]})
        change_phase(page.db, viewer.require_user(), phase, changed)


def _typed_question(page: Page) -> QuestionSpec:
    lines = [line for line in page.form.get("choices", "").splitlines() if line.strip()]
    choices = lines if page.form.get("type") == AnswerType.CHOICE else []
    return parse_form(QuestionSpec, {**page.form, "choices": choices})


def _add(questions: list[PhaseQuestion], new: QuestionSpec) -> None:
    if any(question.key == new.key for question in questions):
        raise InvalidInput.at("key", "Another question has this key.")
    if len(questions) >= MAX_QUESTIONS:
        raise Conflict(f"A phase can ask at most {MAX_QUESTIONS} questions.")
    questions.append(new)


def _place(questions: list[PhaseQuestion], key: str) -> int:
    for place, question in enumerate(questions):
        if question.key == key:
            return place
    raise NotFound("That question was removed meanwhile.")
