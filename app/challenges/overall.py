"""The keys of a board over several phases."""

from enum import StrEnum

from pydantic import Field, field_validator

from maskboard.app.kit.text import Input, Line, Slug, Title

MAX_OVERALL_BOARDS = 20


class Combining(StrEnum):
    MEAN = "mean"
    MEAN_RANK = "mean_rank"


class OverallSpec(Input):
    slug: Slug
    title: Title
    phases: list[Line] = Field(min_length=1, max_length=50, description="Its parts, each as `TRACK/PHASE`.")
    by: Combining = Field(
        Combining.MEAN, description="The mean of the parts' ranking scores, or of their ranks."
    )

    @field_validator("slug")
    @classmethod
    def _names_no_download(cls, slug: str) -> str:
        if slug.endswith((".csv", ".json", ".tex")):
            raise ValueError("That ending names the board's downloads. Choose another short name.")
        return slug

    @field_validator("phases")
    @classmethod
    def _distinct(cls, phases: list[str]) -> list[str]:
        if len(set(phases)) < len(phases):
            raise ValueError("Name each phase once.")
        return phases
