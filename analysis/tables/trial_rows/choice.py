"""The columns of choices among options, each perhaps with a confidence."""

import polars as pl

from analysis.data.interpretation import CHOICE_SHOWN, CHOICES, MAX_OPTIONS, OPTION_1, with_option_counts
from analysis.errors import InputError
from analysis.tables.columns import NOT_GIVEN, NOT_YET_KNOWN, Column, value_key
from analysis.tables.options import Range, ReadOptions
from analysis.tables.reader import Table
from analysis.tables.scales import ROWS_TO_DOUBT
from analysis.tables.sheet import quoted
from analysis.tables.trial_rows import misreading
from analysis.tables.trial_rows.layout import NAME_LENGTH, is_our_export

PEOPLE, ADVICE = ("confidence_1", "confidence_2"), ("advice_confidence", "advice_confidence_shown")
ASK_FOR_RANGE = "Give the values that mean a guess and certainty with --confidence-range, such as 0:100, 50:100 or 1:7."
ASK_FOR_ADVICE_RANGE = "If the advice's confidence has a range of its own, give it with --advice-confidence-range."


def columns(options: ReadOptions) -> list[Column]:
    if options.scale:
        raise InputError(f"A table of choices takes no --scale. If it has confidences: {ASK_FOR_RANGE}")
    return [
        *(Column(name, required=True, allow_empty=True, max_length=NAME_LENGTH) for name in CHOICES),
        Column(CHOICE_SHOWN, max_length=NAME_LENGTH),
        Column("options", "whole number", range=(2, MAX_OPTIONS)),
        *(Column(name, "number", range=(min(ends), max(ends)), unit="%") for name, ends in _ranges(options).items()),
    ]


def check(table: Table, options: ReadOptions) -> None:
    _spell_options_one_way(table)
    if (options.confidence_range or options.advice_confidence_range) and table.found.keys().isdisjoint(PEOPLE + ADVICE):
        raise InputError(
            "A range of confidence was given, but the table has no column named confidence_1, advice_confidence or "
            "confidence_2. Say which they are with --column, or leave the range out."
        )
    outside = {problem.column for problem in table.problems if " is outside " in problem.cause}
    people, advice = (not outside.isdisjoint(map(table.heading, names)) for names in (PEOPLE, ADVICE))
    if people or (advice and not options.confidence_range):
        table.remedies.append(ASK_FOR_RANGE)
    elif advice:
        table.remedies.append(ASK_FOR_ADVICE_RANGE)


def convert(table: Table, options: ReadOptions) -> pl.DataFrame:
    frame = table.frame
    if not is_our_export(table):
        misreading.check_options(frame)
        _check_ranges(table, frame, options)
    frame = frame.with_columns(
        ((pl.col(name) - guess) / (sure - guess)).round(12).clip(0, 1) + 0.0
        for name, (guess, sure) in _ranges(options).items()
        if (guess, sure) != (0, 1)
    )
    if options.positive_label is not None:
        frame = frame.with_columns(pl.lit(_positive_option(frame, options.positive_label)).alias(OPTION_1))
    return frame if CHOICE_SHOWN in table.found else frame.drop(CHOICE_SHOWN)


def _ranges(options: ReadOptions) -> dict[str, Range]:
    people = options.confidence_range or (0, 1)
    return dict.fromkeys(PEOPLE, people) | dict.fromkeys(ADVICE, options.advice_confidence_range or people)


def _spell_options_one_way(table: Table) -> None:
    """`b` is `B`, `1.0` is `1`, and `NA` is a gap. In our own export an option is exactly as the lab wrote it."""
    frame, names = table.frame, (*CHOICES, CHOICE_SHOWN)
    texts = pl.concat(frame[name].drop_nulls().unique(maintain_order=True) for name in names).unique(
        maintain_order=True
    )
    spelt: dict[str, str | None]
    if is_our_export(table):
        options = {*frame["label"].unique(), *frame["choice_2"].unique()}
        spelt = {text: None for text in texts if text == "NA" and text not in options}
    else:
        first: dict[str, str] = {}
        chosen = {text.lower() for text in frame["choice_2"].drop_nulls().unique()}
        gaps = set(NOT_GIVEN) | set(NOT_YET_KNOWN) - chosen
        spelt = {text: None if text.lower() in gaps else first.setdefault(value_key(text), text) for text in texts}
    if changed := {text: spelling for text, spelling in spelt.items() if spelling != text}:
        table.frame = frame.with_columns(pl.col(names).replace(changed))


def _check_ranges(table: Table, frame: pl.DataFrame, options: ReadOptions) -> None:
    if frame.height < ROWS_TO_DOUBT:
        return
    given = options.confidence_range
    for names, ends, remedy in (
        (PEOPLE, given, ASK_FOR_RANGE),
        (ADVICE, options.advice_confidence_range or given, ASK_FOR_ADVICE_RANGE if given else ASK_FOR_RANGE),
    ):
        values = pl.concat(frame[name].drop_nulls() for name in names)
        if values.is_empty():
            continue
        heading = table.heading(next(name for name in names if frame[name].count()))
        if ends is None and not (values < 1 / _most_options(frame) - 0.01).any():
            raise InputError(f"The column {heading} may hold probabilities, among which 0 is not a guess. {remedy}")
        if ends and max(ends) > 1 and (values <= max(1, max(ends) / 10)).all() and values.n_unique() > 1:
            raise InputError(f"The column {heading} never comes near {max(ends):g}, the end of its range. {remedy}")


def _most_options(frame: pl.DataFrame) -> int:
    counts = with_option_counts(frame.select(*CHOICES, "options", pl.col("item").fill_null("")))["options"]
    return int(counts.fill_null(MAX_OPTIONS).to_numpy().max())


def _positive_option(frame: pl.DataFrame, positive: str) -> str:
    options = pl.concat(frame[name].drop_nulls().unique() for name in CHOICES).unique().sort()
    if len(options) > 2:
        raise InputError("The table has more than two options, so it takes no --positive-label.")
    if found := next((option for option in options if value_key(option) == value_key(positive)), None):
        return str(found)
    raise InputError(f"No option is {quoted(positive)}. The options are {' and '.join(map(quoted, options))}.")
