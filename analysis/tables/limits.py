"""The most that one table may hold. Each limit is checked before the work that it bounds."""

from analysis.errors import InputError

MAX_BYTES = 500_000_000
MAX_UNPACKED_BYTES = 1_000_000_000
MAX_ROWS = 2_000_000
MAX_COLUMNS = 2_000
MAX_CELLS = 60_000_000


def check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(f"The file is larger than the limit of {MAX_BYTES // 10**6:,} MB.")


def check_unpacked_size(size: int) -> None:
    if size > MAX_UNPACKED_BYTES:
        raise InputError(f"The workbook unpacks to more than the limit of {MAX_UNPACKED_BYTES // 10**6:,} MB.")


def check_shape(rows: int, columns: int) -> None:
    for count, limit, noun in (
        (rows, MAX_ROWS, "rows"),
        (columns, MAX_COLUMNS, "columns"),
        (rows * columns, MAX_CELLS, "cells"),
    ):
        if count > limit:
            raise InputError(f"The table spans {count:,} {noun}, and the limit is {limit:,}.")
