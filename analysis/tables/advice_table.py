"""Adding to someone's table the advice as a policy shows it."""

from collections.abc import Mapping

import polars as pl

from analysis.data.trials import SCHEMA
from analysis.policies.kinds import Policy
from analysis.tables.cells import guard
from analysis.tables.reader import read_table
from analysis.tables.scales import Scale, from_signed, scaled_column, to_signed
from analysis.tables.sheet import Sheet, has_text

SHOWN = "advice_shown"


def with_advice_shown(
    policy: Policy, data: bytes, filename: str, *, renames: Mapping[str, str] | None = None, scale: Scale | None = None
) -> str:
    """The table as CSV, with `advice_shown` set on the table's own scale and every other cell as it was."""
    needed = ["advice", "response_1"] if policy.needs_first_answer else ["advice"]
    # The options that describe a trial table serve here too, though most of its columns are not read.
    renames = {ours: theirs for ours, theirs in (renames or {}).items() if ours in needed or ours not in SCHEMA}
    table = read_table(data, filename, [scaled_column(name, scale) for name in needed], renames=renames)
    signed = to_signed(table.checked(), needed, scale)
    shown = policy.show(*(signed[name].to_numpy() for name in needed))
    return _csv_with(table.sheet, from_signed(pl.Series(shown), scale))


def _csv_with(sheet: Sheet, shown: pl.Series) -> str:
    header, cells = pl.DataFrame([sheet.header], sheet.cells.schema, orient="row"), sheet.cells
    # A separator at the end of each line makes no column.
    while not has_text(header[:, -1]).any() and not has_text(cells[:, -1]).any():
        header, cells = header[:, :-1], cells[:, :-1]
    if not sheet.is_csv:
        header, cells = guard(header), guard(cells)
    place = sheet.find(SHOWN)
    column = SHOWN if place is None else cells.columns[place]
    header, cells = header.with_columns(pl.lit(SHOWN).alias(column)), cells.with_columns(shown.alias(column))
    return header.write_csv(include_header=False) + cells.write_csv(include_header=False)
