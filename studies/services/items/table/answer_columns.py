"""The columns of an items table that depend on the answer format: the options, the right answer and the advice."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

import polars as pl

from analysis.data.names import plain
from analysis.errors import InputError
from analysis.tables.columns import NOT_GIVEN, Column, spelling
from analysis.tables.reader import Table
from analysis.tables.scales import RANGES, Scale, to_signed
from analysis.tables.sheet import quoted
from analysis.tables.trial_rows.selection import SUMMARIES
from studies.models import Item
from studies.models.conditions import ADVICE_COLUMN
from studies.models.design import MAX_OPTIONS
from studies.protocol.formats.settings import EstimateSettings
from studies.protocol.questions.own import LARGEST_NUMBER
from studies.services.items.item_rules import MAX_OPTION_TEXT, choice_advice, estimate_advice
from studies.services.items.option_order import wording
from studies.services.items.table.headings import CONFIDENCE, MAIN, PROBABILITY, Headings

Toward = Literal["option_1", "option_0", "right"]
Row = dict[str, Any]

RIGHT_ANSWER_NAMES = ("label", "answer", "right_answer", "correct_answer", "correct")
AMOUNTS = (-LARGEST_NUMBER, LARGEST_NUMBER)
OTHER_FORMAT = "If its items are answered in another way, first choose that on the Answers page."


def right_answer_column(answer_format: str) -> Column:
    if answer_format == "estimate":
        names = (*RIGHT_ANSWER_NAMES, "true_value")
        return Column("truth", "number", names, required=True, range=AMOUNTS, grouped=True)
    return Column("label", aliases=RIGHT_ANSWER_NAMES[1:], required=True)


@dataclass
class AnswerColumns(ABC):
    """How one answer format reads its columns. Each is named by its heading in the table."""

    headings: Headings
    scale: Scale | None
    toward: Toward
    estimate: EstimateSettings

    @abstractmethod
    def columns(self) -> list[Column]:
        """Raises `InputError` if the headings do not suit the format."""

    @abstractmethod
    def converted(self, table: Table) -> pl.DataFrame:
        """The table's frame, with options as their places and numbers on our scales. Faulty cells are flagged."""

    @abstractmethod
    def answer(self, row: Row) -> dict[str, Any]:
        """The fields of `Item` that hold the options and the right answer."""

    @abstractmethod
    def advice(self, row: Row, parts: dict[str, str], item: Item) -> Any:
        """As `Item.advice_in` gives it. An error is the rest of a sentence."""

    def direction(self, item: Item) -> int:
        """-1 if a positive number in the item's row stands for a negative one of ours."""
        return 1

    def advice_headings(self) -> Iterator[tuple[str, str]]:
        return (pair for parts in self.headings.advice.values() for pair in parts.items())

    def scaled(self, heading: str) -> Column:
        limits = RANGES[self.scale] if self.scale else (-100, 100)
        return Column(heading, "number", range=limits, unit="%" if self.scale in ("percent", None) else "")

    def check_scale(self, table: Table, headings: list[str]) -> None:
        """`headings` hold numbers on the scale that staff have to state."""
        given = [value for heading in headings for value in table.frame[heading].drop_nulls()]
        if self.scale is None and (given or any(problem.column in headings for problem in table.problems)):
            raise InputError("The table has advice. Choose the scale that it is on.")
        if self.scale == "percent" and given and max(given) <= 1:
            raise InputError(
                f"No advice is above 1% in the column {quoted(headings[0])}. "
                "Excel stores 85% as 0.85: choose the scale from 0 to 1."
            )

    def places(self, table: Table, name: str) -> pl.Series:
        """A cell gives an option's text, or its column. Cells that could be read either way are flagged."""
        keys, cells = list(self.headings.options), table.frame[name].to_list()
        spelt = {spelling(text): key for key in keys for text in (key, f"option_{key}")}
        by_text, by_key = [], []
        for index, options in enumerate(zip(*map(table.frame.get_column, self.headings.options.values()), strict=True)):
            filled = {key: wording(option) for key, option in zip(keys, options, strict=True) if option}
            cell = cells[index] or ""
            by_text.append(_place(list(filled.values()), wording(cell)))
            by_key.append(_place(list(filled), spelt.get(spelling(cell))))
            if name != "label" and by_text[-1] is None and cell.lower() in NOT_GIVEN:
                cells[index] = None
        text, key = pl.Series(by_text, dtype=pl.Int64), pl.Series(by_key, dtype=pl.Int64)
        given = pl.Series(cells, dtype=pl.String).is_not_null()
        if not key.filter(given).has_nulls() and text.filter(given).has_nulls():
            return key
        if text.filter(given).has_nulls() or not key.filter(given).has_nulls():
            example = " or ".join(f"option_{key}" for key in keys[:2])
            table.flag(text != key, name, f"could be an option's text or its number. Write {example}.")
        places, listed = text.fill_null(key), ", ".join(keys).upper()
        table.flag(given & places.is_null(), name, f"is not {listed} or the text of one of the row's options.")
        return places

    def options(self, row: Row) -> list[str]:
        return [row[heading] for heading in self.headings.options.values() if row[heading]]

    def option_columns(self, *, required: bool) -> list[Column]:
        return [
            Column(heading, required=required, max_length=MAX_OPTION_TEXT) for heading in self.headings.options.values()
        ]

    def flag_repeated_options(self, table: Table) -> None:
        earlier: dict[str, pl.Series] = {}
        for heading in self.headings.options.values():
            folded = pl.Series([option and wording(option) for option in table.frame[heading]], dtype=pl.String)
            for other, theirs in earlier.items():
                table.flag(folded == theirs, heading, f"is the same as {other}.")
            earlier[heading] = folded


