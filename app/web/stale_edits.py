"""A form sends every field, so one from an old tab would silently undo what was saved since.

The check runs as the change is flushed. That is under whatever lock the service took, and needs no
line in any route: a field is guarded if it has its column's name.
"""

from collections.abc import Iterator

from sqlalchemy import event, inspect
from sqlalchemy.orm import Session

from maskboard.app.kit.errors import Conflict
from maskboard.app.web.fields import WAS, field_text, fingerprint

_LONGEST_QUOTE = 2000


def refuse_stale_edits(db: Session, form: dict[str, str]) -> None:
    def check(*_flush: object) -> None:
        notes = {
            name: _reconcile(form, name, saved, wanted)
            for name, saved, wanted in _pending_changes(db)
            if form.get(WAS + name) not in (None, fingerprint(saved))
        }
        if notes:
            raise Conflict(
                "This was changed after you opened the page, so nothing was saved. The fields below say "
                "how, and keep what you typed. Save again to go ahead.",
                code="stale_edit",
                fields=notes,
            )

    if any(name.startswith(WAS) for name in form):
        event.listen(db, "before_flush", check)


def _pending_changes(db: Session) -> Iterator[tuple[str, object, object]]:
    for row in db.dirty:
        state = inspect(row)
        for name in state.mapper.column_attrs.keys():  # noqa: SIM118  (iterating gives no names)
            history = state.attrs[name].history
            if history.added and history.deleted:
                yield name, history.deleted[0], history.added[0]


def _reconcile(form: dict[str, str], name: str, saved: object, wanted: object) -> str:
    """Ready the field for the next try, and say what happened to it."""
    untouched = fingerprint(wanted) == form[WAS + name]
    form[WAS + name] = fingerprint(saved)
    if untouched:
        form.pop(name, None)
        if saved is True:
            form[name] = "true"
        return "This was changed meanwhile. You had not edited it, so it now shows the new value."
    if not (text := field_text(saved)):
        return "This was cleared meanwhile."
    return f"Meanwhile this was saved as “{text[:_LONGEST_QUOTE]}{'…' if text[_LONGEST_QUOTE:] else ''}”."
