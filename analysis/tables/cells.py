"""Keeping text as text in a CSV. A spreadsheet runs a cell that starts like a formula, unless an apostrophe leads."""

import polars as pl

# Text that already has such apostrophes gets one more, so that reading gives back exactly what was written.
FORMULA = r"'*(?:\s*[=+\-@]|[\t\r])"
NEGATIVE_NUMBER = r"^-[0-9]+(?:\.[0-9]+)?$"


def guard(frame: pl.DataFrame) -> pl.DataFrame:
    """Put an apostrophe before formula-like text, in every text column."""
    text = pl.col(pl.String)
    risky = text.str.contains(f"^{FORMULA}") & ~text.str.contains(NEGATIVE_NUMBER)
    return frame.with_columns(pl.when(risky).then("'" + text).otherwise(text).name.keep())


def unguard(text: pl.Series) -> pl.Series:
    """Undo `guard`."""
    return text.str.replace(f"^'({FORMULA})", "$1")


def to_csv(frame: pl.DataFrame, *, header: bool = True) -> bytes:
    """The frame as CSV in UTF-8, with its text and its header guarded."""
    names = guard(pl.DataFrame({"name": frame.columns}, {"name": pl.String}))["name"]
    return guard(frame).rename(dict(zip(frame.columns, names, strict=True))).write_csv(include_header=header).encode()
