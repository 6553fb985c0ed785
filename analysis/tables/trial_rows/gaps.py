"""Empty cells: those that the design explains, as in a group that got no advice, and those that leave a row incomplete.

The design explains an empty cell if the row's `timing` or `advice_seen` does, or if the whole of its arm lacks that
value. Where no arm is named, it must be the whole of the person's trials.
"""

import polars as pl

from analysis.data.formats import ROLES, Format
from analysis.errors import InputError
from analysis.tables.reader import Table
from analysis.tables.trial_rows.layout import is_our_export

TIMINGS = ("after", "together", "never", "on_request", "after_wait")
# What goes with the first answer, and with the final one, when the first is the only answer.
SHIFTED = {"confidence_1": "confidence_2", "response_1_ms": "response_2_ms"}
SHOWN = {"slider": ("advice", "advice_shown"), "choice": ("advice_confidence", "advice_confidence_shown")}
CONFIDENCES = {"confidence_1": "choice_1", "advice_confidence": "advice_choice", "confidence_2": "choice_2"}
NO_VALUE = "gives no value, and every row needs one."
UNLIKE_THE_REST = "gives no value, though other rows like it do."
SEEN_OR_NOT = "gives no value, and there is one answer, so the advice may not have been seen. Say which in advice_seen."
UNKNOWN_ADVICE = "gives no value, though other rows of its arm show altered advice."


def complete_rows(table: Table, answer_format: Format, drop: bool) -> dict[str, int]:
    """Fill in the final answers and the shown advice, and return how many rows were left out for each gap."""
    gaps = _gaps(table, answer_format)
    incomplete = pl.repeat(False, table.frame.height, eager=True)
    left_out: dict[str, int] = {}
    for name, cause, rows in gaps:
        if count := int((rows & ~incomplete).sum()):
            reason = f"no value in {table.heading(name)}"
            left_out[reason] = left_out.get(reason, 0) + count
            if not drop:
                table.flag(rows & ~incomplete, name, cause)
            incomplete |= rows
    if left_out and not drop and not incomplete.all():
        rows_with_gaps = f"{incomplete.sum():,} {'row' if incomplete.sum() == 1 else 'rows'} with gaps"
        table.remedies.append(f"To leave out the {rows_with_gaps}, and count them, use --drop-incomplete.")
    table.checked()
    if incomplete.all():
        reasons = ", ".join(f"{count:,} with {reason}" for reason, count in left_out.items())
        raise InputError(f"Every row has a gap: {reasons}.")
    if left_out:
        # One column at a time, so that a large table is never held twice.
        table.frame = pl.DataFrame(
            [_kept(table.frame.drop_in_place(name), ~incomplete) for name in table.frame.columns]
        )
    return left_out


def _gaps(table: Table, answer_format: Format) -> list[tuple[str, str, pl.Series]]:
    """Fill in what the design implies, and return each column's remaining gaps."""
    frame, roles = table.frame, ROLES[answer_format]
    timing = frame["timing"].fill_null("")
    advice, shown = SHOWN.get(answer_format, (roles.advice, ""))
    if answer_format == "slider":
        # Where only the shown advice was logged, that is all that is known of the advice.
        frame = _filled(frame, "advice", _throughout(frame, frame["advice"].is_null()), frame["advice_shown"])
    has = {name: frame[name].is_not_null() for name in roles}
    unseen = (frame["advice_seen"] == 0).fill_null(
        (timing == "never") | (frame["advice_requested"] == 0).fill_null(False)
    )
    if answer_format == "slider" and frame["advice_shown"].count():
        blank = frame["advice_shown"].is_null() & frame["advice_seen"].is_null()
        # Our own timings say so outright. In a hold-out group the advice may be logged, but nothing follows it.
        unseen |= blank & (timing.is_in(TIMINGS) | _throughout(frame, blank & ~has[roles.final]))
        unseen &= frame["advice_shown"].is_null()
        lone_answer = _throughout(frame, blank & ~has["response_1"]) & has["advice"] & has["response_2"]
        table.flag(lone_answer & ~unseen, "advice_shown", SEEN_OR_NOT)
    unadvised = unseen | _throughout(frame, ~has[roles.advice])
    one_answer = unadvised & (~has[roles.final]) & (unseen | _throughout(frame, ~has[roles.final]))
    no_first = timing.is_in(("together", "never")) | unseen | _throughout(frame, ~has[roles.first])
    no_first |= is_our_export(table)
    gaps = [
        ("participant", NO_VALUE, frame["participant"].is_null()),
        (roles.truth, NO_VALUE, ~has[roles.truth]),
        (roles.advice, UNLIKE_THE_REST, ~has[roles.advice] & ~unadvised),
        (roles.final, NO_VALUE, ~has[roles.final] & ~(one_answer & has[roles.first])),
        (roles.first, UNLIKE_THE_REST, ~has[roles.first] & ~no_first),
        ("position", "gives no value, though other rows have one.", frame["position"].is_null()),
    ]
    for confidence, choice in CONFIDENCES.items() if answer_format == "choice" and not is_our_export(table) else ():
        lacking = frame[confidence].is_null()
        gaps.append((confidence, UNLIKE_THE_REST, has[choice] & lacking & ~_throughout(frame, lacking)))
    if shown:
        # An empty cell means the advice itself, which is no safe guess in an arm that alters its advice.
        lacking = frame[shown].is_null() & frame[advice].is_not_null() & ~unadvised
        if lacking.any() and frame[shown].count():
            altered = frame.select((pl.col(shown) != pl.col(advice)).any().over("arm")).to_series()
            gaps.append((shown, UNKNOWN_ADVICE, lacking & altered))
        frame = _filled(_filled(frame, shown, lacking, frame[advice]), shown, unadvised, None)
    if one_answer.any():
        for first, final in ({roles.first: roles.final} | SHIFTED).items():
            if first in frame.columns:
                frame = _filled(_filled(frame, final, one_answer, frame[first]), first, one_answer, None)
    table.frame = frame.with_columns(advice_seen=~unadvised & has[roles.advice])
    return gaps


def _kept(values: pl.Series, keep: pl.Series) -> pl.Series:
    """A new column of nulls takes no memory, but a filtered one does."""
    return values.filter(keep) if values.count() else values.clear(int(keep.sum()))


def _filled(frame: pl.DataFrame, name: str, rows: pl.Series, values: pl.Series | None) -> pl.DataFrame:
    return frame.with_columns(pl.when(rows).then(values).otherwise(name).alias(name)) if rows.any() else frame


def _throughout(frame: pl.DataFrame, holds: pl.Series) -> pl.Series:
    """Whether this holds for every trial in each row's condition. One trial of a person is too few to tell."""
    if holds.all() or not holds.any():
        return holds
    arm = pl.col("arm")
    condition = [arm, "task", "block", "timing", pl.when(arm.is_null()).then("participant")]
    keyed = frame.select(pl.struct(condition).hash().alias("condition"), named=arm.is_not_null(), holds=holds)
    return keyed.select(
        (pl.col("holds").all() & (pl.col("named").any() | (pl.len() > 1))).over("condition")
    ).to_series()
