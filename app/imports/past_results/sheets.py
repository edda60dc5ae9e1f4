"""The refusal of a sheet of past results."""

from maskboard.app.kit.errors import InvalidInput


class BadPastResults(InvalidInput):
    code = "bad_past_results"

    def __init__(self, detail: str) -> None:
        super().__init__(detail, fields={"file": detail})
