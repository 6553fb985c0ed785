"""The report's figures and tables, and the CSV file of a table."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl
from matplotlib.figure import Figure as Drawing

from analysis.report.numbers import COUNT, GAP, Number
from analysis.tables.cells import to_csv

Cell = str | Number


@dataclass(frozen=True)
class Figure:
    title: str
    note: str
    drawing: Drawing


@dataclass(frozen=True)
class Table:
    """Every cell of a column is text, or every cell is a number."""

    title: str
    note: str
    headings: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    folded: bool = False  # the page shows only its title until the reader opens it
    whole: pl.DataFrame | None = None  # for the CSV, where `rows` are only the first of many

    @property
    def numeric(self) -> list[bool]:
        return [isinstance(cell, Number) for cell in self.rows[0]]


def table_of(
    title: str, note: str, headings: Sequence[str], rows: Sequence[Sequence[Cell]], *, folded: bool = False
) -> Table | None:
    """Without the columns that no row defines. None if that leaves no number but counts."""
    columns = list(zip(*rows, strict=True))
    kept = [
        place for place, cells in enumerate(columns) if any(isinstance(c, str) or c.value is not None for c in cells)
    ]
    if not any(isinstance(cell, Number) and cell.unit is not COUNT for place in kept for cell in columns[place]):
        return None
    return Table(
        title, note, [headings[place] for place in kept], [[row[place] for place in kept] for row in rows], folded
    )


def one_line(text: str) -> str:
    """Text without line breaks, or the control characters that SVG and LaTeX refuse."""
    return re.sub(r"[\x00-\x20\x7f-\x9f\ufffe\uffff]+", " ", text)


def csv_of(table: Table, *, simulated: bool) -> bytes:
    """Unrounded numbers, with shares from 0 to 1, and a column for each end of an interval."""
    frame = _frame(table) if table.whole is None else table.whole
    frame = frame.with_columns(pl.col(pl.Float64).round(12))
    return to_csv(frame.with_columns(Source=pl.lit("simulated people")) if simulated else frame)


def _frame(table: Table) -> pl.DataFrame:
    """Programs may rely on points being shares of 1, so what the page gives in points is repeated so at the end."""
    columns, in_points = [], []
    for heading, cells in zip(table.headings, zip(*table.rows, strict=True), strict=True):
        if not isinstance(cells[0], Number):
            columns.append(pl.Series(heading, cells, pl.String))
            continue
        ends = {"value": ""} | ({"low": ", low", "high": ", high"} if any(cell.interval for cell in cells) else {})
        factors = pl.Series([cell.unit.factor if cell.unit.suffix == GAP.suffix else None for cell in cells])
        for end, ending in ends.items():
            dtype = pl.Int64 if end == "value" and isinstance(cells[0].value, int) else pl.Float64
            columns.append(pl.Series(heading + ending, [getattr(cell, end) for cell in cells], dtype))
            if factors.count():
                in_points.append((columns[-1] * factors).alias(f"{heading} (points){ending}"))
    return pl.DataFrame(columns + in_points)
