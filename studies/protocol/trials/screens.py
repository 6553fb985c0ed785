"""The screens of a trial. Each shows the item, and whatever of the advice its row says has been shown."""

from typing import Any

from studies.protocol.compiled import Design, ShownItem
from studies.protocol.formats.base import Row
from studies.protocol.step import Screen
from studies.protocol.trials.advice import explanation, shown_advice
from studies.protocol.trials.schedule import ScheduledTrial
from studies.protocol.wording.direction import direction
from studies.protocol.wording.language import translate as _


def item_of(design: Design, trial: ScheduledTrial, row: Row) -> ShownItem:
    """The stored item stands, so that a release that dealt items differently would not disturb a trial in progress."""
    return design.items[row["item"]] if trial.position else trial.shown


def trial_screen(template: str, design: Design, trial: ScheduledTrial, row: Row, **values: Any) -> Screen:
    shown, arm = item_of(design, trial, row), trial.arm
    item = shown.item
    advice = shown_advice(design, item, arm, row)
    context = {
        "key": shown.key,
        "question": shown.question,
        "question_direction": direction(shown.question),
        "kind": item.kind,
        "image": shown.image_url,
        "text": item.text,
        "fields": item.fields,
        "stimulus_direction": direction(item.fields[0][0] if item.fields else item.text),
        "advice": advice,
        "explanation": explanation(design, shown, arm, row) if advice and arm.explained_by else None,
        "number": trial.number,
        "out_of": trial.out_of,
        "is_scored": bool(trial.block and not trial.block.is_training),
        "next_image": trial.next_image,
    }
    title = _("Question {} of {}").format(trial.number, trial.out_of) if trial.block else _("Practice question")
    return Screen(template, title, context | values)


def answer_screen(design: Design, trial: ScheduledTrial, row: Row, *, offers_advice: bool = False) -> Screen:
    screen = trial_screen(design.format.template, design, trial, row)
    marked = screen.context["advice"] is not None and trial.arm.display == "marker"
    screen.context |= design.format.widget(item_of(design, trial, row).item, row, marked)
    is_second = design.format.has_answer(row, 1)
    screen.context["stage"] = (
        "offer" if offers_advice else "final" if is_second else "first" if trial.arm.has_first_answer else "only"
    )
    return screen
