"""Keeping the rows that meet conditions such as `country=UK` or `game_id>0`."""

import operator
import re
from collections.abc import Mapping, Sequence
from math import isclose

import polars as pl

from analysis.data.names import plain
from analysis.errors import InputError
from analysis.tables.cells import unguard
from analysis.tables.columns import NOT_GIVEN, Column, parse, value_key
from analysis.tables.sheet import Sheet, quoted

CONDITION = re.compile(r"(.+?)(!=|<=|>=|==|=|<|>)(.*)", re.DOTALL)
ORDERS = {"<": operator.lt, ">": operator.gt, "<=": operator.le, ">=": operator.ge}
SUMMARIES = ("total", "totals", "grandtotal", "sum", "mean", "average", "summe", "gesamt", "totale", "totaal")
MOST_ROWS_OF_TOTALS = 3
ISO_DATE = r"^\d{4}-\d\d-\d\d"


def rows_meeting(
    sheet: Sheet, conditions: Sequence[str], renames: Mapping[str, str]
) -> tuple[pl.Series, dict[str, int]]:
    """Which rows meet every condition, and how many each one left out of those that were left."""
    totals = _rows_of_totals(sheet)
    keep = pl.int_range(sheet.cells.height, eager=True) < sheet.cells.height - totals
    left_out = {"totals below the table": totals} if totals else {}
    for condition in dict.fromkeys(conditions):
        if not (parts := CONDITION.fullmatch(condition)):
            raise InputError(f"{quoted(condition)} is not a condition for --where, such as arm=A, arm!=A or age>17.")
        name, sign, value = map(str.strip, parts.groups())
        cells = _column(sheet, name, renames)
        meets = _in_order(sheet, cells, keep, name, sign, value) if sign in ORDERS else _equal(cells, value)
        meets = ~meets if sign == "!=" else meets
        if not (keep & meets).any():
            values = ", ".join(map(quoted, cells.filter(keep).drop_nulls().unique(maintain_order=True).head(8)))
            among = " of those that meet the conditions before it" if condition != conditions[0] else ""
            raise InputError(
                f"No row{among} has {quoted(condition)}. There, {quoted(name)} holds {values or 'nothing'}."
            )
        left_out[f"did not meet {name}{sign}{value}"] = int((keep & ~meets).sum())
        keep &= meets
    return keep, left_out


def _rows_of_totals(sheet: Sheet) -> int:
    """How many of the last rows sum up those above. Among estimates, such a row would pass for a trial."""
    height = above = sheet.cells.height
    while above > 2 and _names_a_summary(sheet.cells.row(above - 1)) and height - above < MOST_ROWS_OF_TOTALS:
        above -= 1
    # A person could have such a name, so the first of these rows must also add up.
    for place in range(sheet.cells.width) if above < height else ():
        numbers = parse(sheet.column(place), Column("", "number", grouped=True)).values
        rest, last = numbers.head(above).drop_nulls().to_numpy(), numbers[above]
        if (
            last
            and len(set(rest)) > 1
            and any(isclose(last, each, rel_tol=0.001) for each in (rest.sum(), rest.mean()))
        ):
            return height - above
    return 0


def _names_a_summary(cells: Sequence[str | None]) -> bool:
    return plain(next((cell for cell in cells if cell and cell.strip()), "")) in SUMMARIES


def _column(sheet: Sheet, name: str, renames: Mapping[str, str]) -> pl.Series:
    place = sheet.find(name)
    place = sheet.find(renames[name]) if place is None and name in renames else place
    if place is None:
        raise InputError(f"The table has no column named {quoted(name)} for --where. It has {sheet.listed_names}.")
    cells = sheet.column(place)
    return unguard(cells) if sheet.is_csv else cells


def _equal(cells: pl.Series, value: str) -> pl.Series:
    texts = cells.drop_nulls().unique()
    if not value:
        return cells.fill_null("").str.strip_chars().str.to_lowercase().is_in(NOT_GIVEN)
    wanted = {value_key(value), value_key(re.sub(r"""^(['"])(.*)\1$""", r"\2", value))}
    return cells.is_in([text for text in texts if value_key(text) in wanted]).fill_null(False)


def _in_order(sheet: Sheet, cells: pl.Series, keep: pl.Series, name: str, sign: str, value: str) -> pl.Series:
    """An empty cell is neither above nor below anything."""
    if re.match(ISO_DATE, value):
        given = ~_equal(cells, "")
        dates, limit = cells.str.strip_chars().str.replace("T", " "), value.replace("T", " ")
        faults = {"is not a date such as 2024-12-31.": given & ~dates.str.contains(ISO_DATE)}
        # Compare only as finely as the condition is written, so that a day holds all its times.
        meets: pl.Series = given & ORDERS[sign](dates.str.head(len(limit)), limit)
    else:
        column = Column(name, "number", unit="%", grouped=True)
        limits, unread = parse(pl.Series([value]), column)
        if limits.has_nulls() or any(rows.any() for rows in unread.values()):
            raise InputError(f"In --where, {sign} needs a number or a date such as 2024-12-31, not {quoted(value)}.")
        numbers, faults = parse(cells, column)
        meets = ORDERS[sign](numbers, limits[0])
    for cause, rows in faults.items():
        for index in (rows & keep).arg_true().head(1):
            raise InputError(f"Row {sheet.rows[index]}, column {name}: {quoted(cells[index])} {cause}")
    return meets.fill_null(False)
