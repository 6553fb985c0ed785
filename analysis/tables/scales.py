"""The scales that other people's files use for answers and advice, and the way from each to ours and back."""

from collections.abc import Sequence

import polars as pl

from analysis.data.ranges import RANGES, Scale, on_scale, signed
from analysis.errors import InputError
from analysis.tables.columns import Column

__all__ = ["RANGES", "Scale", "from_signed", "scaled_column", "to_signed"]

ASK_FOR_SCALE = "Give the scale with --scale: signed (-1 to 1), probability (0 to 1) or percent (0 to 100)."
# A handful of signed values may all be positive by chance. This many rows of them are more likely probabilities.
ROWS_TO_DOUBT = 16


def scaled_column(name: str, scale: Scale | None, *, required: bool = True) -> Column:
    if scale is not None and scale not in RANGES:
        raise InputError(ASK_FOR_SCALE)
    return Column(
        name,
        "number",
        required=required,
        range=RANGES[scale or "signed"],
        unit="%" if scale == "percent" else "",
        hint="" if scale else "If the file is not on the scale of -1 to 1, give its --scale.",
    )


def to_signed(
    frame: pl.DataFrame, names: Sequence[str], scale: Scale | None, *, rows_to_doubt: int = ROWS_TO_DOUBT
) -> pl.DataFrame:
    if scale is None and frame.height >= rows_to_doubt and not any((frame[name] < 0).any() for name in names):
        raise InputError(f"No answer or advice in the table is negative, so its scale is unclear. {ASK_FOR_SCALE}")
    return frame.with_columns(signed(pl.col(names), scale or "signed").clip(-1, 1) + 0.0)


def from_signed(values: pl.Series, scale: Scale | None) -> pl.Series:
    return pl.Series(on_scale(values, scale or "signed"))
