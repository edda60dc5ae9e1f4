"""Ask before a change that is hard to take back, and read the answer."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from fastapi import Request
from fastapi.responses import HTMLResponse

from maskboard.app.kit.errors import Conflict, NeedsConfirmation
from maskboard.app.web.rendering import render


@dataclass(frozen=True)
class Question:
    title: str
    button: str
    warnings: Sequence[str]
    details: Mapping[str, Sequence[str]]  # by heading

    @property
    def digest(self) -> str:
        """A hash of the consequences, so that a yes holds only for those that were shown."""
        return hashlib.sha256(json.dumps([self.warnings, self.details]).encode()).hexdigest()


class Unanswered(NeedsConfirmation):
    def __init__(self, question: Question) -> None:
        super().__init__(list(question.warnings))
        self.question = question


def ask(form: dict[str, str], question: Question) -> None:
    """Go on only if the form says yes to this very question."""
    _stop_if_declined(form)
    if form.pop("answer", None) != question.digest:
        raise Unanswered(question)


def confirm(request: Request, consequences: list[str]) -> None:
    """Go on only if there are no consequences, or the request confirms them."""
    form = getattr(request.state, "form", {})
    _stop_if_declined(form)
    if consequences and request.query_params.get("confirm", "").lower() not in ("true", "1"):
        ask(form, Question("Go ahead with this change?", "Go ahead", consequences, {}))


def question_page(request: Request, question: Question, form: Mapping[str, str]) -> HTMLResponse:
    return render(request, "question.html", question=question, fields=form)


def question_page_for(request: Request, question: Question) -> HTMLResponse:
    """The question page of a route that has no `Page`. After an upload, it asks for the file again."""
    if (fields := getattr(request.state, "upload_fields", None)) is not None:
        return render(request, "question.html", question=question, fields=fields, needs_file=True)
    return question_page(request, question, getattr(request.state, "form", {}))


def _stop_if_declined(form: dict[str, str]) -> None:
    if form.get("answer") == "no":
        del form["answer"]
        raise Conflict("Nothing was changed.", code="declined")
