"""The columns of answers on a slider between two options."""

from dataclasses import replace

import polars as pl

from analysis.data.formats import ROLES
from analysis.data.trials import WHOLE_HUNDREDTHS, whole_hundredths
from analysis.errors import InputError
from analysis.tables.columns import NOT_GIVEN, NOT_YET_KNOWN, Column, spelling
from analysis.tables.options import ReadOptions
from analysis.tables.reader import Table
from analysis.tables.scales import scaled_column, to_signed
from analysis.tables.sheet import quoted
from analysis.tables.trial_rows import misreading
from analysis.tables.trial_rows.layout import is_our_export
from analysis.tables.trial_rows.misreading import AS_ESTIMATES

VALUES = ("response_1", "advice", "advice_shown", "response_2")
LABEL = Column(
    "label",
    "choice",
    required=True,
    allow_empty=True,
    choices={"0": 0, "1": 1, "false": 0, "true": 1},
    missing=NOT_YET_KNOWN,
)
AS_CHOICES = f"If people chose among options, map {', '.join(ROLES['choice'][1:])} with --column."


def columns(options: ReadOptions) -> list[Column]:
    if options.confidence_range or options.advice_confidence_range:
        raise InputError(
            "A range of confidence is for a table with a choice and a confidence in separate columns. "
            "Map choice_1, confidence_1 and the rest with --column, or leave the range out."
        )
    named = Column("label", required=True, allow_empty=True)
    values = (scaled_column(name, options.scale, required=name != "advice_shown") for name in VALUES)
    return [LABEL if options.positive_label is None else named] + [
        replace(column, allow_empty=True, hint="") for column in values
    ]


def check(table: Table, options: ReadOptions) -> None:
    if options.positive_label is not None:
        _number_labels(table, options.positive_label)
    if table.problems:
        table.remedies += _remedies(table, options)


def convert(table: Table, options: ReadOptions) -> pl.DataFrame:
    frame = table.frame
    misreading.check_scale(frame, VALUES, options.scale)
    may_be_unsigned = not frame.select((pl.col("response_1", "response_2") < 0).any()).max_horizontal().item()
    is_ours = is_our_export(table) and options.scale is None
    frame = to_signed(frame, VALUES, "signed" if is_ours else options.scale)
    if options.positive_label is not None:
        misreading.check_positive_label(frame, options.positive_label)
    if may_be_unsigned and not is_ours:
        misreading.check_signs(table, frame, options)
    # One column at a time, so that a large table's answers are never held twice.
    table.frame = frame = frame.drop("advice_seen")
    for name in WHOLE_HUNDREDTHS:
        frame.replace_column(frame.get_column_index(name), whole_hundredths(frame[name]))
    return frame


def _number_labels(table: Table, positive: str) -> None:
    """Turn named labels into 0 and 1. A third name is refused, as a slip of the keyboard would pass for label 0."""
    named = table.frame["label"]
    texts = named.drop_nulls().unique(maintain_order=True).to_list()
    # Punctuation may be all that tells two labels apart, as with <50k and >=50k.
    same = str.casefold if positive.strip().casefold() in map(str.casefold, texts) else spelling
    known = [
        text for text in texts if text.lower() not in NOT_GIVEN + NOT_YET_KNOWN or same(text) == same(positive.strip())
    ]
    spelt = named.replace_strict(known, list(map(same, known)), default=None, return_dtype=pl.String)
    is_positive = spelt == same(positive.strip())
    if texts and not is_positive.any():
        raise InputError(f"No label is {quoted(positive)}. The labels include {', '.join(map(quoted, texts[:5]))}.")
    negative = spelt.filter(~is_positive).mode().min()
    if negative is not None:
        cause = f"is a third label, beside {quoted(positive)} and {quoted(named.filter(spelt == negative)[0])}."
        table.flag(~is_positive & (spelt != negative), "label", cause)
    table.frame = table.frame.with_columns(label=is_positive.cast(pl.Int64))


def _remedies(table: Table, options: ReadOptions) -> list[str]:
    """What would let the table be read, judged by what its label and final answer hold."""
    labels = {spelling(text) for text in table.cells("label").drop_nulls().unique() if text.lower() not in NOT_GIVEN}
    cells = pl.concat(table.cells(name).drop_nulls().unique() for name in VALUES if name in table.found)
    cells = cells.str.strip_chars(" %").str.replace(",", ".", literal=True)
    cells = cells.filter(~cells.str.to_lowercase().is_in(NOT_GIVEN))
    numbers = cells.cast(pl.Float64, strict=False)
    has_bad_labels = any(problem.column == table.heading("label") for problem in table.problems)
    if numbers.null_count() > len(numbers) / 2:
        return [AS_CHOICES] if labels.intersection(map(spelling, cells)) else []
    if has_bad_labels and (len(labels) > 20 or (numbers.abs() > 100).any()):
        return [AS_ESTIMATES]
    if has_bad_labels and len(labels) > 3:
        return [AS_CHOICES] if numbers.has_nulls() else [AS_CHOICES, AS_ESTIMATES]
    remedies = []
    if has_bad_labels and len(labels) <= 2 and options.positive_label is None and labels - {"0.0", "1.0"}:
        remedies.append("Give the label that high answers point to with --positive-label.")
    if options.scale in (None, "signed", "probability") and numbers.is_between(0, 100).all() and (numbers > 10).any():
        remedies.append("If answers and advice run from 0 to 100, set --scale to percent.")
    elif options.scale in ("probability", "percent") and numbers.is_between(-1, 1).all() and (numbers < 0).any():
        remedies.append("If answers and advice run from -1 to 1, set --scale to signed.")
    elif options.scale != "percent" and numbers.is_between(0, 10).all() and (numbers > 1).any():
        remedies.append(misreading.as_choice_and_confidence("1:7"))
    return remedies
