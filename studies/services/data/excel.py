"""Writing tables as the sheets of a workbook, a row at a time."""

from collections.abc import Iterator
from tempfile import TemporaryDirectory, TemporaryFile
from typing import IO, Any

import polars as pl
from xlsxwriter import Workbook
from xlsxwriter.worksheet import Worksheet

from analysis.errors import InputError
from studies.services.data.export_tables import Part


def write_workbook(parts: Iterator[Part]) -> IO[bytes]:
    file = TemporaryFile()  # noqa: SIM115
    with TemporaryDirectory() as scratch:
        book = Workbook(file, {"constant_memory": True, "tmpdir": scratch})
        rows_in: dict[str, int] = {}
        for name, frame in parts:
            sheet = book.get_worksheet_by_name(name) or _new_sheet(book, name, frame.columns)
            _write_rows(sheet, frame, rows_in.setdefault(name, 1))
            rows_in[name] += frame.height
        book.close()
    file.seek(0)
    return file


def _new_sheet(book: Workbook, name: str, header: list[str]) -> Worksheet:
    sheet = book.add_worksheet(name)
    sheet.freeze_panes(1, 0)
    sheet.set_column(0, len(header) - 1, 20)
    bold = book.add_format({"bold": True})
    for column, heading in enumerate(header):
        sheet.write_string(0, column, heading, bold)
    return sheet


def _write_rows(sheet: Worksheet, frame: pl.DataFrame, first_row: int) -> None:
    # Write by the column's type, so that text is never taken for a formula. A writer returns non-zero if it truncates.
    by_type: dict[object, Any] = {pl.String: sheet.write_string, pl.Boolean: sheet.write_boolean}
    writers = [by_type.get(type(dtype), sheet.write_number) for dtype in frame.dtypes]
    for row, values in enumerate(frame.iter_rows(), start=first_row):
        for column, value in enumerate(values):
            if value is not None and value != "" and writers[column](row, column, value):
                raise InputError(f"Row {row:,} of the {sheet.name} does not fit in Excel. Export the study as CSV.")
