"""A numeric estimate, typed or set on a slider."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from statistics import fmean
from typing import Any

from numpy.random import Generator

from analysis.errors import InputError
from analysis.simulation import Person
from studies.models import Item
from studies.protocol.formats.base import Answer, AnswerFormat, Columns, Order, Pick, ReadAdvice, Reshape, Row, Which
from studies.protocol.formats.settings import EstimateSettings
from studies.protocol.questions.kinds import Form, Refused, whole_number
from studies.protocol.questions.typed_numbers import read_number, retyped, written
from studies.protocol.wording.direction import isolated
from studies.protocol.wording.language import translate as _

# An attention check is passed within this share of the range.
ATTENTIVE = 0.02


@dataclass(frozen=True)
class EstimateFormat(AnswerFormat):
    """Its slider counts stops from 0, so that the browser does no arithmetic on decimals."""

    settings: EstimateSettings

    template = "trial/estimate"
    columns = ("truth", "estimate_1", "advice_estimate", "advice_low", "advice_high", "advice_seen", "estimate_2")
    answer_column = "estimate"

    @property
    def span(self) -> float:
        return self.settings.high - self.settings.low

    @property
    def tolerance(self) -> float:
        return self.settings.tolerance or self.span / 4

    def amount(self, number: float, decimals: int | None = None) -> str:
        """With the study's precision and its unit."""
        digits = written(number, self.settings.decimals if decimals is None else decimals)
        return f"{digits} {isolated(self.settings.unit)}".rstrip()

    def fits(self, item: Item) -> bool:
        return item.truth is not None and self.settings.low <= item.truth <= self.settings.high

    def stock_item(self, like: Item) -> None:
        """No question of ours would suit the lab's unit and range."""

    def draw_order(self, item: Item, numbers: Iterator[float]) -> Order:
        return ()

    def opening(self, item: Item, order: Order, advice: Any) -> Columns:
        given = {f"advice_{name}": (advice or {}).get(name) for name in ("estimate", "low", "high")}
        # Rounded as it is shown, so that someone who copies the advice has a weight of exactly 1.
        rounded = {name: value and round(value, self.settings.decimals) for name, value in given.items()}
        return rounded | {"truth": item.truth, "advice_seen": False}

    def neutral_advice(self) -> dict[str, float]:
        return {"estimate": self.settings.low + self.span / 2}

    def read(self, form: Form, item: Item, row: Row) -> Answer:
        settings = self.settings
        if settings.input == "typed":
            try:
                return Answer(read_number(form.get("estimate", ""), settings.low, settings.high, settings.decimals))
            except InputError as error:
                raise Refused({"estimate": str(error)}) from None
        stops = self._stop(settings.high)
        stop = whole_number(form.get("estimate"), 0, stops)
        if stop is None or (stop == stops // 2 and row.get("estimate_1") is None and not form.get("estimate_chosen")):
            raise Refused({"estimate": _("Move the slider, or tick the box if you mean the very middle.")})
        return Answer(round(settings.low + stop / 10**settings.decimals, settings.decimals) + 0.0)

    def fill(self, item: Item, order: Order, answer: Answer) -> dict[str, Any]:
        if self.settings.input == "typed":
            return {"estimate": retyped(answer.value, self.settings.decimals)}
        return {"estimate": self._stop(answer.value), "estimate_chosen": "on"}

    def stored(self, item: Item, answer: Answer, which: Which) -> Columns:
        return {f"estimate_{which}": answer.value}

    def judge(self, row: Row) -> tuple[None, bool]:
        return None, False

    def advise(self, item: Item, row: Row, reshape: Reshape) -> Columns:
        return {"advice_seen": True}

    def picks(self, item: Item, row: Row, column: str, most: int) -> list[Pick]:
        if not row["advice_seen"]:
            return []
        low, high = row["advice_low"], row["advice_high"]
        interval = "" if low is None else _("likely {low} to {high}").format(low=written(low), high=written(high))
        return [Pick(self.amount(row["advice_estimate"]), row["advice_estimate"], interval=interval)]

    def widget(self, item: Item, row: Row, marked: bool) -> dict[str, Any]:
        settings, first = self.settings, row.get("estimate_1")
        has_interval = marked and row["advice_low"] is not None
        return {
            "settings": settings,
            "low": self.amount(settings.low),
            "high": self.amount(settings.high),
            "stops": self._stop(settings.high),
            "start": {} if first is None else self.fill(item, (), Answer(first)),
            "first": None if first is None else self._place(first),
            "first_words": "" if first is None else self.amount(first),
            "marker": self._place(row["advice_estimate"]) if marked else None,
            "interval": (self._place(row["advice_low"]), self._place(row["advice_high"])) if has_interval else None,
        }

    def answer_in_words(self, item: Item, row: Row) -> str:
        return self.amount(row["estimate_2"])

    def verdict(self, item: Item, row: Row) -> str:
        words = {"truth": self.amount(row["truth"]), "error": self.amount(abs(row["estimate_2"] - row["truth"]))}
        return _("The true value is {truth}. You were off by {error}.").format(**words)

    def tally(self, rows: Sequence[Row]) -> list[str]:
        def error(column: str, among: Sequence[Row]) -> str:
            return self.amount(fmean(abs(row[column] - row["truth"]) for row in among), self.settings.decimals + 1)

        lines = [_("On average, your final answer was off by {}.").format(error("estimate_2", rows))]
        if advised := [row for row in rows if row["advice_seen"]]:
            lines.append(
                _("On average, the advice that you saw was off by {}.").format(error("advice_estimate", advised))
            )
        return lines

    def is_right(self, row: Row) -> bool:
        return bool(abs(row["estimate_2"] - row["truth"]) <= ATTENTIVE * self.span)

    def advice_was_right(self, row: Row) -> None:
        """An estimate is near or far, not right or wrong."""

    def points(self, row: Row, which: Which, *, proper: bool) -> Fraction:
        answer, truth, tolerance = (Fraction(str(n)) for n in (row[f"estimate_{which}"], row["truth"], self.tolerance))
        return max(1 - abs(answer - truth) / tolerance, Fraction(0))

    def scoring(self, *, proper: bool) -> str:
        rule = _("An exact answer scores 100 points. The score falls evenly with the error, to 0 at an error of {}.")
        return rule.format(f"{written(self.tolerance)} {isolated(self.settings.unit)}".rstrip())

    def how_to_answer(self) -> str:
        opening = _("You will see {trials} questions, and each answer is a number. Some are easy and some are hard.")
        if self.settings.input == "typed":
            return f"{opening}\n\n{_('**Type your best estimate.** It does not have to be exact.')}"
        return f"{opening}\n\n{_('**Move the slider to your best estimate.** It does not have to be exact.')}"

    def about_marker(self) -> str:
        return _("The advice is an estimate of the same number.")

    def importance_ends(self, item: Item, row: Row) -> tuple[str, str, int]:
        return _("Lowers the estimate"), _("Raises the estimate"), 1

    def order_on(self, item: Item, html: str) -> Order:
        return ()

    def simulate(self, person: Person, item: Item, order: Order, advice: ReadAdvice | None, rng: Generator) -> Answer:
        estimate = person.first_estimate(item.truth or 0.0, self.span, rng)
        if advice and advice.value is not None:
            estimate = person.second_estimate(estimate, advice.value, rng)
        return Answer(round(min(max(estimate, self.settings.low), self.settings.high), self.settings.decimals) + 0.0)

    def right_answer(self, item: Item) -> float:
        return round(item.truth or 0.0, self.settings.decimals)

    def example_answer(self) -> Answer:
        return Answer(round(self.settings.low + self.span / 3, self.settings.decimals))

    def _stop(self, number: float) -> int:
        return round((number - self.settings.low) * 10.0**self.settings.decimals)

    def _place(self, number: float) -> float:
        """Along the slider, in percent."""
        return round(min(max(100 * (number - self.settings.low) / self.span, 0), 100), 2)
