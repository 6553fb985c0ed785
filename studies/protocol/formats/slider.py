"""The slider between two options, which gives a side and a confidence at once."""

import re
from collections.abc import Iterator
from fractions import Fraction
from html import unescape
from typing import Any

from numpy.random import Generator

from analysis.errors import InputError
from analysis.simulation import Person
from studies.models import Item
from studies.protocol.conditions.displays import with_percentage
from studies.protocol.formats.base import Answer, Columns, Order, Pick, ReadAdvice, Reshape, Row, Which
from studies.protocol.formats.options import OptionsFormat, stock_question
from studies.protocol.questions.kinds import Form, Refused, slider_value
from studies.protocol.wording.direction import direction
from studies.protocol.wording.language import translate as _

LEFT_OPTION = re.compile(r'class="left">([^<]*)<')
# How sure a simulated person takes advice to be, if it does not say.
ASSUMED_SURENESS = 0.8


def mirrored(value: int, option_1_on_left: bool) -> int:
    """Convert between the screen frame and the option frame, in either direction."""
    return -value if option_1_on_left else value


def in_words(value: float, negative: str, positive: str) -> str:
    """A value in hundredths, such as "Odd, 72% sure". The survey's script fills in the same two phrases."""
    return with_percentage(positive if value > 0 else negative, 0.5 + abs(value) / 200) if value else phrases()[1]


def phrases() -> tuple[str, str]:
    return _("{option}, {percent} sure"), _("Both are equally likely")


class SliderFormat(OptionsFormat):
    template = "trial/slider"
    columns = ("label", "option_1_on_left", "response_1", "advice", "advice_shown", "response_2")
    answer_column = "response"

    def fits(self, item: Item) -> bool:
        return bool(item.option_0)

    def stock_item(self, like: Item) -> Item:
        item, options = stock_question()
        item.option_0, item.option_1, item.advice = options[0], options[1], 0.5
        return item

    def draw_order(self, item: Item, numbers: Iterator[float]) -> Order:
        return (1, 0) if next(numbers) < 0.5 else (0, 1)

    def opening(self, item: Item, order: Order, advice: Any) -> Columns:
        return {"label": item.label, "option_1_on_left": order[0] == 1, "advice": advice}

    def neutral_advice(self) -> float:
        return 0.0

    def read(self, form: Form, item: Item, row: Row) -> Answer:
        try:
            value = slider_value(form, "response", starts_blank=row.get("response_1") is None)
        except InputError as error:
            raise Refused({"response": str(error)}) from None
        return Answer(mirrored(value, row["option_1_on_left"]))

    def fill(self, item: Item, order: Order, answer: Answer) -> dict[str, Any]:
        return {"response": mirrored(int(answer.value), order[0] == 1), "response_chosen": "on"}

    def stored(self, item: Item, answer: Answer, which: Which) -> Columns:
        return {f"response_{which}": int(answer.value)}

    def judge(self, row: Row) -> tuple[float, bool]:
        return (1 + abs(row["advice"])) / 2, row["advice"] * (row.get("response_1") or 0) > 0

    def advise(self, item: Item, row: Row, reshape: Reshape) -> Columns:
        first = row.get("response_1")
        return {"advice_shown": round(100 * reshape(row["advice"], None if first is None else first / 100))}

    def picks(self, item: Item, row: Row, column: str, most: int) -> list[Pick]:
        if (shown := row.get("advice_shown")) is None:
            return []
        if not shown:
            return [Pick(phrases()[1], None)]
        place = int(mirrored(shown, row["option_1_on_left"]) > 0)
        return [Pick(item.option_1 if shown > 0 else item.option_0, place, 0.5 + abs(shown) / 200)]

    def widget(self, item: Item, row: Row, marked: bool) -> dict[str, Any]:
        flipped, first = row["option_1_on_left"], row.get("response_1")
        left, right = (item.option_1, item.option_0) if flipped else (item.option_0, item.option_1)
        return {
            "left": left,
            "right": right,
            "left_direction": direction(left),
            "right_direction": direction(right),
            "first": None if first is None else mirrored(first, flipped),
            "marker": mirrored(row["advice_shown"], flipped) if marked else None,
            "phrases": phrases(),
        }

    def answer_in_words(self, item: Item, row: Row) -> str:
        return in_words(row["response_2"], item.option_0, item.option_1)

    def is_right(self, row: Row) -> bool:
        return _toward_truth(row, "response_2") > 0

    def advice_was_right(self, row: Row) -> float | None:
        if row.get("advice_shown") is None:
            return None
        return float(_toward_truth(row, "advice_shown") > 0) if row["advice_shown"] else 0.5

    def points(self, row: Row, which: Which, *, proper: bool) -> Fraction:
        answer = _toward_truth(row, f"response_{which}")
        # One minus the Brier score.
        return 1 - Fraction((100 - answer) ** 2, 200**2) if proper else Fraction(answer, 100)

    def scoring(self, *, proper: bool) -> str:
        if proper:
            return _(
                "An answer scores 100 points if you are certain and right, 75 in the middle, and 0 if you are certain "
                "and wrong. You can expect the most points by showing exactly how sure you are."
            )
        return _(
            "An answer scores 100 points if you are certain and right, 0 in the middle, and minus 100 if you are "
            "certain and wrong. Places between score in proportion."
        )

    def how_to_answer(self) -> str:
        return _(
            "You will see {trials} questions, each with two possible answers. Some are easy and some are hard.\n\n"
            "Move the slider toward the answer that you think is right. **The further you move it, the surer you "
            "are.** The middle means that you cannot tell, and either end means that you are certain."
        )

    def about_marker(self) -> str:
        return _(
            "The advice appears as a marker on your slider. The further it is from the middle, the surer the advice is."
        )

    def importance_ends(self, item: Item, row: Row) -> tuple[str, str, int]:
        return (item.option_1, item.option_0, -1) if row["option_1_on_left"] else (item.option_0, item.option_1, 1)

    def order_on(self, item: Item, html: str) -> Order:
        return (1, 0) if unescape(LEFT_OPTION.findall(html)[0]) == item.option_1 else (0, 1)

    def simulate(self, person: Person, item: Item, order: Order, advice: ReadAdvice | None, rng: Generator) -> Answer:
        answer = person.first_answer(item.label, item.advice or 0.0, rng)
        if advice:
            side = 0 if advice.value is None else 2 * order[int(advice.value)] - 1
            answer = person.second_answer(answer, side * round(2 * (advice.sureness or ASSUMED_SURENESS) - 1, 2), rng)
        return Answer(round(100 * float(answer)))

    def right_answer(self, item: Item) -> float:
        return 100 if item.label else -100

    def example_answer(self) -> Answer:
        return Answer(-30)


def _toward_truth(row: Row, column: str) -> int:
    return int(row[column] * (2 * row["label"] - 1))
