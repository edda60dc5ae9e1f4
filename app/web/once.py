"""A form that arrives twice acts once, and both copies get the first one's answer.

After a double click the browser shows the second answer, and drops the first with its cookies.
"""

import time
from contextlib import suppress
from urllib.parse import parse_qsl

import anyio
from fastapi import Request
from pydantic import BaseModel, ConfigDict
from sqlalchemy.exc import SQLAlchemyError
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from maskboard.app.kit.errors import Conflict, Forbidden
from maskboard.app.web.cookies import require_csrf
from maskboard.app.web.paths import API
from maskboard.app.web.receipts import SentForm
from maskboard.app.web.sessions import Sessions, sessions

_PATIENCE_SECONDS, _SECONDS_BETWEEN_LOOKS = 60, 0.2


class FormAnswer(BaseModel):
    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    status: int = 500
    headers: list[tuple[bytes, bytes]] = []
    body: bytes = b""

    async def collect(self, message: Message) -> None:
        if message["type"] == "http.response.start":
            self.status, self.headers = message["status"], message["headers"]
        else:
            self.body += message.get("body", b"")

    async def send_to(self, send: Send) -> None:
        await send({"type": "http.response.start", "status": self.status, "headers": self.headers})
        await send({"type": "http.response.body", "body": self.body})


class ActOnce:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope.get("method") != "POST" or not _is_page_form(request := Request(scope, receive)):
            await self.app(scope, receive, send)
            return
        body = await request.body()
        unread: list[Message] = [{"type": "http.request", "body": body}]

        async def receive_again() -> Message:
            return unread.pop() if unread else await receive()

        fields = {}
        with suppress(ValueError):  # the route refuses a form with this many fields
            fields = dict(parse_qsl(body.decode("latin-1"), max_num_fields=1000))
        if fields.get("form_key"):
            form = SentForm(f"{scope['path']} ".encode(errors="replace") + body)
            if answer := await self._answer(request, receive_again, form, fields.get("csrf_token")):
                await answer.send_to(send)
                return
        await self.app(scope, receive_again, send)

    async def _answer(
        self, request: Request, receive: Receive, form: SentForm, csrf_token: str | None
    ) -> FormAnswer | None:
        pool = sessions(request)
        try:
            require_csrf(request, csrf_token)
        except Forbidden:
            return await _redirect_without_cookies(pool, form)
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while not await pool.run(form.claim):
            if earlier := await pool.run(form.answer):
                return FormAnswer.model_validate_json(earlier)
            if time.monotonic() > deadline:
                raise Conflict("This form was sent before, and has no answer yet. See if it took effect.")
            await anyio.sleep(_SECONDS_BETWEEN_LOOKS)
        return await self._act(request, receive, form)

    async def _act(self, request: Request, receive: Receive, form: SentForm) -> FormAnswer:
        """Run the route, and keep its answer. A refusal is not kept, so the next copy is judged afresh."""
        answer, pool = FormAnswer(), sessions(request)
        try:
            await self.app(request.scope, receive, answer.collect)
        finally:
            # The action is over either way, so a lost receipt must not cost the user its answer.
            with anyio.CancelScope(shield=True), suppress(SQLAlchemyError):
                if answer.status < 400 and not hasattr(request.state, "refusal"):
                    await pool.run(lambda db: form.record(db, answer.model_dump_json().encode()))
                else:
                    await pool.run(form.release)
        return answer


def _is_page_form(request: Request) -> bool:
    is_form = request.headers.get("content-type", "").startswith("application/x-www-form-urlencoded")
    return is_form and not request.url.path.startswith(API)


async def _redirect_without_cookies(pool: Sessions, form: SentForm) -> FormAnswer | None:
    """Return the first copy's redirect, if any, to a second copy whose CSRF token is no longer valid.

    The first answer's log-in or log-out may be what outdated the token, so the browser has its cookies.
    They are withheld because the request may equally come from another site, to plant them.
    """
    earlier = await pool.run(form.answer)
    if earlier is None or (answer := FormAnswer.model_validate_json(earlier)).status != 303:
        return None
    answer.headers = [(name, value) for name, value in answer.headers if name != b"set-cookie"]
    return answer
