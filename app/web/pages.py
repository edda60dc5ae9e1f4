"""What an HTML route works with: its form, already checked for CSRF, and the ways to answer."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TypeVar
from urllib.parse import quote

from fastapi import APIRouter, Depends, Request, Response
from fastapi.responses import HTMLResponse, JSONResponse, RedirectResponse
from pydantic import BaseModel, ValidationError

from maskboard.app.kit.backend import Db
from maskboard.app.kit.errors import AppError, InvalidInput
from maskboard.app.web import cookies
from maskboard.app.web.fields import refuse_stale_edits
from maskboard.app.web.middleware import DEFAULT_BODY_BYTES
from maskboard.app.web.problems import retry_header, wants_json
from maskboard.app.web.questions import Question, Unanswered, ask, question_page
from maskboard.app.web.rendering import render

Model = TypeVar("Model", bound=BaseModel)


async def checked_form(request: Request) -> dict[str, str]:
    if request.method != "POST":
        return {}
    form = await request.form(max_files=0, max_fields=200, max_part_size=DEFAULT_BODY_BYTES)
    fields = {name: value for name, value in form.items() if isinstance(value, str)}
    request.state.form = fields  # to keep, if the log-in has ended
    cookies.require_csrf(request, fields.get("csrf_token"))
    return fields


def page_router() -> APIRouter:
    """A router for pages. Every POST needs the CSRF token, which is read before a connection is taken."""
    return APIRouter(include_in_schema=False, dependencies=[Depends(checked_form)])


def parse_form(model: type[Model], form: Mapping[str, object]) -> Model:
    """Validate a form as `model`. A blank field counts as left out, and so does an unticked box."""
    given = {name: value for name, value in form.items() if name in model.model_fields and value != ""}
    try:
        return model.model_validate(given)
    except ValidationError as error:
        raise InvalidInput.from_validation(error.errors()) from None


@dataclass
class Page:
    request: Request
    db: Db
    form: dict[str, str]
    error: AppError | None = None

    def __post_init__(self) -> None:
        refuse_stale_edits(self.db, self.form)

    def parse(self, model: type[Model]) -> Model:
        return parse_form(model, self.form)

    @contextmanager
    def attempt(self) -> Iterator[None]:
        """Run a form's action, and return from the block on success. `render` shows a refusal by the form."""
        try:
            yield
        except AppError as refusal:
            self.db.rollback()
            self.error = refusal

    def ask(self, question: Question) -> None:
        """Inside `attempt`, and before the commit: go on only once the user has said yes to this."""
        ask(self.form, question)

    def render(self, template: str, /, **context: object) -> HTMLResponse:
        if isinstance(self.error, Unanswered):
            return question_page(self.request, self.error.question, self.form)
        status = self.error.status if self.error else 200
        response = render(
            self.request, template, status, **{"error": self.error, "form": self.form} | context
        )
        response.headers.update(retry_header(self.error) if self.error else {})
        return response

    def redirect(self, path: str, message: str = "") -> Response:
        return redirect(self.request, path, message)


def redirect(request: Request, path: str, message: str = "") -> Response:
    return _flashing(request, RedirectResponse(path, 303), message)


def redirect_upload(request: Request, path: str, message: str = "") -> Response:
    """Redirect after an upload. The form's script gets JSON instead, and goes to `path` itself."""
    if wants_json(request):
        return _flashing(request, JSONResponse({"location": path}), message)
    return redirect(request, path, message)


def _flashing(request: Request, response: Response, message: str) -> Response:
    if message:
        cookies.set_cookie(request, response, cookies.FLASH, quote(message[:300]), max_age=60)
    return response
