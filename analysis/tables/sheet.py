"""A table as its file holds it: a header, and cells of text."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import polars as pl

from analysis.data.names import plain
from analysis.errors import InputError

HEADER_WITHIN = 50
NAMES_IN_MESSAGE = 30


def quoted(text: str) -> str:
    """Someone's text as a message shows it: short, on one line, and with no control character."""
    return repr(text if len(text) <= 40 else text[:40] + "...")


class Header(NamedTuple):
    known: int
    filled: int
    row: int
    names: list[str]


def find_header(rows: Iterable[Sequence[str | None]], wanted: Collection[str]) -> Header:
    """The row that holds most of the wanted names, as a title may stand above it. Among equals, the fullest."""
    keys = set(map(plain, wanted))
    headers = [Header(0, 0, 0, [])]
    for row, cells in enumerate(rows, start=1):
        names = [cell or "" for cell in cells]
        filled = [plain(name) for name in names if name.strip()]
        headers.append(Header(len(keys.intersection(filled)), len(filled), row, names))
    best = max(headers, key=lambda header: header[:2])
    if best.known:
        return best
    # A column of row numbers often has no name, which leaves the header one cell short of the rows below it.
    return next(header for header in headers if header is best or header.filled >= max(best.filled - 1, 2))


@dataclass(frozen=True)
class Sheet:
    """`cells` has one text column for each name in `header`. `rows` are their numbers as a spreadsheet shows them.

    In a sheet that was read `packed`, a column may be categorical, so take it through `column`.
    """

    header: list[str]
    cells: pl.DataFrame
    rows: pl.Series
    is_csv: bool

    @classmethod
    def under(cls, header: Header, body: pl.DataFrame, *, is_csv: bool) -> Self:
        """The rows below a header, less the empty ones."""
        if not header.filled:
            raise InputError("The file is empty.")
        rows = pl.int_range(body.height, eager=True) + header.row + 1
        filled = _filled_rows(body)
        sheet = cls(header.names, body, rows, is_csv)
        return sheet if filled.all() else sheet.where(filled)

    def column(self, place: int) -> pl.Series:
        return self.cells[:, place].cast(pl.String)

    def where(self, keep: pl.Series) -> Self:
        return replace(self, cells=self.cells.filter(keep), rows=self.rows.filter(keep))

    def with_columns(self, columns: pl.DataFrame) -> Self:
        """With these columns of text, each in place of any that has its name."""
        header, cells = list(self.header), self.cells
        for values in columns:
            place = self.find(values.name)
            header += [values.name] * (place is None)
            cells = cells.with_columns(values.alias(values.name if place is None else cells.columns[place]))
        return replace(self, header=header, cells=cells)

    @property
    def listed_names(self) -> str:
        names = [quoted(name.strip()) for name in self.header if name.strip()]
        return ", ".join(names[:NAMES_IN_MESSAGE]) + (" and more" if len(names) > NAMES_IN_MESSAGE else "")

    def find(self, name: str) -> int | None:
        """The place of the column with this name, however it is spelt."""
        places = [place for place, found in enumerate(self.header) if found.strip() == name]
        places = places or [place for place, found in enumerate(self.header) if plain(found) == plain(name) != ""]
        if len(places) > 1:
            numbers = " and ".join(str(place + 1) for place in places)
            raise InputError(f"Columns {numbers} are each named {quoted(name)}. Rename or remove all but one.")
        return places[0] if places else None


def has_text(cells: pl.Series) -> pl.Series:
    if not cells.count():
        return cells.is_not_null()
    return cells.cast(pl.String).str.contains(r"\S").fill_null(False)


def _filled_rows(body: pl.DataFrame) -> pl.Series:
    filled = pl.repeat(False, body.height, eager=True)
    for cells in body:
        if filled.all():
            break
        filled |= has_text(cells)
    return filled
