"""The layout of HAIID, the data set of Vodrahalli, Daneshjou, Gerstenberg and Zou (AIES 2022)."""

from dataclasses import replace

import polars as pl

from analysis.tables.columns import Column
from analysis.tables.demographics import DEMOGRAPHICS, SEXES
from analysis.tables.reader import Table, table_of
from analysis.tables.scales import scaled_column
from analysis.tables.sheet import Sheet

SIGNATURE = ("participant_id", "correct_label", "incorrect_label", "advice_source")
SIGNED_BY_CORRECTNESS = ("response_1", "advice", "response_2")
THEIR_NAMES = {
    "ai_belief": ("survey_q4_prefers_human_or_AI",),
    "ai_presence": ("survey_q5_AI_in_life",),
    "programming": ("programming_experience",),
}
COLUMNS = (
    Column("participant", aliases=("participant_id",), required=True),
    Column("task", aliases=("task_name",)),
    Column("item", aliases=("task_instance_id",)),
    Column("position", "whole number", aliases=("order_appearing_in_survey",), range=(0, 2**31 - 1)),
    Column("correct_label", required=True),
    Column("incorrect_label", required=True),
    Column("advice_source", required=True),
    Column("perceived_accuracy", "whole number", range=(0, 100)),
    *(scaled_column(name, "signed") for name in SIGNED_BY_CORRECTNESS),
    Column("gender"),
    *(replace(column, aliases=THEIR_NAMES.get(column.name, ())) for column in DEMOGRAPHICS),
)


def is_haiid(sheet: Sheet) -> bool:
    return all(sheet.find(name) is not None for name in SIGNATURE)


def haiid_table(sheet: Sheet) -> Table:
    """The rows as a trial table on the signed scale.

    HAIID signs each value by whether it is right, which gives the label away. Here the option whose name sorts last
    takes label 1, which does not depend on which option is right.
    """
    table = table_of(sheet, COLUMNS)
    right, wrong = (table.frame[name].str.to_lowercase() for name in ("correct_label", "incorrect_label"))
    table.flag(right == wrong, "incorrect_label", "is also the correct label.")
    label = (right > wrong).cast(pl.Int64)
    table.frame = table.frame.with_columns(
        pl.col(SIGNED_BY_CORRECTNESS) * (2 * label - 1),
        label=label,
        advice_shown=pl.lit(None, pl.Float64),
        arm=pl.concat_str("advice_source", "perceived_accuracy", separator="-", ignore_nulls=True),
        sex=pl.col("gender").str.to_lowercase().replace_strict(SEXES, default=None, return_dtype=pl.String),
    )
    return table
