"""Errors, as RFC 9457 problem documents for programs and as pages for people."""

import math
from http import HTTPStatus
from typing import Any
from urllib.parse import urlencode

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, RedirectResponse
from pydantic import BaseModel, Field
from sqlalchemy.exc import InterfaceError, OperationalError
from sqlalchemy.exc import TimeoutError as PoolTimeout
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from maskboard.app.kit.database import is_disk_full
from maskboard.app.kit.errors import (
    AppError,
    Conflict,
    InvalidInput,
    NeedsConfirmation,
    Unauthenticated,
    Unavailable,
)
from maskboard.app.kit.logs import log
from maskboard.app.kit.text import printable
from maskboard.app.web.questions import Unanswered, question_page_for
from maskboard.app.web.rendering import render
from maskboard.scoring.problems.protocols import MissingProtocol

PROBLEM = "application/problem+json"
_CODES = {404: "not_found", 405: "method_not_allowed", 408: "upload_idle", 413: "too_large"}
# A page's heading, by status. Programs get HTTP's own phrase.
_HEADINGS = {
    403: "You cannot do this",
    404: "There is no such page",
    405: "There is no page here",
    408: "That took too long",
    409: "That is not possible now",
    413: "That is too large",
    429: "Please wait a little",
    500: "Something went wrong",
    503: "The server is unavailable for now",
}


class Problem(BaseModel):
    type: str = "about:blank"
    title: str
    status: int
    detail: str
    code: str = Field(description="Stable: branch on this, not on the text.")
    fields: dict[str, str] = Field(description="A message for each field that is at fault.")
    consequences: list[str] | None = Field(
        None, description="With `needs_confirmation`: what the change does."
    )


PROBLEM_RESPONSES: dict[int | str, dict[str, Any]] = {
    statuses: {"description": description, "content": {PROBLEM: {"schema": Problem.model_json_schema()}}}
    for statuses, description in (("4XX", "Refused."), ("503", "Unavailable for now; nothing was changed."))
}


def as_app_error(error: Exception) -> AppError:
    if isinstance(error, AppError):
        return error
    if isinstance(error, RequestValidationError):
        return InvalidInput.from_validation(error.errors())
    if isinstance(error, MissingProtocol):
        return Conflict(str(error), code="protocol_missing")
    if isinstance(error, ClientDisconnect):
        return AppError("The upload stopped before its end. It used no attempt.", code="incomplete_upload")
    if isinstance(error, HTTPException):
        detail = "There is nothing at this address." if error.status_code == 404 else error.detail
        refusal = AppError(detail, code=_CODES.get(error.status_code))
        refusal.status = error.status_code
        return refusal
    log.error("request_failed", exc_info=error)
    if is_disk_full(error):
        message = "The server is out of space. This used no attempt; try again later."
        return Unavailable(message, code="storage_full", retry_after=60)
    if isinstance(error, OSError | OperationalError | InterfaceError | PoolTimeout):
        part = "file storage" if isinstance(error, OSError) else "database"
        return Unavailable(f"The server cannot reach its {part}. Try again shortly.", retry_after=5)
    fault = AppError("Something went wrong on the server. It has been logged.", code="server_error")
    fault.status = 500
    return fault


def retry_header(error: AppError) -> dict[str, str]:
    return {} if error.retry_after is None else {"Retry-After": str(max(math.ceil(error.retry_after), 1))}


def wants_json(request: Request) -> bool:
    return request.url.path.startswith("/api/") or request.headers.get("accept") == "application/json"


def error_response(request: Request, raised: Exception) -> Response:
    error = as_app_error(raised)
    problem = Problem(
        title=HTTPStatus(error.status).phrase,
        status=error.status,
        detail="\n".join(map(printable, error.detail.splitlines())),
        code=error.code,
        fields={printable(name): printable(message) for name, message in error.fields.items()},
    )
    if isinstance(error, NeedsConfirmation):
        problem.consequences = [printable(sentence) for sentence in error.consequences]
    response: Response
    if wants_json(request):
        response = JSONResponse(problem.model_dump(exclude_none=True), error.status, media_type=PROBLEM)
    elif isinstance(error, Unanswered):
        return question_page_for(request, error.question)
    elif isinstance(error, Unauthenticated):
        back = f"{request.url.path}?{request.url.query}".rstrip("?") if request.method == "GET" else "/"
        return RedirectResponse(f"/login?{urlencode({'next': back})}", 303)
    else:
        problem.title = _HEADINGS.get(error.status, "Something in this request is not right")
        response = render(request, "error.html", error.status, problem=problem)
    response.headers.update(retry_header(error))
    if error.status == 401:
        response.headers["WWW-Authenticate"] = "Bearer"
    if isinstance(raised, HTTPException):
        response.headers.update(raised.headers or {})
    return response
