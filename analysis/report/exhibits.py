"""The report's figures and tables, and the files that each table becomes."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl
from matplotlib.figure import Figure as Drawing

from analysis.report.numbers import COUNT, MINUS, UNDEFINED, Number
from analysis.tables.cells import to_csv

LATEX = str.maketrans(
    {character: "\\" + character for character in "&%$#_{}"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        # After the end of a row, LaTeX would take these two as its options.
        "[": "{[}",
        "*": "{*}",
        "\N{NO-BREAK SPACE}": "~",
        "\N{SUPERSCRIPT TWO}": "$^2$",
        MINUS: "$-$",
        UNDEFINED: "--",
    }
)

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
    columns = []
    for heading, cells in zip(table.headings, zip(*table.rows, strict=True), strict=True):
        if not isinstance(cells[0], Number):
            columns.append(pl.Series(heading, cells, pl.String))
            continue
        dtype = pl.Int64 if isinstance(cells[0].value, int) else pl.Float64
        columns.append(pl.Series(heading, [cell.value for cell in cells], dtype))
        if any(cell.interval for cell in cells):
            columns.append(pl.Series(f"{heading}, low", [cell.low for cell in cells], pl.Float64))
            columns.append(pl.Series(f"{heading}, high", [cell.high for cell in cells], pl.Float64))
    frame = pl.DataFrame(columns).with_columns(pl.col(pl.Float64).round(12))
    return to_csv(frame.with_columns(Source=pl.lit("simulated people")) if simulated else frame)


def latex_of(table: Table, name: str, *, simulated: bool) -> bytes:
    caption = " ".join([f"{table.title}.", table.note, *(["The people are simulated."] if simulated else [])])
    lines = [
        r"% Needs \usepackage{booktabs, graphicx}",
        r"\begin{table}",
        r"\centering",
        rf"\caption{{{_escaped(caption)}}}",
        rf"\label{{tab:{name}}}",
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        rf"\begin{{tabular}}{{{''.join('r' if numeric else 'l' for numeric in table.numeric)}}}",
        r"\toprule",
        _latex_row(table.headings),
        r"\midrule",
        *map(_latex_row, table.rows),
        r"\bottomrule",
        r"\end{tabular}}",
        r"\end{table}",
    ]
    return ("\n".join(lines) + "\n").encode()


def _latex_row(cells: Sequence[Cell]) -> str:
    return " & ".join(_escaped(cell) if isinstance(cell, str) else _latex_number(cell) for cell in cells) + r" \\"


def _latex_number(number: Number) -> str:
    if not number.interval:
        return _escaped(number.text)
    stacked = rf"{_escaped(number.text)} \\ {{\scriptsize {_escaped(number.interval)}}}"
    return rf"\begin{{tabular}}[t]{{@{{}}r@{{}}}}{stacked}\end{{tabular}}"


def _escaped(text: str) -> str:
    return one_line(text).translate(LATEX)
