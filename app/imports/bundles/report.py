"""What a conversion tells the organizer."""

from pydantic import BaseModel, Field

from maskboard.app.kit.text import printable

_MAX_LINES = 500
_LONGEST_QUOTE = 80


class ConversionReport(BaseModel):
    carried_over: list[str] = []
    assumed: list[str] = Field([], description="Choices that the bundle left open. Check each.")
    no_counterpart: list[str] = Field([], description="What the bundle has, and the challenge does not.")

    def carry(self, line: str) -> None:
        _add(self.carried_over, line)

    def assume(self, line: str) -> None:
        _add(self.assumed, line)

    def leave(self, line: str) -> None:
        _add(self.no_counterpart, line)

    @property
    def sections(self) -> dict[str, list[str]]:
        return {
            "Carried over": self.carried_over,
            "Assumed": self.assumed,
            "No counterpart": self.no_counterpart,
        }


def quoted(text: object) -> str:
    """A value from the bundle, short enough for a line."""
    line = " ".join(str(text).split())
    return f'"{line[:_LONGEST_QUOTE]}..."' if len(line) > _LONGEST_QUOTE else f'"{line}"'


def _add(lines: list[str], line: str) -> None:
    line = printable(line) if len(lines) < _MAX_LINES else "And more, which this list has no room for."
    if line not in lines:
        lines.append(line)
