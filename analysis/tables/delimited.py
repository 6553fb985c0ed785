"""Reading CSV and its kin, whichever separator they use."""

import csv
import io
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import IO, TYPE_CHECKING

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
CHARACTERS_AT_ONCE = 4_000_000


def read_delimited(data: bytes, wanted: Collection[str], packed: bool) -> Sheet:
    try:
        return _read(data, wanted, packed)
    except UnicodeDecodeError:
        raise InputError("The file is not text in UTF-8. Save it as 'CSV UTF-8' or as an Excel workbook.") from None


def _read(data: bytes, wanted: Collection[str], packed: bool) -> Sheet:
    head = _text(data).read(HEAD_CHARACTERS)
    # R's write.table puts spaces between quoted names.
    separators = (*SEPARATORS, " ") if '" "' in head else SEPARATORS
    headers = {
        each: find_header(islice(_records(io.StringIO(head), each), HEADER_WITHIN), wanted) for each in separators
    }
    separator = max(headers, key=lambda each: (headers[each].known, each != " ", headers[each].filled))
    header = headers[separator]
    if not header.known:
        return Sheet.under(header, pl.DataFrame(), is_csv=True)
    limits.check_shape(max(data.count(b"\n"), data.count(b"\r")) - header.row, len(header.names))
    above = _records(io.StringIO(head), separator)
    next(islice(above, header.row - 1, None))
    # Between commas, a bare number in front could as well be a row that a decimal comma has split.
    may_number_rows = separator != "," or _text(data, above.line_num).read(1) == '"'
    joined = _packed if packed and len(data) > CHARACTERS_AT_ONCE else pl.concat
    return _without_spare_column(header, _body(data, above.line_num, separator, header, joined), may_number_rows)


def _text(data: bytes, skipped_lines: int = 0) -> IO[str]:
    text = io.TextIOWrapper(io.BytesIO(data), encoding="utf-8-sig")
    for _ in range(skipped_lines):
        text.readline()
    return text


def _records(text: IO[str], separator: str, *, strict: bool = False) -> "Reader":
    return csv.reader(text, delimiter=separator, skipinitialspace=True, strict=strict)


def _body(
    data: bytes,
    skipped_lines: int,
    separator: str,
    header: Header,
    joined: Callable[[Iterable[pl.DataFrame]], pl.DataFrame],
) -> pl.DataFrame:
    """The cells under the header, with one spare column for whatever lies past it."""
    schema = pl.Schema({str(place): pl.String for place in range(len(header.names) + 1)})
    with suppress(pl.exceptions.PolarsError):
        return joined(
            chain(_regular_blocks(_text(data, skipped_lines), separator, schema), [pl.DataFrame(schema=schema)])
        )
    rows = _irregular_rows(_text(data, skipped_lines), separator, header)
    blocks = iter(lambda: list(islice(rows, ROWS_AT_ONCE)), [])
    return joined(pl.DataFrame(block, schema, orient="row") for block in chain(blocks, [[]]))


def _packed(blocks: Iterable[pl.DataFrame]) -> pl.DataFrame:
    """A column is packed if its values repeat in the first block."""
    blocks = iter(blocks)
    first = next(blocks)
    types = {cells.name: pl.Categorical(pl.Categories.random()) for cells in first if cells.n_unique() < len(cells) / 2}
    whole = pl.concat(
        block.with_columns(pl.col(name).cast(dtype) for name, dtype in types.items())
        for block in chain([first], blocks)
    )
    # Once a column's values are all known, most need one byte for each cell, and not four.
    for name in types:
        values = pl.Enum(whole[name].unique().drop_nulls().cast(pl.String))
        whole.replace_column(whole.get_column_index(name), whole[name].cast(values))
    return whole


def _regular_blocks(text: IO[str], separator: str, schema: pl.Schema) -> Iterator[pl.DataFrame]:
    """Polars is far quicker, but it takes only regular CSV: no stray quote, no space before one, no long row.

    Reading in blocks spares a second and a third copy of a large file.
    """
    while lines := text.read(CHARACTERS_AT_ONCE) + text.readline():
        block = pl.read_csv(
            lines.encode(), has_header=False, separator=separator, schema=schema, missing_columns="insert"
        )
        # It would also let a pair of stray quotes join two rows into one.
        if f'{separator} "' in lines or block.height != lines.count("\n") + (not lines.endswith("\n")):
            raise pl.exceptions.ComputeError("The rows are irregular.")
        yield block


def _irregular_rows(text: IO[str], separator: str, header: Header) -> Iterator[list[str | None]]:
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
    numbers = body[:, 0].filter(spare).cast(pl.String).cast(pl.Int64, strict=False)
    numbered = (spare == has_text(body[:, 0])).all() and not numbers.has_nulls() and numbers.is_unique().all()
    if may_number_rows and numbered:
        return Sheet.under(header._replace(names=["", *header.names]), body, is_csv=True)
    raise _too_many_cells(header.row + 1 + spare.arg_true()[0])


def _too_many_cells(row: int) -> InputError:
    return InputError(
        f"Row {row} has more cells than the header. A cell that holds the separator, "
        "such as a number with a decimal comma, needs quotation marks."
    )
