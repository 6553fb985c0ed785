"""The columns of a table that are not ours. They are kept as text, and any of them can be a subgroup."""

import polars as pl

from analysis.data.names import free_names, plain
from analysis.data.trials import FACTOR_PREFIX, ITEM_GROUP
from analysis.tables.columns import Column, parse
from analysis.tables.reader import Table
from analysis.tables.trial_rows.layout import NAME_LENGTH

# A survey's or a spreadsheet's own clutter, such as row numbers, has no name or one of these.
UNNAMED = ("", "unnamed0")


def with_other_columns(table: Table) -> pl.DataFrame:
    sheet, read = table.sheet, set(table.found.values())
    places = [place for place, name in enumerate(sheet.header) if place not in read and plain(name) not in UNNAMED]
    headings = parse(
        pl.Series([sheet.header[place].replace("\x00", "") for place in places], dtype=pl.String),
        Column(""),
        guarded=sheet.is_csv,
    )
    names = free_names(
        [ITEM_GROUP if plain(name) == plain(ITEM_GROUP) else name[:NAME_LENGTH] for name in headings.values],
        table.frame.columns,
    )
    frame = table.frame.with_columns(
        _text(sheet.column(place), sheet.is_csv).alias(name) for place, name in zip(places, names, strict=True)
    )
    factors = [name for name in names if name.startswith(FACTOR_PREFIX)]
    if factors and not frame["arm"].count():
        levels = pl.concat_str(factors, separator=" / ", ignore_nulls=True)
        frame = frame.with_columns(arm=levels.replace("", None))
    return frame


def _text(cells: pl.Series, guarded: bool) -> pl.Series:
    text, faults = parse(cells, Column(""), guarded=guarded)
    # PostgreSQL cannot store a NUL, and no table is refused over a column that nobody asked for.
    return text.str.replace_all("\x00", "", literal=True) if faults else text
