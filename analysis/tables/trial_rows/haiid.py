"""The layout of HAIID, the data set of Vodrahalli, Daneshjou, Gerstenberg and Zou (AIES 2022)."""

from dataclasses import replace

import polars as pl

from analysis.errors import InputError
from analysis.tables.columns import Column
from analysis.tables.demographics import SEXES
from analysis.tables.options import ReadOptions
from analysis.tables.reader import table_of
from analysis.tables.scales import scaled_column
from analysis.tables.sheet import Sheet

SIGNATURE = ("participant_id", "correct_label", "incorrect_label", "advice_source")
SIGNED_BY_CORRECTNESS = ("response_1", "advice", "response_2")
THEIR_NAMES = {
    "participant": "participant_id",
    "task": "task_name",
    "item": "task_instance_id",
    "position": "order_appearing_in_survey",
    "ai_belief": "survey_q4_prefers_human_or_AI",
    "ai_presence": "survey_q5_AI_in_life",
    "programming": "programming_experience",
}
COLUMNS = (
    *(Column(name, required=True, allow_empty=True) for name in SIGNATURE[1:]),
    Column("perceived_accuracy", "whole number", range=(0, 100)),
    *(replace(scaled_column(name, "signed"), allow_empty=True) for name in SIGNED_BY_CORRECTNESS),
    Column("gender"),
)


def is_haiid(sheet: Sheet) -> bool:
    return all(sheet.find(name) is not None for name in SIGNATURE)


def as_trial_table(sheet: Sheet, options: ReadOptions) -> tuple[Sheet, ReadOptions]:
    """The sheet as a table of slider trials, and the options that read it.

    HAIID signs each value by whether it is right, which gives the label away. Here the option whose name sorts last
    takes label 1, which does not depend on which option is right.
    """
    if options.renames or options.positive_label is not None or options.scale not in (None, "signed"):
        raise InputError("This file has HAIID's layout, which takes no --column, --scale or --positive-label.")
    table = table_of(sheet, COLUMNS)
    right, wrong = (table.frame[name].str.to_lowercase() for name in ("correct_label", "incorrect_label"))
    table.flag(right == wrong, "incorrect_label", "is also the correct label.")
    label = (right > wrong).cast(pl.Int64)
    ours = table.checked().select(
        pl.col(SIGNED_BY_CORRECTNESS) * (2 * label - 1),
        label=label,
        arm=pl.concat_str("advice_source", "perceived_accuracy", separator="-", ignore_nulls=True),
        sex=pl.col("gender").str.to_lowercase().replace_strict(SEXES, default=None, return_dtype=pl.String),
    )
    renames = {name: theirs for name, theirs in THEIR_NAMES.items() if sheet.find(theirs) is not None}
    return sheet.with_columns(ours.cast(pl.String)), replace(options, renames=renames, scale="signed")
