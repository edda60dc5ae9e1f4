"""How a score is written for people. Stored scores, JSON and CSV always run from 0 to 1."""

from decimal import Decimal

from maskboard.scoring.compat import StrEnum


class Scale(StrEnum):
    FRACTION = "fraction"
    PERCENT = "percent"

    @property
    def factor(self) -> int:
        return 100 if self is Scale.PERCENT else 1

    @property
    def unit(self) -> str:
        return "%" if self is Scale.PERCENT else ""

    def text(self, value: float, decimals: int | None, *, signed: bool = False) -> str:
        """Format a score. `decimals` are the fraction's, so both scales show the same digits. None is all."""
        digits = Decimal(repr(float(value)) if decimals is None else f"{value:.{decimals}f}")
        digits = digits or abs(digits)  # Zero has no minus sign.
        return format(digits.scaleb(2) if self is Scale.PERCENT else digits, "+f" if signed else "f")

    def precision(self, decimals: int) -> str:
        """The precision in words that can follow "to", such as "3 decimals"."""
        if self is Scale.PERCENT:
            return f"the nearest {self.text(10**-decimals, decimals)}%"
        return f"{decimals} decimal{'s' if decimals > 1 else ''}"
