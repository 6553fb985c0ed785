"""Reading the one sheet of an Excel workbook that holds the table."""

import io
import re
import zipfile
import zlib
from collections.abc import Collection
from functools import reduce

import fastexcel
import polars as pl

from analysis.errors import InputError
from analysis.tables import limits
from analysis.tables.sheet import HEADER_WITHIN, Sheet, find_header, quoted

FAR_CELL = re.compile(rb'<c r="([A-Z]{2,3})\d+"[^>/]*>')
ROW = re.compile(rb'<row r="(\d{1,9})"')
# The reader knows only the errors of Excel 97, and fails at any other, such as #SPILL!.
NEWER_ERROR = re.compile(rb"<v>#(?!N/A<|DIV/0!<|NAME\?<|NULL!<|NUM!<|REF!<|VALUE!<)[A-Z_]+[!?]?</v>")


def read_workbook(data: bytes, wanted: Collection[str]) -> Sheet:
    try:
        archive = zipfile.ZipFile(io.BytesIO(data))
        limits.check_unpacked_size(sum(member.file_size for member in archive.infolist()))
        book = fastexcel.read_excel(_with_sheets(archive, mended) if (mended := _checked_sheets(archive)) else data)
        grids = {name: _grid(book, name) for name in book.sheet_names}
    except (zipfile.BadZipFile, zlib.error, RuntimeError, fastexcel.FastExcelError):
        raise InputError("The file is not a workbook that can be read. Save it as .xlsx or as CSV.") from None
    headers = {name: find_header(grid.head(HEADER_WITHIN).iter_rows(), wanted) for name, grid in grids.items()}
    best = max(headers, key=lambda name: headers[name][:2])
    rivals = [quoted(name) for name, header in headers.items() if header.known == headers[best].known > 0]
    if len(rivals) > 1:
        raise InputError(f"The sheets {' and '.join(rivals)} each look like the table. Keep only one, or join them.")
    return Sheet.under(headers[best], grids[best].slice(headers[best].row), is_csv=False)


def _grid(book: fastexcel.ExcelReader, name: str) -> pl.DataFrame:
    return book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string").to_polars()


def _checked_sheets(archive: zipfile.ZipFile) -> dict[str, bytes]:
    """Check each sheet's size, and return those that hold a newer error, with #N/A in its place."""
    mended = {}
    for name in archive.namelist():
        if name.startswith("xl/worksheets/"):
            xml = archive.read(name)
            limits.check_shape(*_extent(xml))
            if b' t="e"' in xml and NEWER_ERROR.search(xml):
                mended[name] = NEWER_ERROR.sub(b"<v>#N/A</v>", xml)
    return mended


def _with_sheets(archive: zipfile.ZipFile, sheets: dict[str, bytes]) -> bytes:
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as copy:
        for name in dict.fromkeys(archive.namelist()):
            copy.writestr(name, sheets.get(name) or archive.read(name))
    return file.getvalue()


def _extent(xml: bytes) -> tuple[int, int]:
    """Rows and columns out to the farthest cells. A sheet is unpacked whole, so one stray cell could fill memory."""
    last_row = ROW.match(xml, max(xml.rfind(b"<row ", 0, max(xml.rfind(b"</c>"), 0)), 0))
    letters = max(set(FAR_CELL.findall(xml)), key=lambda found: (len(found), found), default=b"Z")
    return int(last_row[1]) if last_row else 0, reduce(lambda number, letter: number * 26 + letter - 64, letters, 0)
