"""How `davisinteractive` talks: its headers, its bodies and its errors."""

import re
from collections.abc import Callable, Coroutine
from dataclasses import dataclass
from datetime import datetime
from http import HTTPStatus
from typing import Annotated, Any, TypeVar

from fastapi import Depends, Header, Request, Response
from fastapi.responses import JSONResponse
from fastapi.routing import APIRoute
from fastapi.security import APIKeyHeader, HTTPAuthorizationCredentials
from pydantic import ValidationError

from maskboard.app.accounts import credentials
from maskboard.app.accounts.dependencies import bearer
from maskboard.app.accounts.models import CredentialKind
from maskboard.app.challenges.models import Phase
from maskboard.app.interactive.interactions import Move
from maskboard.app.interactive.models import Session
from maskboard.app.interactive.schemas import InteractionIn
from maskboard.app.interactive.service import get_session
from maskboard.app.kit.backend import Db
from maskboard.app.kit.errors import InvalidInput, TooLarge, Unauthenticated
from maskboard.app.kit.text import printable
from maskboard.app.teams.dependencies import PhaseAddress, PhaseAddressDep
from maskboard.app.teams.viewers import Viewer
from maskboard.app.web.problems import PROBLEM, Problem, as_app_error, retry_header
from maskboard.app.web.sessions import Sessions, sessions

T = TypeVar("T")

MAX_BODY_BYTES = 8 * 2**20
# Parsing holds the GIL, and its cost depends on the number of values, not of bytes.
MAX_BODY_VALUES = 2**19
SESSION_KEY = r"^[!-~]{1,128}$"
# The official client evaluates `error` as Python. It is only ever one of these, or RuntimeError.
_ERRORS = {400: "ValueError", 401: "PermissionError", 403: "PermissionError", 404: "LookupError"}

_user_key = APIKeyHeader(name="User-Key", auto_error=False, description="An API token, for sessions.")


class ClientRoute(APIRoute):
    """A refusal is a problem document that also has the official client's `error` and `message`."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def handle_for_client(request: Request) -> Response:
            try:
                return await handle(request)
            except Exception as raised:
                return _refusal(raised)

        return handle_for_client


def _refusal(raised: Exception) -> Response:
    error = as_app_error(raised)
    # The official client shows the message only when the status is 400.
    status = 400 if error.status in (409, 422) else error.status
    problem = Problem(
        title=HTTPStatus(status).phrase,
        status=status,
        detail="\n".join(map(printable, error.detail.splitlines())),
        code=error.code,
        fields={printable(name): printable(message) for name, message in error.fields.items()},
    )
    content = problem.model_dump() | {
        "error": _ERRORS.get(status, "RuntimeError"),
        "message": [problem.detail],
    }
    headers = retry_header(error) | ({"WWW-Authenticate": "Bearer"} if status == 401 else {})
    return JSONResponse(content, status, headers, PROBLEM)


@dataclass(frozen=True)
class Caller:
    """Identifies the client by its token. These routes change things on a GET, so they refuse cookies."""

    pool: Sessions
    address: PhaseAddress
    token: str
    key: str

    def look_up(self, db: Db) -> tuple[Phase, Viewer]:
        user = credentials.holder(db, CredentialKind.TOKEN, self.token)
        if user is None:
            raise Unauthenticated("Give a valid API token, from your account page, as the User-Key.")
        phase_and_viewer = self.address.look_up(db, user)
        if not re.fullmatch(SESSION_KEY, self.key):
            raise InvalidInput.at("Session-Key", "Send a Session-Key header of 1 to 128 ASCII characters.")
        return phase_and_viewer

    async def in_session(self, work: Callable[[Db, Session, Viewer], T]) -> T:
        def run(db: Db) -> T:
            phase, viewer = self.look_up(db)
            return work(db, get_session(db, phase, viewer, self.key), viewer)

        return await self.pool.run(run)


async def _caller(
    request: Request,
    address: PhaseAddressDep,
    user_key: Annotated[str | None, Depends(_user_key)],
    authorization: Annotated[HTTPAuthorizationCredentials | None, Depends(bearer)],
    session_key: Annotated[str, Header(description="Required: a random name for the session.")] = "",
) -> Caller:
    token = user_key or (authorization.credentials if authorization else "")
    return Caller(sessions(request), address, token.strip(), session_key)


CallerDep = Annotated[Caller, Depends(_caller)]


def parse_move(body: bytes, arrived_at: datetime) -> Move:
    if sum(map(body.count, b",[{")) > MAX_BODY_VALUES:
        raise TooLarge("The request holds far more JSON values than any masks need.")
    try:
        return Move.of(InteractionIn.model_validate_json(body), arrived_at)
    except ValidationError as error:
        raise InvalidInput.from_validation(error.errors(include_input=False)) from None
