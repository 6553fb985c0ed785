"""A choice among 2 to 20 options, which a confidence may follow."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from html import unescape
from typing import Any

from numpy.random import Generator

from analysis.simulation import Person
from studies.models import Item
from studies.models.conditions import ADVICE_COLUMN
from studies.protocol.conditions.displays import with_percentage
from studies.protocol.formats.base import Answer, Columns, Order, Pick, ReadAdvice, Reshape, Row, Which
from studies.protocol.formats.options import OptionsFormat, stock_question
from studies.protocol.formats.settings import ChoiceSettings
from studies.protocol.questions.kinds import Choice, Form, Question, Slider, read_answers
from studies.protocol.wording.direction import direction, isolated
from studies.protocol.wording.language import translate as _

OPTION = re.compile(r'class="option">([^<]*)<')
ASSUMED_CONFIDENCE = 0.6


def from_chance(probability: float, options: int) -> float:
    """A probability of being right, as a confidence from 0 (a guess) to 1 (certain)."""
    return max(round((probability * options - 1) / (options - 1), 9), 0.0)


def as_probability(confidence: float, options: int) -> float:
    return (1 + confidence * (options - 1)) / options


@dataclass(frozen=True)
class ChoiceFormat(OptionsFormat):
    settings: ChoiceSettings

    template = "trial/choice"
    columns = (
        *("options", "option_order", "right_choice", "choice_1", "confidence_1", "choice_2", "confidence_2"),
        *("advice_choice", "advice_confidence", "advice_choice_shown", "advice_confidence_shown"),
    )
    answer_column = "choice"

    def fits(self, item: Item) -> bool:
        return bool(item.options)

    def stock_item(self, like: Item) -> Item:
        item, options = stock_question()
        is_confident = any(advice and advice.get("confidence") is not None for advice in like.other_advice.values())
        sureness = {"confidence": 0.75, "probabilities": [0.25, 0.75]} if is_confident else {}
        item.options, item.other_advice = options, {ADVICE_COLUMN: {"option": 1} | sureness}
        return item

    def draw_order(self, item: Item, numbers: Iterator[float]) -> Order:
        places = range(len(item.options))
        return tuple(sorted(places, key=lambda _place: next(numbers)) if self.settings.shuffle else places)

    def opening(self, item: Item, order: Order, advice: Any) -> Columns:
        sureness = advice and advice.get("confidence")
        return {
            "options": len(order),
            "option_order": " ".join(map(str, order)),
            "right_choice": item.right_answer,
            "advice_choice": advice and item.options[advice["option"]],
            "advice_confidence": None if sureness is None else from_chance(sureness, len(order)),
            "advice_seen": False,
        }

    def neutral_advice(self) -> dict[str, int]:
        return {"option": 0}

    def read(self, form: Form, item: Item, row: Row) -> Answer:
        # The browser knows an option by its place on the screen, since its place in the item may give the label away.
        order = _order(row)
        choice = Choice("choice", "", dict.fromkeys(range(len(order)), ""), required=True)
        scale = self._confidence_question(starts_blank=row.get("choice_1") is None)
        given = read_answers([choice, scale] if scale else [choice], form)
        return Answer(order[given["choice"]], given.get("confidence"))

    def fill(self, item: Item, order: Order, answer: Answer) -> dict[str, Any]:
        form, scale = {"choice": order.index(int(answer.value))}, self._confidence_question()
        return form | scale.fill(self._nearest(answer.confidence or 0)) if scale else form

    def stored(self, item: Item, answer: Answer, which: Which) -> Columns:
        return {f"choice_{which}": item.options[int(answer.value)], f"confidence_{which}": answer.confidence}

    def judge(self, row: Row) -> tuple[float | None, bool]:
        confidence = row["advice_confidence"]
        sureness = None if confidence is None else as_probability(confidence, row["options"])
        return sureness, row.get("choice_1") == row["advice_choice"]

    def advise(self, item: Item, row: Row, reshape: Reshape) -> Columns:
        pick, confidence = row["advice_choice"], row["advice_confidence"]
        if confidence is not None and len(item.options) > 2:
            # Policies work in hundredths. Their rounding must not alter advice that they leave alone.
            if abs((shown := abs(reshape(confidence, 0))) - confidence) >= 0.01:
                confidence = shown
        elif confidence is not None:
            # Two options with confidence are the slider's scale, so every policy applies.
            def signed(option: str | None, size: float | None) -> float:
                return (size or 0) * (1 if option == item.options[1] else -1)

            shown = reshape(signed(pick, confidence), signed(row.get("choice_1"), row.get("confidence_1")))
            pick, confidence = item.options[shown > 0] if shown else pick, abs(shown)
        return {"advice_seen": True, "advice_choice_shown": pick, "advice_confidence_shown": confidence}

    def picks(self, item: Item, row: Row, column: str, most: int) -> list[Pick]:
        if row.get("advice_choice_shown") is None:
            return []
        order, confidence = _order(row), row["advice_confidence_shown"]
        best = item.options.index(row["advice_choice_shown"])
        chances = {best: None if confidence is None else as_probability(confidence, len(order))}
        if most > 1 and (each := (item.advice_in(column) or item.advice_in("") or {}).get("probabilities")):
            likeliest = sorted(order, key=lambda place: (place != best, -each[place]))
            chances = {place: each[place] for place in likeliest[:most]}
        return [Pick(item.options[place], order.index(place), chance) for place, chance in chances.items()]

    def widget(self, item: Item, row: Row, marked: bool) -> dict[str, Any]:
        options, first = [item.options[place] for place in _order(row)], row.get("choice_1")
        scale = self._confidence_question(starts_blank=first is None)
        start = {} if first is None else {"choice": options.index(first)}
        start |= scale.fill(row["confidence_1"]) if scale and first is not None else {}
        return {
            "options": [(option, direction(option)) for option in options],
            "first": None if first is None else start["choice"],
            "start": {name: str(value) for name, value in start.items()},
            "marker": options.index(row["advice_choice_shown"]) if marked else None,
            "scale": scale,
        }

    def answer_in_words(self, item: Item, row: Row) -> str:
        choice, confidence = row["choice_2"], row["confidence_2"]
        if isinstance(scale := self._confidence_question(), Choice):
            return f"{isolated(choice)} ({isolated(scale.options[confidence])})"
        if scale is None:
            return str(choice)
        # In whole percent, as the slider read it out.
        return with_percentage(choice, math.floor(100 * as_probability(confidence, row["options"]) + 0.5) / 100)

    def is_right(self, row: Row) -> bool:
        return bool(row["choice_2"] == row["right_choice"])

    def advice_was_right(self, row: Row) -> float | None:
        shown = row.get("advice_choice_shown")
        return None if shown is None else float(shown == row["right_choice"])

    def points(self, row: Row, which: Which, *, proper: bool) -> Fraction:
        is_right, others = row[f"choice_{which}"] == row["right_choice"], row["options"] - 1
        if not proper:
            return Fraction(is_right)
        # The Brier score over all the options. Scoring the pick alone would pay for a wrong one, held with doubt.
        doubt = (1 - Fraction(row[f"confidence_{which}"]).limit_denominator(600)) / row["options"]
        chosen = 1 - others * doubt
        return (chosen if is_right else doubt) + (1 - chosen**2 - others * doubt**2) / 2

    def scoring(self, *, proper: bool) -> str:
        if proper:
            return _(
                "An answer scores 100 points if you are certain and right, and 0 if you are certain and wrong. A guess "
                "scores between the two. You can expect the most points by showing exactly how sure you are."
            )
        return _("A right answer scores 100 points, and a wrong one scores 0.")

    def how_to_answer(self) -> str:
        opening = _(
            "You will see {trials} questions, each with a few possible answers. Some are easy and some are hard."
        )
        if self.settings.confidence == "none":
            return f"{opening}\n\n{_('**Choose the answer that you think is right.**')}"
        return f"{opening}\n\n{_('**Choose the answer that you think is right,** and then say how sure you are.')}"

    def about_marker(self) -> str:
        return _("The answer that the advice favours is named above the options, and marked among them.")

    def importance_ends(self, item: Item, row: Row) -> tuple[str, str, int]:
        return _("Against the advice"), _("For the advice"), 1

    def order_on(self, item: Item, html: str) -> Order:
        return tuple(item.options.index(unescape(option)) for option in OPTION.findall(html))

    def simulate(self, person: Person, item: Item, order: Order, advice: ReadAdvice | None, rng: Generator) -> Answer:
        pick, confidence = person.first_choice(item.label or 0, len(order), rng)
        if advice and advice.value is not None:
            shown = ASSUMED_CONFIDENCE if advice.sureness is None else from_chance(advice.sureness, len(order))
            pick, confidence = person.second_choice(pick, confidence, order[int(advice.value)], shown, rng)
        return Answer(pick, None if self.settings.confidence == "none" else self._nearest(confidence))

    def right_answer(self, item: Item) -> float:
        return item.label or 0

    def example_answer(self) -> Answer:
        return Answer(0, 0.3)

    def _confidence_question(self, *, starts_blank: bool = True) -> Question | None:
        label = _("How sure are you?")
        if self.settings.confidence == "slider":
            return Slider("confidence", label, _("Just guessing"), _("Certain"), starts_blank=starts_blank)
        if self.settings.confidence == "steps":
            steps = self.settings.steps or (_("Just guessing"), _("A little sure"), _("Quite sure"), _("Certain"))
            by_value = {round(place / (len(steps) - 1), 6): step for place, step in enumerate(steps)}
            return Choice("confidence", label, by_value, required=True)
        return None

    def _nearest(self, confidence: float) -> float:
        if isinstance(scale := self._confidence_question(), Choice):
            return float(min(scale.options, key=lambda value: abs(value - confidence)))
        return round(200 * confidence) / 200


def _order(row: Row) -> Order:
    return tuple(map(int, row["option_order"].split()))
