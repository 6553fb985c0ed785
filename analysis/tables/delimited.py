"""Reading CSV and its kin, whichever separator they use."""

import csv
import io
from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import islice
from typing import TYPE_CHECKING

import polars as pl

from analysis.errors import InputError
from analysis.tables import limits
from analysis.tables.sheet import HEADER_WITHIN, Header, Sheet, find_header, has_text

if TYPE_CHECKING:
    from _csv import Reader

# The comma is not first: a table of one column may hold decimal commas.
SEPARATORS = (";", ",", "\t", "|")
HEAD_CHARACTERS = 100_000
ROWS_AT_ONCE = 50_000


def read_delimited(data: bytes, wanted: Collection[str]) -> Sheet:
    try:
        text = io.TextIOWrapper(io.BytesIO(data), encoding="utf-8-sig").read()
    except UnicodeDecodeError:
        raise InputError("The file is not text in UTF-8. Save it as 'CSV UTF-8' or as an Excel workbook.") from None
    head = text[:HEAD_CHARACTERS]
    # R's write.table puts spaces between quoted names.
    separators = (*SEPARATORS, " ") if '" "' in head else SEPARATORS
    headers = {each: find_header(islice(_records(head, each), HEADER_WITHIN), wanted) for each in separators}
    separator = max(headers, key=lambda each: (headers[each].known, each != " ", headers[each].filled))
    header = headers[separator]
    if not header.known:
        return Sheet.under(header, pl.DataFrame(), is_csv=True)
    limits.check_shape(text.count("\n") - header.row, len(header.names))
    above = _records(head, separator)
    next(islice(above, header.row - 1, None))
    text = "".join(text.split("\n", above.line_num)[above.line_num :])
    # Between commas, a bare number in front could as well be a row that a decimal comma has split.
    may_number_rows = separator != "," or text.startswith('"')
    return _without_spare_column(header, _body(text, separator, header), may_number_rows)


def _records(text: str, separator: str, *, strict: bool = False) -> "Reader":
    return csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=strict)


def _body(text: str, separator: str, header: Header) -> pl.DataFrame:
    """The cells under the header, with one spare column for whatever lies past it."""
    schema = pl.Schema({str(place): pl.String for place in range(len(header.names) + 1)})
    # Polars is far quicker, but it takes only regular CSV: no stray quote, no space before one, no long row.
    if text and f'{separator} "' not in text:
        with suppress(pl.exceptions.PolarsError):
            body = pl.read_csv(
                text.encode(), has_header=False, separator=separator, schema=schema, missing_columns="insert"
            )
            # It would also let a pair of stray quotes join two rows into one.
            if body.height == text.count("\n") + (not text.endswith("\n")):
                return body
    rows = _irregular_rows(text, separator, header)
    blocks = iter(lambda: list(islice(rows, ROWS_AT_ONCE)), [])
    return pl.concat([pl.DataFrame(schema=schema), *(pl.DataFrame(block, schema, orient="row") for block in blocks)])


def _irregular_rows(text: str, separator: str, header: Header) -> Iterator[list[str | None]]:
    width, row = len(header.names) + 1, header.row
    try:
        for cells in _records(text, separator, strict=True):
            row += 1
            if "".join(cells[width:]).strip():
                raise _too_many_cells(row)
            yield [cell or None for cell in cells[:width]] + [None] * (width - len(cells))
    except csv.Error:
        raise InputError(f"Row {row + 1} has a quotation mark that does not close where its cell ends.") from None


def _without_spare_column(header: Header, body: pl.DataFrame, may_number_rows: bool) -> Sheet:
    spare = has_text(body[:, -1])
    if not spare.any():
        return Sheet.under(header, body[:, :-1], is_csv=True)
    # R's write.table leaves its column of row numbers out of the header, and never leaves a cell empty.
    numbers = body[:, 0].filter(spare).cast(pl.Int64, strict=False)
    numbered = (spare == has_text(body[:, 0])).all() and not numbers.has_nulls() and numbers.is_unique().all()
    if may_number_rows and numbered:
        return Sheet.under(header._replace(names=["", *header.names]), body, is_csv=True)
    raise _too_many_cells(header.row + 1 + spare.arg_true()[0])


def _too_many_cells(row: int) -> InputError:
    return InputError(
        f"Row {row} has more cells than the header. A cell that holds the separator, "
        "such as a number with a decimal comma, needs quotation marks."
    )
