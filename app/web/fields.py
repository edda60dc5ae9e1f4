"""What the macros in forms.html add to a form, and the check that it was not sent from an old tab.

A form sends every field, so one from an old tab would silently undo what was saved since. Each field that
has its column's name therefore carries a fingerprint of the stored value. The check runs as the change is
flushed, which is under whatever lock the service took, and needs no line in any route.
"""

import hashlib
import secrets
from collections.abc import Iterable, Iterator
from datetime import datetime

from fastapi import Request
from sqlalchemy import event, inspect
from sqlalchemy.orm import Session

from maskboard.app.kit.errors import Conflict

PLUMBING = ("csrf_token", "form_key", "form_user")
WAS = "was."  # before a field's name: the fingerprint of the value that the field was filled from


def start_form(request: Request) -> str:
    """A new form's key. Fields get fingerprints from here on, so a filter above it has none in its URL."""
    request.state.in_form = True
    return secrets.token_urlsafe(18)


def field_text(value: object) -> str:
    if isinstance(value, datetime):
        return value.strftime("%Y-%m-%dT%H:%M:%S" if value.second else "%Y-%m-%dT%H:%M")
    if isinstance(value, float):
        return f"{value:.15g}"
    if isinstance(value, list):
        return ", ".join(map(field_text, value))
    if isinstance(value, dict):
        return "; ".join(f"{key}: {field_text(part)}" for key, part in value.items())
    return "" if value is None else str(value)


def fingerprint(value: object) -> str:
    return hashlib.sha256(field_text(value).encode(errors="replace")).hexdigest()[:16]


_LONGEST_QUOTE = 2000


def refuse_stale_edits(db: Session, form: dict[str, str]) -> None:
    if any(name.startswith(WAS) for name in form):
        event.listen(db, "before_flush", lambda *_flush: require_fresh(form, _pending_changes(db)))


def require_fresh(form: dict[str, str], changes: Iterable[tuple[str, object, object]]) -> None:
    """Refuse to replace a value that the form never showed. A change is a name, its value and the new one."""
    notes = {
        name: _reconcile(form, name, saved, wanted)
        for name, saved, wanted in changes
        if form.get(WAS + name) not in (None, fingerprint(saved))
    }
    if notes:
        raise Conflict(
            "This was changed after you opened the page, so nothing was saved. The fields below say "
            "how, and keep what you typed. Save again to go ahead.",
            code="stale_edit",
            fields=notes,
        )


def _pending_changes(db: Session) -> Iterator[tuple[str, object, object]]:
    for row in db.dirty:
        state = inspect(row)
        for attribute, column in state.mapper.columns.items():
            history = state.attrs[attribute].history
            if history.added and history.deleted:
                yield column.name, history.deleted[0], history.added[0]


def _reconcile(form: dict[str, str], name: str, saved: object, wanted: object) -> str:
    """Give the field its new fingerprint, so that saving again succeeds. Return what to tell the user."""
    untouched = fingerprint(wanted) == form[WAS + name]
    form[WAS + name] = fingerprint(saved)
    if untouched:
        # A mapping has a field for each key, named COLUMN.KEY.
        for field in [key for key in form if key.partition(".")[0] == name]:
            del form[field]
        if saved is True:
            form[name] = "true"
        return "This was changed meanwhile. You had not edited it, so it now shows the new value."
    if not (text := field_text(saved)):
        return "This was cleared meanwhile."
    return f"Meanwhile this was saved as “{text[:_LONGEST_QUOTE]}{'…' if text[_LONGEST_QUOTE:] else ''}”."
