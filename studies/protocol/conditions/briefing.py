"""What people are told about their condition. These sentences follow from the arm, so they cannot be untrue of it."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from studies.models.conditions import explanation_kind
from studies.protocol.conditions.condition import Condition
from studies.protocol.conditions.displays import DISPLAYS
from studies.protocol.questions.typed_numbers import percentage
from studies.protocol.wording.language import translate as _


class Briefing(NamedTuple):
    """A sentence is empty where there is nothing to say. `how_shown` and `final_answer` are Markdown."""

    lead: str
    how_shown: str
    final_answer: str
    explanation: str
    withholding: str
    # The arm's own Markdown.
    note: str


def adviser(source: str) -> str:
    return {"people": _("other people"), "expert": _("an expert")}.get(source, _("an AI"))


def briefing(arm: Condition, about_marker: str) -> Briefing:
    if not arm.gives_advice:
        return Briefing(_("You will answer on your own. Nobody will advise you."), "", "", "", "", arm.note)
    if arm.has_first_answer:
        final = _(
            "You then give your final answer. **You can keep your first answer or change it,** as you think best."
        )
    else:
        final = _("You answer each question once. **You can follow the advice or not,** as you think best.")
    explanations = {
        "text": _("The advice comes with its reasons."),
        "highlights": _("The parts of the text that mattered most to the advice are highlighted."),
        "importance": _("A bar beside each row shows which way it pushed the advice, and how far."),
        "image": _("A second picture explains the advice."),
    }
    return Briefing(
        _lead(arm),
        DISPLAYS[arm.display].about() or about_marker,
        final,
        explanations.get(explanation_kind(arm.explained_by), ""),
        "" if arm.withhold == "none" else _("Some questions will come without advice."),
        arm.note,
    )


def shared(briefings: Sequence[Briefing]) -> Briefing:
    """What is true of all these arms."""
    return Briefing(*(each[0] if len(set(each)) == 1 else "" for each in zip(*briefings, strict=True)))


def beyond(own: Briefing, common: Briefing) -> Briefing:
    return Briefing(*("" if sentence == said else sentence for sentence, said in zip(own, common, strict=True)))


def about_feedback(timings: set[str]) -> str:
    sentences: dict[str, Callable[[], str]] = {
        "none": lambda: _("You will not be told whether you were right."),
        "trial": lambda: _("After each question you will be told the right answer."),
        "block": lambda: _("After each set of questions you will be told how well you did."),
    }
    return sentences[min(timings)]() if len(timings) == 1 else _("Some of the time you will be told how you did.")


def _lead(arm: Condition) -> str:
    sentences = {
        "after": _("After each answer you will see advice from {adviser}."),
        "together": _("With each question you will see advice from {adviser}."),
        "on_request": _("After each answer you can ask for advice from {adviser}."),
        "after_wait": _("After each answer and a wait of {seconds} s, you will see advice from {adviser}."),
    }
    lead = sentences[arm.timing].format(adviser=adviser(arm.source), seconds=arm.wait_seconds)
    if arm.stated_accuracy is None:
        return lead
    return f"{lead} {_('It is right about {} of the time.').format(percentage(arm.stated_accuracy))}"
