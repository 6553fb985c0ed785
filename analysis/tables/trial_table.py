"""Reading a file of trials, ours or someone else's, into `Trials`."""

from collections.abc import Mapping

import polars as pl

from analysis.data.scale import hundredths
from analysis.data.trials import SCHEMA, TRIAL_KEY, WHOLE_HUNDREDTHS, Trials
from analysis.errors import InputError
from analysis.tables import haiid
from analysis.tables.columns import Column, spelling
from analysis.tables.demographics import DEMOGRAPHICS
from analysis.tables.reader import Table, read_sheet, table_of
from analysis.tables.scales import Scale, scaled_column, to_signed
from analysis.tables.sheet import Sheet, quoted

NAME_LENGTH = 200
PARTICIPANT = Column("participant", required=True, max_length=NAME_LENGTH)
POSITION = Column("position", "whole number", range=(0, 2**31 - 1))
LABEL = Column(
    "label",
    "choice",
    required=True,
    choices={"0": 0, "1": 1, "false": 0, "true": 1},
    hint="If the file names its labels, give the one that high answers point to with --positive-label.",
)


def read_trials(
    data: bytes,
    filename: str,
    *,
    renames: Mapping[str, str] | None = None,
    scale: Scale | None = None,
    positive_label: str | None = None,
) -> Trials:
    """Every trial of the file, or an InputError that names the row, the column and the cause."""
    sheet = read_sheet(data, filename, [*SCHEMA, *haiid.SIGNATURE, *(renames or {}).values()])
    return trials_of(sheet, renames=renames, scale=scale, positive_label=positive_label)


def trials_of(
    sheet: Sheet,
    *,
    renames: Mapping[str, str] | None = None,
    scale: Scale | None = None,
    positive_label: str | None = None,
) -> Trials:
    """The same, from cells of text that came some other way."""
    if haiid.is_haiid(sheet):
        if renames or positive_label is not None or scale not in (None, "signed"):
            raise InputError("This file has HAIID's layout, which takes no --column, --scale or --positive-label.")
        table, scale = haiid.haiid_table(sheet), "signed"
    else:
        table = table_of(sheet, _columns(scale, named_labels=positive_label is not None), renames)
        if positive_label is not None:
            _number_labels(table, positive_label)
    _place_trials(table)
    _check_shown(table)
    frame = table.checked().with_columns(pl.col("advice_shown").fill_null(pl.col("advice")))
    frame = frame.select(name for name in frame.columns if name in SCHEMA)
    frame = to_signed(frame, ["advice", *WHOLE_HUNDREDTHS], scale)
    return Trials.of(
        frame.with_columns(**{name: hundredths(frame[name].to_numpy()) / 100 for name in WHOLE_HUNDREDTHS})
    )


def _columns(scale: Scale | None, *, named_labels: bool) -> list[Column]:
    return [
        PARTICIPANT,
        *(Column(name, max_length=NAME_LENGTH) for name in ("task", "arm", "item")),
        POSITION,
        Column("label", required=True) if named_labels else LABEL,
        *(scaled_column(name, scale) for name in ("response_1", "advice", "response_2")),
        scaled_column("advice_shown", scale, required=False),
        *DEMOGRAPHICS,
        Column("advice_noise", "number", range=(-2, 2)),
        *(Column(name, "number", range=(-10, 10)) for name in ("person_draw", "trial_draw")),
    ]


def _number_labels(table: Table, positive: str) -> None:
    """Turn named labels into 0 and 1. A third name is refused, as a slip of the keyboard would pass for label 0."""
    named = table.frame["label"]
    texts = named.drop_nulls().unique(maintain_order=True).to_list()
    # Punctuation may be all that tells two labels apart, as with <50k and >=50k.
    same = str.casefold if positive.strip().casefold() in map(str.casefold, texts) else spelling
    spelt = named.replace({text: same(text) for text in texts})
    is_positive = spelt == same(positive.strip())
    if texts and not is_positive.any():
        raise InputError(f"No label is {quoted(positive)}. The labels include {', '.join(map(quoted, texts[:5]))}.")
    negative = spelt.filter(~is_positive).mode().min()
    if negative is not None:
        cause = f"is a third label, beside {quoted(positive)} and {quoted(named.filter(spelt == negative)[0])}."
        table.flag(~is_positive & (spelt != negative), "label", cause)
    table.frame = table.frame.with_columns(label=is_positive.cast(pl.Int64))


def _place_trials(table: Table) -> None:
    """Give each trial its place in the person's task: the file's, which must not repeat, or else the row order."""
    frame = table.frame
    if frame["position"].is_null().all():
        table.frame = frame.with_columns(position=pl.int_range(1, pl.len() + 1).over("participant", "task"))
    elif not table.problems:
        table.flag(frame["position"].is_null(), "position", "gives no value, though other rows have one.")
        repeated = frame.select(~pl.struct(TRIAL_KEY).is_first_distinct() & pl.col("position").is_not_null())
        table.flag(repeated.to_series(), "position", "repeats an earlier row's participant, task and position.")


def _check_shown(table: Table) -> None:
    """An empty `advice_shown` means the advice itself, which is no safe guess in an arm that alters its advice."""
    shown = pl.col("advice_shown")
    if not table.problems and table.frame["advice_shown"].has_nulls():
        unknown = table.frame.select(shown.is_null() & (shown != pl.col("advice")).any().over("arm")).to_series()
        table.flag(unknown, "advice_shown", "gives no value, though other rows of its arm show altered advice.")
