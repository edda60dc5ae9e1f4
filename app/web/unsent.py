"""A form that arrives after its log-in has ended is kept, to be sent again after the next log-in."""

from fastapi import Request, Response
from pydantic import BaseModel, ValidationError

from maskboard.app.kit.errors import AppError, Unauthenticated
from maskboard.app.web.cookies import is_from_own_page
from maskboard.app.web.fields import PLUMBING, WAS
from maskboard.app.web.rendering import render
from maskboard.app.web.urls import local_path


class UnsentForm(BaseModel):
    """What was typed into a form. It travels in the log-in form, so nothing is stored for a stranger."""

    path: str
    fields: dict[str, str]

    @property
    def typed(self) -> dict[str, str]:
        return {name: text for name, text in self.fields.items() if text and not name.startswith(WAS)}


def unsent_form(request: Request, error: Exception) -> UnsentForm | None:
    form: dict[str, str] = getattr(request.state, "form", {})
    logged_out = isinstance(error, Unauthenticated) or (isinstance(error, AppError) and error.code == "csrf")
    # Another site's form must not be offered for sending, or one click would do what CSRF cannot.
    from_here = is_from_own_page(request)
    if not (logged_out and from_here and "form_user" in form) or any("password" in name for name in form):
        return None
    fields = {name: text for name, text in form.items() if name not in PLUMBING}
    return UnsentForm(path=request.url.path, fields=fields) if fields else None


def carried_by(form: dict[str, str]) -> UnsentForm | None:
    try:
        unsent = UnsentForm.model_validate_json(form.get("unsent", ""))
    except ValidationError:
        return None
    return unsent if local_path(unsent.path) == unsent.path else None


def offer(request: Request, unsent: UnsentForm, status: int = 200) -> Response:
    if getattr(request.state, "account", None):
        return render(request, "unsent.html", status, unsent=unsent)
    name = request.state.form["form_user"]
    return render(request, "accounts/login.html", status, unsent=unsent, next="/", form={"name": name})
