"""The columns of numeric estimates."""

import polars as pl

from analysis.data.formats import ROLES
from analysis.errors import InputError
from analysis.tables.columns import Column
from analysis.tables.options import ReadOptions
from analysis.tables.reader import Table
from analysis.tables.trial_rows import misreading
from analysis.tables.trial_rows.layout import is_our_export

LARGEST = 1e15


def columns(options: ReadOptions) -> list[Column]:
    given = {
        "--scale": options.scale,
        "--positive-label": options.positive_label,
        "--confidence-range": options.confidence_range,
        "--advice-confidence-range": options.advice_confidence_range,
    }
    if unused := [flag for flag, value in given.items() if value is not None]:
        raise InputError(f"A table of estimates takes no {' or '.join(unused)}.")
    return [
        Column(
            name,
            "number",
            required=name in ROLES["estimate"],
            allow_empty=True,
            range=(-LARGEST, LARGEST),
            grouped=True,
        )
        for name in (*ROLES["estimate"], "advice_low", "advice_high")
    ]


def check(table: Table, options: ReadOptions) -> None:
    table.flag(
        table.frame["advice_low"] > table.frame["advice_high"], "advice_low", "is above the interval's other end."
    )


def convert(table: Table, options: ReadOptions) -> pl.DataFrame:
    if not is_our_export(table):
        misreading.check_units(table, table.frame)
    return table.frame
