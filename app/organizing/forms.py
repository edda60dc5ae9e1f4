"""A change to some of a row's settings, as the API takes it and as a form sends it."""

import re
from collections.abc import Mapping
from typing import Any, Self, TypeVar

from pydantic import ConfigDict, ValidationError

from maskboard.app.challenges.phase_spec import Moment
from maskboard.app.challenges.spec import settings_of
from maskboard.app.kit.database import Base
from maskboard.app.kit.errors import InvalidInput
from maskboard.app.kit.text import Input

Model = TypeVar("Model", bound=Input)
_WITHOUT_OFFSET = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d(:\d\d(\.\d+)?)?")


def _without_defaults(schema: dict[str, Any]) -> None:
    for field in schema["properties"].values():
        field.pop("default", None)


class Changes(Input):
    """Some settings, of which only those sent change. It shows no default, lest a client send it."""

    model_config = ConfigDict(json_schema_extra=_without_defaults)

    @classmethod
    def from_form(cls, form: Mapping[str, str], **already_read: object) -> Self:
        """Read a form. A blank field is cleared, and one that the form lacks is kept unless it is a box."""
        given: dict[str, object] = {}
        for name, field in cls.model_fields.items():
            if (typed := form.get(name)) is None:
                if field.annotation is bool:  # Browsers do not send an unticked box.
                    given[name] = False
            elif field.annotation == Moment | None and _WITHOUT_OFFSET.fullmatch(typed.strip()):
                given[name] = f"{typed.strip()}Z"  # The inputs are labelled UTC.
            else:
                given[name] = None if not typed.strip() and field.default is None else typed
        return validated(cls, given | already_read)


def settings_after(row: Base, model: type[Input], given: Input) -> dict[str, Any]:
    """The settings that a row would have. A change is checked with the rest, since they may clash."""
    if isinstance(given, Changes):
        sent = given.model_dump(exclude_unset=True, include=set(model.model_fields))
        given = validated(model, settings_of(row, model) | sent)
    return given.model_dump(include=set(model.model_fields))


def validated(model: type[Model], values: Mapping[str, object]) -> Model:
    try:
        return model.model_validate(values)
    except ValidationError as error:
        raise InvalidInput.from_validation(error.errors()) from None
