"""The reader behind every import: CSV, TSV or an Excel workbook in, typed columns and a list of problems out."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, Self

import polars as pl

from analysis.errors import InputError
from analysis.tables import limits
from analysis.tables.columns import Column, Parsed, decimal_mark, parse
from analysis.tables.delimited import read_delimited
from analysis.tables.sheet import Sheet, quoted
from analysis.tables.workbook import read_workbook

__all__ = ["Column", "Problem", "Table", "read_table"]

ZIP_SIGNATURE = b"PK\x03\x04"
LISTED_PER_CAUSE = 1000
PROBLEMS_IN_MESSAGE = 5


class MissingColumns(InputError):
    """`names` are those of ours that the table lacks and that nothing was mapped to."""

    def __init__(self, message: str, names: list[str]) -> None:
        super().__init__(message)
        self.names = names


class Problem(NamedTuple):
    row: int
    column: str
    cause: str

    def __str__(self) -> str:
        return f"Row {self.row}, column {self.column}: {self.cause}"


@dataclass
class Table:
    """`frame` has every column asked for, with null where the file has no sound value.

    `found` gives the place in the file of each column that is there. Only the first thousand problems of each cause
    are listed, and `problem_count` counts them all. `remedies` are sentences to follow them in a message.
    """

    sheet: Sheet
    found: dict[str, int]
    frame: pl.DataFrame = field(default_factory=pl.DataFrame)
    problems: list[Problem] = field(default_factory=list)
    problem_count: int = 0
    remedies: list[str] = field(default_factory=list)

    @classmethod
    def of(
        cls, sheet: Sheet, columns: Sequence[Column], renames: Mapping[str, str], absent: Collection[str] = ()
    ) -> Self:
        """Find the columns, but read no cell yet. Those that are said to be `absent` are not looked for."""
        renames = {ours: theirs for ours, theirs in renames.items() if ours not in absent}
        table = cls(sheet, _locate(sheet, [column for column in columns if column.name not in absent], renames))
        if sheet.cells.is_empty():
            raise InputError("The table has a header but no rows.")
        return table

    def read(self, columns: Sequence[Column]) -> None:
        grouped = [self.cells(column.name) for column in columns if column.grouped and column.name in self.found]
        mark = decimal_mark(grouped)
        self.frame = pl.DataFrame({column.name: _values(self, column, mark) for column in columns})

    def cells(self, name: str) -> pl.Series:
        """A column's text, which is all null if the table lacks it."""
        if name not in self.found:
            return pl.Series(name, dtype=pl.String).clear(self.sheet.cells.height)
        return self.sheet.column(self.found[name])

    def heading(self, name: str) -> str:
        """A column's name as the file has it."""
        return self.sheet.header[self.found[name]].strip() if name in self.found else name

    @property
    def rows(self) -> pl.Series:
        """The file's row number for each row of `frame`."""
        return self.sheet.rows

    def flag(self, faulty: pl.Series, name: str, cause: str) -> None:
        """Record a problem in each row where `faulty` is true. The cause follows the cell's text, if it has any."""
        indices = faulty.arg_true()
        place = self.found.get(name)
        heading = self.heading(name)
        for index in indices.head(LISTED_PER_CAUSE):
            text = "" if place is None else (self.sheet.cells[index, place] or "").strip()
            self.problems.append(Problem(self.rows[index], heading, f"{quoted(text) if text else 'the cell'} {cause}"))
        self.problems.sort(key=lambda problem: problem.row)
        self.problem_count += len(indices)

    def checked(self) -> pl.DataFrame:
        """The frame, or an InputError that names the first problems."""
        if not self.problems:
            return self.frame
        lines = [str(problem) for problem in self.problems[:PROBLEMS_IN_MESSAGE]]
        if self.problem_count > len(lines):
            lines.append(f"These are the first {len(lines)} of {self.problem_count:,} problems.")
        raise InputError("\n".join(lines + self.remedies))


def read_table(
    data: bytes, filename: str, columns: Sequence[Column], *, renames: Mapping[str, str] | None = None
) -> Table:
    """Read a file's columns. `renames` maps our name for a column to the file's.

    A fault of the whole file, such as a missing column, raises InputError. Faults of cells go to `problems`.
    """
    names = [name for column in columns for name in (column.name, *column.aliases)]
    return table_of(read_sheet(data, filename, [*names, *(renames or {}).values()]), columns, renames)


def read_file(path: Path) -> bytes:
    try:
        limits.check_size(path.stat().st_size)
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None


def read_sheet(data: bytes, filename: str, wanted: Collection[str], *, packed: bool = False) -> Sheet:
    """`packed` keeps a large table's repeated values once each, in a quarter of the memory."""
    limits.check_size(len(data))
    if data.startswith(ZIP_SIGNATURE) or filename.lower().endswith(".xlsx"):
        return read_workbook(data, wanted)
    return read_delimited(data, wanted, packed)


def table_of(sheet: Sheet, columns: Sequence[Column], renames: Mapping[str, str] | None = None) -> Table:
    table = Table.of(sheet, columns, renames or {})
    table.read(columns)
    return table


def _locate(sheet: Sheet, columns: Sequence[Column], renames: Mapping[str, str]) -> dict[str, int]:
    ours = [column.name for column in columns]
    if unknown := [quoted(name) for name in renames if name not in ours]:
        raise InputError(f"There is no column {' or '.join(unknown)} to map to. Choose from {', '.join(ours)}.")
    found = {name: place for name, theirs in renames.items() if (place := sheet.find(theirs)) is not None}
    missing = [theirs for name, theirs in renames.items() if name not in found]
    for column in (column for column in columns if column.name not in renames):
        places = (sheet.find(name) for name in (column.name, *column.aliases))
        place = next((place for place in places if place is not None and place not in found.values()), None)
        if place is not None:
            found[column.name] = place
        elif column.required:
            missing.append(column.name)
    if missing:
        message = f"The table has no column named {' or '.join(map(quoted, missing))}. It has {sheet.listed_names}."
        raise MissingColumns(message, [name for name in missing if name in ours and name not in renames.values()])
    return found


def _values(table: Table, column: Column, mark: str) -> pl.Series:
    sheet = table.sheet
    if column.name not in table.found or not sheet.cells[:, table.found[column.name]].count():
        values, faults = Parsed(parse(pl.Series([None], dtype=pl.String), column).values.clear(sheet.cells.height), {})
    else:
        values, faults = parse(table.cells(column.name), column, guarded=sheet.is_csv, mark=mark)
    refused = pl.repeat(False, len(values), eager=True)
    for cause, faulty in faults.items():
        if faulty.any():
            table.flag(faulty & ~refused, column.name, cause.strip())
            refused |= faulty.fill_null(False)
    if column.required and not column.allow_empty and column.name in table.found:
        table.flag(values.is_null() & ~refused, column.name, "gives no value, and every row needs one.")
    return values.set(refused, None) if refused.any() else values
