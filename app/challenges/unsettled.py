"""What a conversion could only guess. A challenge is not published until an organizer has settled it."""

from enum import StrEnum


class Unsettled(StrEnum):
    TIMES = "times"
    RANK_BY = "rank_by"

    @property
    def subject(self) -> str:
        return "the phases' times of day" if self is Unsettled.TIMES else "the column that ranks"
