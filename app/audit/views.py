"""Read and search a challenge's audit log or, with no challenge, the server's own."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, time
from itertools import islice
from typing import Any, TypeGuard

from pydantic import BaseModel, Field
from sqlalchemy import ColumnElement, Select, select

from maskboard.app.audit.models import NAME_ID, AuditEvent, AuditName
from maskboard.app.kit.backend import Db
from maskboard.app.kit.text import name_key


class AuditEventOut(BaseModel):
    id: int
    at: datetime
    actor: str | None = Field(description="A user's name; null for a command run on the server.")
    action: str = Field(description="Such as `phase.changed`.")
    subject: str
    details: dict[str, Any] = Field(description="A value that changed is given as `[old, new]`.")


_SEARCHED_AT_ONCE = 500
_LISTS = ("members",)  # details that are plain lists, even with two items


@dataclass(frozen=True)
class Filter:
    actor: str = ""
    action: str = ""
    subject: str = ""
    since: date | None = None
    until: date | None = None
    search: str = ""


@dataclass(frozen=True)
class Fact:
    name: str
    value: str
    was: str | None = None  # set where the value replaced another


def events(db: Db, challenge_id: int | None, wanted: Filter, offset: int, limit: int) -> list[AuditEventOut]:
    """Return one page of the log, newest first."""
    query = _filtered(challenge_id, wanted)
    if not (key := name_key(wanted.search)):
        return with_names(db, db.scalars(query.offset(offset).limit(limit)).all())
    # SQL cannot do this: stored JSON escapes accents and quotes, and SQLite folds the case of ASCII alone.
    with db.scalars(query.execution_options(yield_per=_SEARCHED_AT_ONCE)) as newest_first:
        named = (event for batch in newest_first.partitions() for event in with_names(db, batch))
        return list(islice((event for event in named if _mentions(event, key)), offset, offset + limit))


def with_names(db: Db, events: Sequence[AuditEvent]) -> list[AuditEventOut]:
    """Return the events as they are shown, with a name in place of each id."""
    wanted = {id_ for event in events for id_ in (event.actor_name_id, event.subject_name_id)}
    wanted.update(part[NAME_ID] for event in events for part in _parts(event.details) if _is_name(part))
    rows = db.execute(select(AuditName.id, AuditName.name).where(AuditName.id.in_(wanted - {None})))
    names: dict[int | None, str] = {row.id: row.name for row in rows}

    def shown(value: object) -> object:
        if isinstance(value, list):
            return list(map(shown, value))
        return names[value[NAME_ID]] if _is_name(value) else value

    return [
        AuditEventOut(
            id=event.id,
            at=event.at,
            actor=names.get(event.actor_name_id),
            action=event.action,
            subject=names.get(event.subject_name_id, event.subject),
            details={key: shown(value) for key, value in event.details.items()},
        )
        for event in events
    ]


def _mentions(event: AuditEventOut, key: str) -> bool:
    values = (event.actor, event.subject, *_parts(event.details))
    return any(key in name_key(value) for value in values if isinstance(value, str))


def _parts(value: object) -> Iterator[object]:
    yield value
    if isinstance(value, list | dict):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _parts(part)


def _is_name(value: object) -> TypeGuard[dict[str, int]]:
    return isinstance(value, dict) and value.keys() == {NAME_ID}


def _filtered(challenge_id: int | None, wanted: Filter) -> Select[AuditEvent]:
    query = select(AuditEvent).where(_of(challenge_id)).order_by(AuditEvent.id.desc())
    if wanted.actor:
        query = query.where(
            AuditEvent.actor_name.has(AuditName.name.icontains(wanted.actor, autoescape=True))
        )
    if wanted.action:
        of_that_kind = AuditEvent.action.startswith(f"{wanted.action}.", autoescape=True)
        query = query.where((AuditEvent.action == wanted.action) | of_that_kind)
    if wanted.subject:
        named = AuditEvent.subject_name.has(AuditName.name.icontains(wanted.subject, autoescape=True))
        query = query.where(named | AuditEvent.subject.icontains(wanted.subject, autoescape=True))
    if wanted.since:
        query = query.where(AuditEvent.at >= datetime.combine(wanted.since, time.min, UTC))
    if wanted.until:
        query = query.where(AuditEvent.at <= datetime.combine(wanted.until, time.max, UTC))
    return query


def actions(db: Db, challenge_id: int | None) -> Sequence[str]:
    return sorted(db.scalars(select(AuditEvent.action).where(_of(challenge_id)).distinct()))


def facts(event: AuditEventOut) -> list[Fact]:
    """The details in words. A list of two is an old value and a new one."""
    listed = []
    for key, value in event.details.items():
        name = key.replace("_", " ")
        if key in _LISTS or not (isinstance(value, list) and len(value) == 2):
            listed.append(Fact(name, _words(value)))
        elif not event.action.endswith(".created"):
            listed.append(Fact(name, _words(value[1]), was=_words(value[0])))
        elif value[1] not in (None, ""):
            listed.append(Fact(name, _words(value[1])))
    return listed


def _words(value: object) -> str:
    if value in (None, "", []):
        return "none"
    if isinstance(value, list):
        return ", ".join(map(_words, value))
    if isinstance(value, bool):
        return "yes" if value else "no"
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _of(challenge_id: int | None) -> ColumnElement[bool]:
    return AuditEvent.challenge_id == challenge_id
