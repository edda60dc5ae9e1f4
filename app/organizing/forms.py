"""Turn a settings form into the same changes that the API takes."""

import re
from collections.abc import Collection, Mapping
from typing import TypeVar

from pydantic import ValidationError

from maskboard.app.kit.errors import InvalidInput
from maskboard.app.organizing.schemas import Changes

Model = TypeVar("Model", bound=Changes)

_TIMES = ("opens_at", "closes_at", "reveal_at", "report_due_at")
_WITHOUT_OFFSET = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d(:\d\d(\.\d+)?)?")


def parse_changes(model: type[Model], form: Mapping[str, str], boxes: Collection[str] = ()) -> Model:
    """A field that is left blank is cleared, and one that the form lacks is kept.

    Browsers do not send an unticked box, so `boxes` names those that the form has.
    """
    given: dict[str, object] = dict.fromkeys(boxes, False)
    for name, value in form.items():
        if name in _TIMES and _WITHOUT_OFFSET.fullmatch(value.strip()):
            given[name] = f"{value.strip()}Z"  # the inputs are labelled UTC
        elif name in model.model_fields:
            given[name] = None if not value.strip() and model.model_fields[name].default is None else value
    try:
        return model.model_validate(given)
    except ValidationError as error:
        raise InvalidInput.from_validation(error.errors()) from None
