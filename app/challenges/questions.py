"""What a phase asks about each submission, and which answers fit."""

from enum import StrEnum
from typing import Annotated

from pydantic import AfterValidator, BaseModel, Field, StringConstraints, ValidationInfo, field_validator

from maskboard.app.kit.text import Input, Line, Slug, Title, name_key, printable

MAX_QUESTIONS = 20
MAX_CHOICES = 50
MAX_ANSWER_LENGTH = 500
_YES_OR_NO = {"yes": "yes", "true": "yes", "no": "no", "false": "no"}


class AnswerType(StrEnum):
    TEXT = "text"
    CHOICE = "choice"
    YES_NO = "yes-no"


class PhaseQuestion(BaseModel):
    key: str = Field(description="Names the answer in commands, filters and exports.")
    text: str
    type: AnswerType
    choices: list[str]
    required: bool = Field(description="An upload is taken without the answer, which is then owed.")
    on_board: bool = Field(description="Otherwise only the team and the organizers see the answer.")
    heading: str = Field(description="Of its column on the board. Empty: the key.")

    @property
    def label(self) -> str:
        return self.heading or self.key

    @property
    def options(self) -> list[str]:
        """The answers that fit. The list is empty where any text will do."""
        return ["yes", "no"] if self.type == AnswerType.YES_NO else self.choices

    def read(self, typed: str) -> str:
        """The answer as it is stored. Raises ValueError, which says what would fit."""
        if typed in self.options:
            return typed
        if self.type == AnswerType.TEXT:
            if len(answer := printable(" ".join(typed.split()))) > MAX_ANSWER_LENGTH:
                raise ValueError(f"Use at most {MAX_ANSWER_LENGTH} characters.")
            return answer
        if self.type == AnswerType.YES_NO:
            spellings, advice = _YES_OR_NO, "Answer yes or no."
        else:
            spellings = {name_key(choice): choice for choice in self.choices}
            advice = f"Choose one of: {', '.join(self.choices)}."
        if name_key(typed) not in spellings:
            raise ValueError(advice)
        return spellings[name_key(typed)]


class QuestionSpec(Input, PhaseQuestion):
    """A question as organizers write it, with its defaults and limits."""

    key: Slug = Field(description="Names the answer in commands, filters and exports.")
    text: Annotated[Line, StringConstraints(min_length=1, max_length=500)] = Field(
        description="The question, in up to 500 characters."
    )
    type: AnswerType = Field(AnswerType.TEXT, description="The kind of answer.")
    choices: list[Title] = Field(
        [], max_length=MAX_CHOICES, validate_default=True, description="Up to 50, for a `choice`."
    )
    required: bool = Field(False, description="Whether a team owes the answer.")
    on_board: bool = Field(False, description="Whether the board shows the answer.")
    heading: Annotated[Line, StringConstraints(max_length=40)] = Field(
        "", description="Its column's heading. Empty: the key."
    )

    @field_validator("choices")
    @classmethod
    def _fit_the_type(cls, choices: list[str], info: ValidationInfo) -> list[str]:
        if (kind := info.data.get("type")) == AnswerType.CHOICE and not choices:
            raise ValueError("List the choices.")
        if kind not in (AnswerType.CHOICE, None) and choices:
            raise ValueError("Only a question of the type choice has choices.")
        if len(set(map(name_key, choices))) < len(choices):
            raise ValueError("A choice is listed twice.")
        return choices


def _distinct(questions: list[QuestionSpec]) -> list[QuestionSpec]:
    keys = [question.key for question in questions]
    if repeated := [key for key in keys if keys.count(key) > 1]:
        raise ValueError(f"The key {repeated[0]!r} is used twice.")
    return questions


Questions = Annotated[list[QuestionSpec], Field(max_length=MAX_QUESTIONS), AfterValidator(_distinct)]
