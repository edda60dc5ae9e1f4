"""Every refusal. The API shows one as a problem document, a page as a message, a command as an error."""

from collections.abc import Iterable, Mapping
from typing import Any, Self

from maskboard.app.kit.validation import plain_message


class AppError(Exception):
    status = 400
    code = "bad_request"

    def __init__(
        self,
        detail: str,
        *,
        code: str | None = None,
        fields: Mapping[str, str] | None = None,
        retry_after: float | None = None,
    ) -> None:
        super().__init__(detail)
        self.detail = detail
        self.code = code or self.code
        self.fields = dict(fields or {})
        self.retry_after = retry_after


class Unauthenticated(AppError):
    status, code = 401, "unauthenticated"


class Forbidden(AppError):
    status, code = 403, "forbidden"


class NotFound(AppError):
    status, code = 404, "not_found"


class Conflict(AppError):
    status, code = 409, "conflict"


class NeedsConfirmation(Conflict):
    code = "needs_confirmation"

    def __init__(self, consequences: list[str]) -> None:
        lines = [f"- {consequence}" for consequence in consequences]
        super().__init__("\n".join(["Nothing was changed, because this needs confirming:", *lines]))
        self.consequences = consequences


class TooLarge(AppError):
    status, code = 413, "too_large"


class InvalidInput(AppError):
    status, code = 422, "invalid_input"

    @classmethod
    def at(cls, field: str, message: str) -> Self:
        return cls(message, fields={field: message})

    @classmethod
    def from_validation(cls, errors: Iterable[Mapping[str, Any]]) -> Self:
        """Make one refusal from pydantic's list of errors, with a message for each field."""
        fields = {}
        for error in errors:
            place = [str(part) for part in error["loc"]]
            if len(place) > 1 and place[0] in ("body", "query", "path", "header"):
                del place[0]
            fields[".".join(place)] = plain_message(error)
        lines = (f"{place}: {message}" if place else message for place, message in fields.items())
        return cls("\n".join(lines), fields=fields)


class RateLimited(AppError):
    status, code = 429, "rate_limited"


class Unavailable(AppError):
    status, code = 503, "unavailable"
