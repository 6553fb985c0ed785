"""Reading a data frame as if it were a file, so that both meet the same checks."""

from typing import Any

import polars as pl

from analysis.errors import InputError
from analysis.tables import limits
from analysis.tables.sheet import Header, Sheet


def read_frame(frame: Any) -> Sheet:
    """A polars or pandas frame. Its rows are numbered from 0, as Python counts them."""
    if isinstance(frame, pl.LazyFrame):
        frame = frame.collect()
    if (not isinstance(frame, pl.DataFrame) and not hasattr(frame, "iloc")) or len(frame.shape) != 2:
        raise InputError(f"Give a path, or a pandas or polars data frame, not a {type(frame).__name__}.")
    limits.check_shape(*frame.shape)
    columns = frame.get_columns() if isinstance(frame, pl.DataFrame) else _pandas_columns(frame)
    cells = pl.DataFrame({str(place): _as_text(values) for place, values in enumerate(columns)})
    return Sheet.under(Header(0, len(columns), -1, [values.name for values in columns]), cells, is_csv=False)


def _pandas_columns(frame: Any) -> list[pl.Series]:
    """Polars would need pyarrow for text and nullable columns. An index counts as a column if it has a name."""
    indexes = [name for name in frame.index.names if name is not None and name not in frame.columns]
    columns = []
    for name, values in (frame.reset_index(indexes) if indexes else frame).items():
        if values.dtype.kind in "biuf" and not hasattr(values.dtype, "na_value"):
            columns.append(pl.Series(str(name), values.to_numpy()))
        else:
            cells = zip(values.tolist(), values.isna().tolist(), strict=True)
            columns.append(pl.Series(str(name), [None if gap else _text_of(cell) for cell, gap in cells], pl.String))
    return columns


def _text_of(cell: object) -> str:
    return str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)


def _as_text(values: pl.Series) -> pl.Series:
    if values.dtype.is_float():
        # One gap makes pandas turn whole numbers into floats, but participant 7.0 is participant 7.
        return values.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    if values.dtype.is_nested() or values.dtype in (pl.Object, pl.Duration, pl.Binary):
        return pl.Series([None if cell is None else str(cell) for cell in values.to_list()], dtype=pl.String)
    return values.cast(pl.String)
