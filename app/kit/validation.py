"""Put pydantic's errors in words that tell a person what to do."""

import re
from collections.abc import Mapping
from typing import Any

from maskboard.scoring.problems.messages import plural

# The first pattern that matches an error's whole type gives its sentence. The error's context fills it in.
_SENTENCES = {
    "missing.*": "Fill this in.",
    "greater_than": "Give a value above {gt}.",
    "greater_than_equal": "Give {ge} or more.",
    "less_than": "Give a value below {lt}.",
    "less_than_equal": "Give {le} or less.",
    "enum|literal_error": "Choose {expected}.",
    "int_parsing_size": "Give a smaller number.",
    "int_.*": "Give a whole number.",
    "float_.*|decimal_(type|parsing)|finite_number": "Give a number, such as 2.5.",
    "bool_.*": "Give true or false.",
    "date(time)?_future": "Give a time in the future.",
    "date(time)?_past": "Give a time in the past.",
    "timezone_aware": "Add the time zone, as in 2027-05-17T23:59:00Z.",
    "date.*": "Give a date and a time, such as 2027-05-17T23:59:00Z.",
    "string_pattern_mismatch": "This is not written in the form that is needed. Check it for a slip.",
    "string_unicode": "Remove the characters that are not valid Unicode.",
    "string_.*": "Give text.",
    "(list|tuple|set|frozen_set|iterable)_type": "Give a list.",
    "(dict|mapping|model|model_attributes|dataclass)_type": "Give keys with their values.",
    "json_.*": "This is not valid JSON.",
    "url_.*": "Give a whole link, such as https://example.org.",
    "extra_forbidden": "This key is not known.",
}


def plain_message(error: Mapping[str, Any]) -> str:
    """The sentence for one of `ValidationError.errors()`. Our own validators' sentences pass unchanged."""
    kind, context = error["type"], error.get("ctx", {})
    if kind == "value_error":
        return str(error["msg"]).removeprefix("Value error, ")
    unit = "character" if kind.startswith("string") else "item"
    if kind in ("string_too_long", "too_long"):
        return f"Use at most {plural(context['max_length'], unit)}."
    if kind in ("string_too_short", "too_short"):
        least = context["min_length"]
        return "Fill this in." if least == 1 else f"Use at least {plural(least, unit)}."
    for pattern, sentence in _SENTENCES.items():
        if re.fullmatch(pattern, kind):
            return sentence.format_map(context)
    return "This value cannot be used here."
