"""Kinds of question, and how each reads its answer from a submitted form."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

from analysis.errors import InputError
from studies.protocol.questions.typed_numbers import read_number, retyped, written
from studies.protocol.wording.language import translate as _

Form = Mapping[str, Any]


class Refused(Exception):
    """The answer cannot be accepted. `errors` has a message for each faulty field."""

    def __init__(self, errors: dict[str, str]) -> None:
        self.errors = errors


def whole_number(text: str | None, low: int, high: int) -> int | None:
    try:
        number = int(text or "")
    except ValueError:
        return None
    return number if low <= number <= high else None


def slider_value(form: Form, name: str, *, starts_blank: bool = True) -> int:
    """From -100 at the left to 100 at the right.

    A browser sends 0 for a slider that nobody touched, so the midpoint counts only with its box ticked.
    The script ticks it at the first touch.
    """
    value = whole_number(form.get(name), -100, 100)
    if value is None or (value == 0 and starts_blank and not form.get(f"{name}_chosen")):
        raise InputError(_("Move the slider, or tick the box if you mean the very middle."))
    return value


@dataclass(frozen=True)
class Question:
    widget: ClassVar[str]
    name: str
    label: str

    @property
    def heading(self) -> str:
        """Of the grid that it is in, if any."""
        return ""

    def read(self, form: Form) -> Any:
        raise NotImplementedError

    def fill(self, value: Any) -> dict[str, Any]:
        """The form fields that `read` would take as this value."""
        return {self.name: "" if value is None else value}


@dataclass(frozen=True)
class Slider(Question):
    widget = "slider"
    left: str
    right: str
    signed: bool = False
    starts_blank: bool = True

    def read(self, form: Form) -> float:
        value = slider_value(form, self.name, starts_blank=self.starts_blank)
        return value / 100 if self.signed else (value + 100) / 200

    def fill(self, value: float) -> dict[str, Any]:
        return {self.name: round(100 * value if self.signed else 200 * value - 100), f"{self.name}_chosen": "on"}


class Percentage(Slider):
    def read(self, form: Form) -> float:
        return (slider_value(form, self.name) + 100) / 2

    def fill(self, value: float) -> dict[str, Any]:
        return super().fill(value / 100)


@dataclass(frozen=True)
class Choice(Question):
    """Unless it is required, it offers "prefer not to say", which is stored as null."""

    widget = "choice"
    options: dict[Any, str]
    required: bool = False
    hint: str = ""

    def read(self, form: Form) -> Any:
        sent = form.get(self.name, "")
        chosen = next((value for value in self.options if str(value) == sent), None)
        if chosen is None and (sent or self.required):
            raise InputError(_("Choose one of the answers."))
        return chosen


class Ladder(Choice):
    widget = "ladder"


@dataclass(frozen=True)
class Likert(Choice):
    widget = "likert"
    grid: str = ""

    @property
    def heading(self) -> str:
        return self.grid


@dataclass(frozen=True)
class Multiple(Question):
    widget = "multiple"
    options: tuple[str, ...]
    required: bool = False

    def read(self, form: Form) -> list[str]:
        ticked = [option for place, option in enumerate(self.options) if form.get(f"{self.name}-{place}")]
        if self.required and not ticked:
            raise InputError(_("Choose at least one of the answers."))
        return ticked

    def fill(self, value: list[str]) -> dict[str, Any]:
        return {f"{self.name}-{self.options.index(option)}": "on" for option in value}


@dataclass(frozen=True)
class Amount(Question):
    widget = "amount"
    low: float
    high: float
    decimals: int = 0
    required: bool = False

    @property
    def hint(self) -> str:
        return _("From {low} to {high}.").format(low=written(self.low), high=written(self.high))

    def read(self, form: Form) -> float | None:
        typed = form.get(self.name, "").strip()
        return read_number(typed, self.low, self.high, self.decimals) if typed or self.required else None

    def fill(self, value: float) -> dict[str, Any]:
        return {self.name: retyped(value, self.decimals)}


@dataclass(frozen=True)
class Number(Question):
    widget = "number"
    hint = ""
    required = False
    low: int
    high: int

    def read(self, form: Form) -> int | None:
        sent = form.get(self.name, "").strip()
        number = whole_number(sent, self.low, self.high)
        if number is None and sent:
            raise InputError(_("Enter a whole number from {} to {}, or leave this empty.").format(self.low, self.high))
        return number


@dataclass(frozen=True)
class FreeText(Question):
    widget = "text"
    max_length: int
    required: bool = False

    def read(self, form: Form) -> str:
        # PostgreSQL cannot store a NUL character.
        text = form.get(self.name, "").replace("\0", "").replace("\r\n", "\n").strip()
        if self.required and not text:
            raise InputError(_("Please write an answer."))
        if len(text) > self.max_length:
            raise InputError(_("Please shorten this to {} characters.").format(self.max_length))
        return text


def read_answers(questions: Iterable[Question], form: Form) -> dict[str, Any]:
    answers, errors = {}, {}
    for question in questions:
        try:
            answers[question.name] = question.read(form)
        except InputError as error:
            errors[question.name] = str(error)
    if errors:
        raise Refused(errors)
    return answers
