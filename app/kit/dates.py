"""Dates as people and other programs write them."""

from datetime import UTC, datetime

from dateutil import parser


def read_moment(text: str, *, day_first: bool = False) -> datetime:
    """Read a date and time, as UTC unless it has an offset. Raises ValueError if it is no whole date."""
    try:
        # What the text leaves out is taken from the default, so two defaults show whether it is whole.
        (moment,) = {
            parser.parse(text[:100], default=default, dayfirst=day_first, tzinfos=_offset)
            for default in (datetime(2000, 1, 1), datetime(2004, 3, 3))  # noqa: DTZ001
        }
        if 1970 <= moment.year <= 9000:
            return moment.astimezone(UTC)
    except ArithmeticError:
        pass
    raise ValueError("The date is out of range.")


def _offset(zone_name: str | None, seconds: int | None) -> int:
    if zone_name and seconds is None:
        raise ValueError("A zone's name can stand for several offsets.")
    return seconds or 0