def _place(values: list[str], value: str | None) -> int | None:
    return values.index(value) if value in values else None


class SliderColumns(AnswerColumns):
    def columns(self) -> list[Column]:
        if list(self.headings.options) != ["0", "1"]:
            raise InputError(
                f"A slider has two ends, so the table needs option_0, option_1 and no more. {OTHER_FORMAT}"
            )
        return self.option_columns(required=True) + [self.scaled(heading) for _, heading in self.advice_headings()]

    def converted(self, table: Table) -> pl.DataFrame:
        self.flag_repeated_options(table)
        frame = table.frame.with_columns(label=self.places(table, "label"))
        for _, heading in self.advice_headings():
            self.check_scale(table, [heading])
            signed = to_signed(pl.DataFrame({ADVICE_COLUMN: frame[heading]}), [ADVICE_COLUMN], self.scale or "signed")
            frame = frame.with_columns(signed.to_series().alias(heading))
        return frame

    def answer(self, row: Row) -> dict[str, Any]:
        return {f"option_{key}": row[heading] for key, heading in self.headings.options.items()} | {
            "label": row["label"]
        }

    def advice(self, row: Row, parts: dict[str, str], item: Item) -> float | None:
        advice = row[parts[MAIN]]
        return advice and advice * self.direction(item)

    def direction(self, item: Item) -> int:
        return -1 if self.toward == "option_0" or (self.toward == "right" and item.label == 0) else 1


class ChoiceColumns(AnswerColumns):
    def columns(self) -> list[Column]:
        keys = list(self.headings.options)
        if not 2 <= len(keys) <= MAX_OPTIONS:
            raise InputError(
                f"The table needs from 2 to {MAX_OPTIONS} columns of options, named option_a, option_b and so on. "
                + OTHER_FORMAT
            )
        if self.scale == "signed":
            raise InputError("The advice's confidence in a choice is a probability or a percentage. Choose which.")
        known = {MAIN, CONFIDENCE, *(f"{PROBABILITY} {key}" for key in keys)}
        if unknown := [heading for part, heading in self.advice_headings() if part not in known]:
            raise InputError(f"The column {quoted(unknown[0])} names no option. Write probability_{keys[0]} and so on.")
        advice = [self.scaled(heading) if part else Column(heading) for part, heading in self.advice_headings()]
        return self.option_columns(required=False) + advice

    def converted(self, table: Table) -> pl.DataFrame:
        self.flag_repeated_options(table)
        options = list(self.headings.options.values())
        filled = pl.DataFrame([table.frame[heading].is_not_null() for heading in options]).sum_horizontal()
        table.flag(filled < 2, options[1], "leaves the row with fewer than two options.")
        for parts in self.headings.advice.values():
            self.check_scale(table, [heading for part, heading in parts.items() if part])
        whole = 100 if self.scale == "percent" else 1
        advice = [
            ((table.frame[heading] / whole).round(12) if part else self.places(table, heading)).alias(heading)
            for part, heading in self.advice_headings()
        ]
        return table.frame.with_columns(*advice, label=self.places(table, "label"))

    def answer(self, row: Row) -> dict[str, Any]:
        return {"options": self.options(row), "label": row["label"]}

    def advice(self, row: Row, parts: dict[str, str], item: Item) -> dict[str, Any] | None:
        cells = {part: row[heading] for part, heading in parts.items()}
        offered = {key: cells.get(f"{PROBABILITY} {key}") for key in self.headings.options}
        if any(offered.pop(key) for key, heading in self.headings.options.items() if not row[heading]):
            raise InputError("gives a probability to an option that the row lacks.")
        probabilities = [each for each in offered.values() if each is not None]
        return choice_advice(cells.get(MAIN), cells.get(CONFIDENCE), probabilities)


class EstimateColumns(AnswerColumns):
    def columns(self) -> list[Column]:
        if self.headings.options:
            raise InputError(f"The table has options, and this study asks for a number. {OTHER_FORMAT}")
        return [Column(heading, "number", range=AMOUNTS, grouped=True) for _, heading in self.advice_headings()]

    def converted(self, table: Table) -> pl.DataFrame:
        low, high = self.estimate.low, self.estimate.high
        cause = f"is outside the range of the answers, {low:,.15g} to {high:,.15g}. Change that on the Answers page."
        for name in ["truth", *(heading for part, heading in self.advice_headings() if part == MAIN)]:
            table.flag(~table.frame[name].is_between(low, high), name, cause)
        # With no options to fill in, a spreadsheet's row of totals would pass for an item.
        if plain(table.sheet.cells[-1, 0] or "") in SUMMARIES:
            last = table.rows == table.rows[-1]
            table.flag(last, "truth", "is in a row of totals. Delete the row or, if it is an item, rename it.")
        return table.frame

    def answer(self, row: Row) -> dict[str, Any]:
        return {"truth": row["truth"]}

    def advice(self, row: Row, parts: dict[str, str], item: Item) -> dict[str, float] | None:
        return estimate_advice(*(row[parts[part]] if part in parts else None for part in (MAIN, "low", "high")))


FORMATS: dict[str, type[AnswerColumns]] = {
    "slider": SliderColumns,
    "choice": ChoiceColumns,
    "estimate": EstimateColumns,
}
