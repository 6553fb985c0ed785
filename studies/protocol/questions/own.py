"""A question that the lab writes, as the protocol stores it."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, model_validator

from studies.models.design import MAX_OPTIONS
from studies.protocol.questions.kinds import Amount, Choice, FreeText, Likert, Multiple, Percentage, Question
from studies.protocol.wording.stock_wording import as_read

MAX_QUESTIONS = 30
MAX_LIKERT_POINTS = 11
LONGEST_ANSWER = 5000
LARGEST_NUMBER = 10**12

Name = Annotated[str, StringConstraints(pattern=r"^[a-z][a-z0-9_]{0,29}$")]
# PostgreSQL cannot store a NUL character.
Label = Annotated[str, StringConstraints(strip_whitespace=True, max_length=200, pattern=r"^[^\x00]*$")]
Sentence = Annotated[str, StringConstraints(strip_whitespace=True, max_length=1000, pattern=r"^[^\x00]*$")]
Markdown = Annotated[str, StringConstraints(max_length=20_000, pattern=r"^[^\x00]*$")]
Limit = Annotated[float, Field(ge=-LARGEST_NUMBER, le=LARGEST_NUMBER)]


class Stored(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class OwnQuestion(Stored):
    """Its answer is stored as a point from 1 (likert), an option's text (choice), a list of those (multiple), a number
    from 0 to 100 (slider), a number, or a text. A question that was skipped has null.
    """

    kind: Literal["likert", "choice", "multiple", "slider", "number", "text"]
    name: Name
    text: Sentence = Field(min_length=1)
    # The labels of a Likert item's points, a choice's options, or the slider's two ends.
    options: tuple[Label, ...] = Field((), max_length=MAX_OPTIONS)
    # Neighbouring Likert items with the same heading here form a grid.
    grid: Sentence = ""
    # For a number.
    low: Limit = 0
    high: Limit = 100
    decimals: int = Field(0, ge=0, le=6)
    # A slider is always required.
    required: bool = True
    scale: Name | Literal[""] = ""
    reversed: bool = False
    # The option that must be chosen. It makes this an attention check or, on the check's page, a test of understanding.
    expected: Label = ""

    @model_validator(mode="after")
    def _makes_sense(self) -> Self:
        if cause := self._fault():
            raise ValueError(f"The question {self.name!r} {cause}")
        return self

    def _fault(self) -> str:
        most = {"likert": MAX_LIKERT_POINTS, "choice": MAX_OPTIONS, "multiple": MAX_OPTIONS, "slider": 2}.get(self.kind)
        if most and not 2 <= len(self.options) <= most:
            return "needs a label for each end" if self.kind == "slider" else f"needs from 2 to {most} options"
        if most and ("" in self.options or len(set(self.options)) < len(self.options)):
            return "has an option that is empty, or the same as another"
        if self.kind == "number" and self.low >= self.high:
            return "needs a lowest value below its highest"
        if (self.scale or self.reversed) and self.range is None:
            return "is not answered with a number, so it cannot be reversed or be part of a scale"
        if self.expected and (self.kind not in ("likert", "choice") or self.expected not in self.options):
            return "can expect only one of its own options, and only as a Likert item or a single choice"
        if self.expected and self.scale:
            return "is a check, so it cannot be part of a scale"
        if self.grid and self.kind != "likert":
            return "is not a Likert item, so it cannot be in a grid"
        return ""

    @property
    def range(self) -> tuple[float, float] | None:
        """None unless the answer is a number."""
        return {"likert": (1, len(self.options)), "slider": (0, 100), "number": (self.low, self.high)}.get(self.kind)

    @property
    def must_be_answered(self) -> bool:
        return self.required or bool(self.expected)

    @property
    def is_restricted(self) -> bool:
        """People can write anything, their own name included."""
        return self.kind == "text"

    def score(self, answer: Any) -> Any:
        """A numeric answer, or a column of them, as it counts toward its scale."""
        return sum(self.range) - answer if self.range and self.reversed and answer is not None else answer

    @property
    def expected_answer(self) -> int | str:
        return self.options.index(self.expected) + 1 if self.kind == "likert" else self.expected

    def asked(self) -> Question:
        # The prefix keeps the field apart from the form's own.
        name, required = f"q_{self.name}", self.must_be_answered
        match self.kind:
            case "likert":
                points = dict(enumerate(map(as_read, self.options), start=1))
                return Likert(name, as_read(self.text), points, required, grid=as_read(self.grid))
            case "choice":
                return Choice(name, self.text, {option: option for option in self.options}, required)
            case "multiple":
                return Multiple(name, self.text, self.options, required)
            case "slider":
                return Percentage(name, self.text, self.options[0], self.options[1])
            case "number":
                return Amount(name, self.text, self.low, self.high, self.decimals, required)
        return FreeText(name, self.text, LONGEST_ANSWER, required)


def check_together(questions: Sequence[OwnQuestion]) -> None:
    """Raise `ValueError` if these cannot share a page."""
    names = [question.name for question in questions]
    if twice := next((name for name in names if names.count(name) > 1), None):
        raise ValueError(f"Two questions on one page are called {twice!r}")
    for question in questions:
        if question.scale and any(each.range != question.range for each in questions if each.scale == question.scale):
            raise ValueError(f"The questions of the scale {question.scale!r} must all have the same range")
        if question.scale in names:
            raise ValueError(f"The scale {question.scale!r} needs a name that no question has")
        if question.grid and any(
            (each.options, each.must_be_answered) != (question.options, question.must_be_answered)
            for each in questions
            if each.grid == question.grid
        ):
            raise ValueError(
                f"The questions of the grid {question.grid!r} need the same options, and all or none be required"
            )
