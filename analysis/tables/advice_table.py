"""Adding to someone's table the advice as a policy shows it."""

from collections.abc import Mapping
from dataclasses import replace

import polars as pl

from analysis.data.formats import OUR_COLUMNS
from analysis.policies.exploration import explore_rows
from analysis.policies.kinds import Policy
from analysis.tables.cells import guard
from analysis.tables.columns import Column
from analysis.tables.reader import read_table
from analysis.tables.scales import Scale, from_signed, scaled_column, to_signed
from analysis.tables.sheet import Sheet, has_text
from analysis.tables.trial_rows.layout import PARTICIPANT, POSITION


def with_advice_shown(
    policy: Policy,
    data: bytes,
    filename: str,
    *,
    renames: Mapping[str, str] | None = None,
    scale: Scale | None = None,
    explore_seed: int | None = None,
) -> str:
    """The table as CSV, with `advice_shown` set on the table's own scale and every other cell as it was.

    With a seed, the advice is also re-shaped at random for each participant and row, and the draws are added.
    """
    needed = ["advice", "response_1"] if policy.needs_first_answer else ["advice"]
    columns: list[Column] = [scaled_column(name, scale) for name in needed]
    if explore_seed is not None:
        columns += [replace(PARTICIPANT, allow_empty=False), POSITION]
    # The options that describe a trial table serve here too, though most of its columns are not read.
    read = {column.name for column in columns}
    renames = {ours: theirs for ours, theirs in (renames or {}).items() if ours in read or ours not in OUR_COLUMNS}
    table = read_table(data, filename, columns, renames=renames)
    # Even one probability read as signed could be shown on the wrong side.
    signed = to_signed(table.checked(), needed, scale, rows_to_doubt=1)
    shown = policy.show(*(signed[name].to_numpy() for name in needed))
    added = pl.DataFrame({"advice_shown": shown})
    if explore_seed is not None:
        position = None if signed["position"].has_nulls() else signed["position"]
        added = explore_rows(shown, signed["participant"], position, explore_seed)
    return _csv_with(table.sheet, added.with_columns(advice_shown=from_signed(added["advice_shown"], scale)))


def _csv_with(sheet: Sheet, added: pl.DataFrame) -> str:
    header, cells = pl.DataFrame([sheet.header], sheet.cells.schema, orient="row"), sheet.cells
    # A separator at the end of each line makes no column.
    while not has_text(header[:, -1]).any() and not has_text(cells[:, -1]).any():
        header, cells = header[:, :-1], cells[:, :-1]
    if not sheet.is_csv:
        header, cells = guard(header), guard(cells)
    for values in added:
        place = sheet.find(values.name)
        column = values.name if place is None else cells.columns[place]
        header, cells = header.with_columns(pl.lit(values.name).alias(column)), cells.with_columns(values.alias(column))
    return header.write_csv(include_header=False) + cells.write_csv(include_header=False)
