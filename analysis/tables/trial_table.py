"""Reading a table of trials, ours or someone else's, into `Trials`."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Protocol

import polars as pl

from analysis.data.formats import OUR_COLUMNS, ROLES, Format
from analysis.data.interpretation import interpreted
from analysis.data.names import plain
from analysis.data.trials import TRIAL_KEY, Trials
from analysis.errors import InputError
from analysis.tables.columns import Column, parse
from analysis.tables.frames import read_frame
from analysis.tables.options import NO_COLUMN, ReadOptions, as_arguments
from analysis.tables.reader import MissingColumns, Table, read_file, read_sheet
from analysis.tables.scales import Scale
from analysis.tables.sheet import Sheet
from analysis.tables.trial_rows import choice, estimate, haiid, layout, slider
from analysis.tables.trial_rows.gaps import complete_rows
from analysis.tables.trial_rows.others import with_other_columns
from analysis.tables.trial_rows.selection import rows_meeting


class _Answers(Protocol):
    """A format's module: its columns, the checks of its cells, and the way from its sound rows to our scales."""

    def columns(self, options: ReadOptions) -> list[Column]: ...
    def check(self, table: Table, options: ReadOptions) -> None: ...
    def convert(self, table: Table, options: ReadOptions) -> pl.DataFrame: ...


ANSWERS: dict[Format, _Answers] = {"slider": slider, "choice": choice, "estimate": estimate}


def read_trials_from(
    source: str | os.PathLike[str] | Any,
    *,
    scale: Scale | None = None,
    columns: Mapping[str, str] | None = None,
    positive_label: str | int | None = None,
    confidence_range: tuple[float, float] | str | None = None,
    advice_confidence_range: tuple[float, float] | str | None = None,
    where: str | Sequence[str] = (),
    drop_incomplete: bool = False,
) -> Trials:
    """Read and check a table with one row for each trial. Its columns tell the answer format.

    Args:
        source: The path of a CSV, TSV or .xlsx file, or a pandas or polars data frame.
        scale: For a slider, whether values run from -1 to 1 ("signed"), 0 to 1 ("probability") or 0 to 100 ("percent").
        columns: Our name for a column, with the table's, such as `{"advice": "AI_conf"}`.
        positive_label: Where the two labels have names, the one that high answers point to.
        confidence_range: For choices, the confidences that mean a guess and certainty, such as `(50, 100)`.
        advice_confidence_range: The same for the advice, where it differs from people's.
        where: Conditions that a row must meet, such as `["country=UK", "game_id>0"]`.
        drop_incomplete: Leave out rows with gaps. `Trials.left_out` counts them, with those that `where` left out.

    Raises:
        InputError: With the row, the column and the cause. A data frame's rows are counted from 0.
    """
    try:
        options = ReadOptions.of(
            columns, scale, positive_label, confidence_range, advice_confidence_range, where, drop_incomplete
        )
        if isinstance(source, str | os.PathLike):
            return interpreted(trials_at(Path(source).expanduser(), options))
        return interpreted(trials_of(read_frame(source), options))
    except InputError as error:
        raise InputError(as_arguments(str(error))) from None


def read_trials(data: bytes, filename: str, **options: Any) -> Trials:
    """A file's trials, ready to analyse. The options are those of `ReadOptions`."""
    reading = ReadOptions(**options)
    return interpreted(trials_of(trial_sheet(data, filename, reading.renames), reading))


def trials_at(path: Path, options: ReadOptions) -> Trials:
    return trials_of(trial_sheet(read_file(path), path.name, options.renames), options)


def trial_sheet(data: bytes, filename: str, renames: Mapping[str, str]) -> Sheet:
    return read_sheet(data, filename, [*OUR_COLUMNS, *haiid.SIGNATURE, *renames.values()], packed=True)


def unmapped_sheet(data: bytes, filename: str) -> Sheet:
    """A table whose columns may all have other names, for a user to choose from."""
    sheet = trial_sheet(data, filename, {})
    # One of our names alone may be a value in a row, as where an arm is called "advice".
    if len(set(map(plain, sheet.header)) & set(map(plain, OUR_COLUMNS))) < 2:
        sheet = read_sheet(data, filename, read_sheet(data, filename, ()).header)
    return sheet


def trials_of(sheet: Sheet, options: ReadOptions) -> Trials:
    """The trials as they were given, which is how an import stores them. An analysis takes them `interpreted`."""
    if haiid.is_haiid(sheet):
        sheet, options = haiid.as_trial_table(sheet, options)
    answer_format = layout.format_in(sheet, options.renames)
    answers = ANSWERS[answer_format]
    columns = [*layout.BEFORE_THE_ANSWERS, *answers.columns(options), *layout.AFTER_THE_ANSWERS]
    table = _located(sheet, answer_format, columns, options.renames)
    # The cells of a large table take as much memory as its trials, so each copy goes as soon as it can.
    del sheet
    left_out = _read_selected_rows(table, columns, options)
    answers.check(table, options)
    table.remedies += layout.help_with_optional_columns(table)
    table.checked()
    table.frame = with_other_columns(table)
    layout.mend_arm_names(table)
    _check_positions(table)
    left_out |= complete_rows(table, answer_format, options.drop_incomplete)
    frame = answers.convert(table, options)
    del table
    return Trials.of(frame.with_columns(pl.col("response_1_ms", "response_2_ms").round()), left_out=left_out)


def _located(sheet: Sheet, answer_format: Format, columns: list[Column], renames: Mapping[str, str]) -> Table:
    roles = ROLES[answer_format]
    optional = {column.name for column in columns} - {"participant", roles.truth, roles.final}
    absent = {ours for ours, theirs in renames.items() if theirs.lower() == NO_COLUMN and ours in optional}
    try:
        return Table.of(sheet, columns, renames, absent | layout.put_to_other_use(sheet) - set(renames))
    except MissingColumns as error:
        raise InputError(f"{error} {layout.help_with_columns(sheet, answer_format, error.names)}".strip()) from None


def _read_selected_rows(table: Table, columns: list[Column], options: ReadOptions) -> dict[str, int]:
    """Read the rows that meet the conditions, and count the others. A fault in one of those does not matter."""
    keep, left_out = rows_meeting(table.sheet, options.where, options.renames)
    # Rows are numbered before any is left out, so that a trial has the same position whichever rows are read.
    row_order = None if table.cells("position").count() else _row_order(table).filter(keep)
    if left_out:
        table.sheet = table.sheet.where(keep)
    table.read(columns)
    if not table.problems and not table.frame["position"].count():
        table.frame = table.frame.with_columns(position=_row_order(table) if row_order is None else row_order)
    return left_out


def _row_order(table: Table) -> pl.Series:
    names = {
        column.name: parse(table.cells(column.name), column).values for column in (layout.PARTICIPANT, layout.TASK)
    }
    return pl.DataFrame(names).select(pl.int_range(1, pl.len() + 1).over("participant", "task")).to_series()


def _check_positions(table: Table) -> None:
    known = pl.col("participant").is_not_null() & pl.col("position").is_not_null()
    # Comparing hashes first is quicker, and takes far less memory.
    if table.frame.select(pl.struct(TRIAL_KEY).hash().n_unique()).item() < table.frame.height:
        repeated = table.frame.select(~pl.struct(TRIAL_KEY).is_first_distinct() & known).to_series()
        table.flag(repeated, "position", "repeats an earlier row's participant, task and position.")
        table.checked()
