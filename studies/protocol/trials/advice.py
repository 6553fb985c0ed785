"""The advice of one trial: whether it is shown, what the trial records of it, and what the browser gets."""

import re
from typing import Any, NamedTuple

from studies.models import Item
from studies.models.conditions import explanation_kind
from studies.protocol.compiled import Design, ShownItem
from studies.protocol.conditions.condition import Condition
from studies.protocol.conditions.displays import DISPLAYS, Displayed
from studies.protocol.formats.base import Columns, Pick, Row
from studies.protocol.trials.schedule import ScheduledTrial
from studies.protocol.wording.direction import direction
from studies.protocol.wording.language import translate as _


class ShownAdvice(NamedTuple):
    heading: str
    # On the marker.
    initials: str
    source: str
    # What the likeliest pick points to: an option's place on the screen, or an estimate.
    pick: float | None
    lines: list[Displayed]


def own_advice(design: Design, item: Item, arm: Condition) -> Any:
    """The advice in the arm's column. A practice item or a draft's item that lacks it gets a stand-in."""
    if not design.study.gives_advice:
        return None
    if (advice := item.advice_in(arm.advice_column)) is not None or not arm.gives_advice:
        return advice
    return design.format.neutral_advice() if (main := item.advice_in("")) is None else main


def is_withheld(design: Design, arm: Condition, row: Row) -> bool:
    return arm.withhold != "none" and arm.withholds(*design.format.judge(row))


def reveal(design: Design, trial: ScheduledTrial, item: Item, row: Row) -> Columns:
    """The columns that record the advice as it is shown. There are none if the arm withholds it."""
    arm = trial.arm
    if is_withheld(design, arm, row):
        return {}
    columns = design.format.advise(item, row, trial.reshape)
    picks = design.format.picks(item, {**row, **columns}, arm.advice_column, arm.options_shown)
    columns["display"] = arm.display
    columns["advice_text"] = "; ".join([_displayed(pick, arm).text for pick in picks])
    if arm.explained_by:
        columns["explanation"] = arm.explained_by
    return columns


def shown_advice(design: Design, item: Item, arm: Condition, row: Row) -> ShownAdvice | None:
    picks = design.format.picks(item, row, arm.advice_column, arm.options_shown)
    if not picks:
        return None
    if arm.source == "ai":
        heading, initials = _("The AI advises:"), _("AI")
    elif arm.source == "expert":
        heading, initials = _("The expert advises:"), _("Expert")
    else:
        heading, initials = _("Other people advise:"), _("Them")
    return ShownAdvice(heading, initials, arm.source, picks[0].value, [_displayed(pick, arm) for pick in picks])


def explanation(design: Design, shown: ShownItem, arm: Condition, row: Row) -> dict[str, Any]:
    """Values for the templates, under the name of the kind of explanation. Empty if the item has none."""
    item, column = shown.item, arm.explained_by
    if not (given := item.explanations.get(column)):
        return {}
    match explanation_kind(column):
        case "highlights":
            return {"highlights": highlighted(item.text, given)}
        case "importance":
            left, right, sign = design.format.importance_ends(item, row)
            return {"importance": {name: round(100 * sign * size) for name, size in given}, "ends": (left, right)}
        case "image":
            return {"image": shown.explanation_urls.get(column, "")}
    return {"text": given, "direction": direction(given)}


def highlighted(text: str, spans: list[str]) -> list[tuple[str, bool]]:
    """The text in pieces, each with whether it is marked. A span that occurs as a word is not marked inside others."""
    marked = [False] * len(text)
    for span in map(re.escape, spans):
        for found in list(re.finditer(rf"(?<!\w){span}(?!\w)", text)) or re.finditer(span, text):
            marked[found.start() : found.end()] = [True] * len(found[0])
    starts = [place for place in range(len(text)) if place == 0 or marked[place] != marked[place - 1]]
    return [(text[start:end], marked[start]) for start, end in zip(starts, [*starts[1:], len(text)], strict=False)]


def _displayed(pick: Pick, arm: Condition) -> Displayed:
    if pick.sureness is not None:
        return DISPLAYS[arm.display].show(pick.text, pick.sureness, arm)
    return Displayed(f"{pick.text} ({pick.interval})" if pick.interval and arm.display != "none" else pick.text)
