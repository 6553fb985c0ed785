"""One participant's trials and answers, as their page shows them."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from studies.models import Participant, Trial
from studies.protocol.questions.own import OwnQuestion
from studies.protocol.spec import parse_protocol

# The heading of each column of `Trial`. Only those that hold something are shown.
HEADINGS = {
    "position": "Position",
    "task": "Task",
    "block": "Block",
    "is_training": "Training",
    "arm": "Arm",
    "item": "Item",
    "label": "Right option",
    "right_choice": "Right answer",
    "truth": "Truth",
    "response_1": "First answer",
    "choice_1": "First choice",
    "confidence_1": "First confidence",
    "estimate_1": "First estimate",
    "advice_requested": "Asked for advice",
    "advice_shown": "Advice shown",
    "advice_choice": "Advice",
    "advice_estimate": "Advice",
    "advice_text": "On the screen",
    "explanation": "Explanation",
    "response_2": "Final answer",
    "choice_2": "Final choice",
    "confidence_2": "Final confidence",
    "estimate_2": "Final estimate",
    "response_1_ms": "First (ms)",
    "response_2_ms": "Final (ms)",
}


class TrialTable(NamedTuple):
    headings: list[str]
    rows: list[list[str]]


class OwnAnswer(NamedTuple):
    page: str
    # The trial that it followed, or 0.
    position: int
    question: str
    # None for free text that this visitor may not read.
    answer: str | None


def trial_table(trials: Sequence[Trial]) -> TrialTable:
    names = [name for name in HEADINGS if any(_is_worth_showing(name, getattr(trial, name)) for trial in trials)]
    rows = [[_in_words(getattr(trial, name)) for name in names] for trial in trials]
    return TrialTable([HEADINGS[name] for name in names], rows)


def _is_worth_showing(name: str, value: Any) -> bool:
    return bool(value) if name == "is_training" else value not in (None, "")


def own_answers(person: Participant, *, with_free_text: bool) -> list[OwnAnswer]:
    """In the order that the protocol asks them."""
    stored, answers = list(person.page_answers.order_by("position")), []
    for page in parse_protocol(person.study.protocol).pages:
        questions: list[OwnQuestion] = [
            *getattr(page, "questions", ()),
            *filter(None, [getattr(page, "question", None)]),
        ]
        answers += [
            OwnAnswer(
                page.label, row.position, question.text, _answer(question, row.values[question.name], with_free_text)
            )
            for row in stored
            for question in questions
            if row.page == page.name and question.name in row.values
        ]
    return answers


def _answer(question: OwnQuestion, value: Any, with_free_text: bool) -> str | None:
    if question.is_restricted and not with_free_text:
        return None
    # A preview may have answered an earlier version of the question.
    if question.kind == "likert" and isinstance(value, int) and 0 < value <= len(question.options):
        return f"{value}: {question.options[value - 1]}"
    return _in_words(value)


def _in_words(value: Any) -> str:
    match value:
        case bool():
            return "Yes" if value else "No"
        case float():
            return f"{value:.10g}"
        case list():
            return "; ".join(value)
    return "" if value is None else str(value)
