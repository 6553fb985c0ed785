"""Which format a table is in, and the columns that every format shares."""

import re
from collections import Counter
from collections.abc import Mapping

import polars as pl

from analysis.data.formats import ANSWER_SCHEMAS, ROLES, Format
from analysis.data.names import plain
from analysis.errors import InputError
from analysis.tables.columns import Column, value_key
from analysis.tables.demographics import DEMOGRAPHICS, YES_OR_NO
from analysis.tables.reader import Table
from analysis.tables.sheet import Sheet

NAME_LENGTH = 200
PARTICIPANT = Column("participant", required=True, allow_empty=True, max_length=NAME_LENGTH)
TASK = Column("task", max_length=NAME_LENGTH)
POSITION = Column("position", "whole number", range=(0, 2**31 - 1))
STRAY_SHARE = 0.25
LONGEST = {"block": 30, "timing": 20, "display": 20}
TRUE_OR_FALSE = {spelling: int(meaning == "yes") for spelling, meaning in YES_OR_NO.items()}
BEFORE_THE_ANSWERS = (PARTICIPANT, TASK, *(Column(name, max_length=NAME_LENGTH) for name in ("arm", "item")), POSITION)
AFTER_THE_ANSWERS = (
    Column("advice_seen", "choice", choices=TRUE_OR_FALSE),
    *DEMOGRAPHICS,
    Column("advice_noise", "number", range=(-2, 2)),
    *(Column(name, "number", range=(-10, 10)) for name in ("person_draw", "trial_draw")),
    *(Column(name, max_length=length, missing=("NA",)) for name, length in LONGEST.items()),
    Column("advice_requested", "choice", choices=TRUE_OR_FALSE),
    *(
        Column(name, "number", range=(0, 2**31 - 1), grouped=True, unit="ms")
        for name in ("response_1_ms", "response_2_ms")
    ),
    Column("trial_rating", "number"),
)
# The columns that only one format has.
OWN_COLUMNS = {
    name: set(schema).difference(*(other for other in ANSWER_SCHEMAS.values() if other is not schema))
    for name, schema in ANSWER_SCHEMAS.items()
}


def format_in(sheet: Sheet, renames: Mapping[str, str]) -> Format:
    """The format that the mapped columns belong to, or else the one with most of its columns in the header."""
    mapped = {name: sorted(own.intersection(renames)) for name, own in OWN_COLUMNS.items() if own.intersection(renames)}
    if len(mapped) > 1:
        first, second = (names[0] for names in list(mapped.values())[:2])
        raise InputError(f"The columns {first} and {second} belong to different answer formats. Map those of one.")
    header = set(map(plain, sheet.header))
    return next(iter(mapped), None) or max(ROLES, key=lambda name: len(header.intersection(map(plain, ROLES[name]))))


def put_to_other_use(sheet: Sheet) -> set[str]:
    """Optional columns of ours whose name the table uses for something else, such as a list of the options."""
    names, header = ("options", *LONGEST), [] if sheet.cells.is_empty() else list(map(plain, sheet.header))
    cells = {
        name: sheet.cells[:, header.index(name)].drop_nulls().unique().cast(pl.String)
        for name in names
        if name in header
    }
    counts = cells.pop("options", None)
    others = {name for name, texts in cells.items() if (texts.str.len_chars() > LONGEST[name]).any()}
    is_a_list = counts is not None and len(counts) and not counts.str.contains(r"^\s*(\d+([.,]0)?|NA)?\s*$").any()
    return others | {"options"} if is_a_list else others


def is_our_export(table: Table) -> bool:
    """Its rows say for themselves what was shown, and their meaning is in no doubt."""
    return {"advice_seen", "timing", "display"} <= table.found.keys()


def mend_arm_names(table: Table) -> None:
    """A stray `Control.` is `control`. Names that are both common stay apart, as Ab and aB do in a factorial design."""
    counts = dict(table.frame["arm"].drop_nulls().value_counts(sort=True).iter_rows())
    usual: dict[str, str] = {}
    commonest = {name: usual.setdefault(value_key(name), name) for name in counts}
    strays = {name: other for name, other in commonest.items() if counts[name] < STRAY_SHARE * counts[other]}
    if strays and not is_our_export(table):
        table.frame = table.frame.with_columns(pl.col("arm").replace(strays))


def is_wide(sheet: Sheet) -> bool:
    """Whether the header repeats its columns for each trial, as in label_1, first_1, label_2, first_2."""
    stems = Counter(re.sub(r"\d+", "#", plain(name)) for name in sheet.header if re.search(r"\d", name))
    repeated = [count for count in stems.values() if count > 1]
    # A table of trials has two answers of its own, each perhaps with a confidence and a time.
    return len(repeated) > 3 or any(count > 3 for count in repeated) or max(stems["label#"], stems["truth#"]) > 1


def help_with_optional_columns(table: Table) -> list[str]:
    """A column such as `education` may be on a scale of the table's own, and the analysis can do without it."""
    faulty = {problem.column for problem in table.problems}
    names = [each.name for each in AFTER_THE_ANSWERS if each.name in table.found and table.heading(each.name) in faulty]
    if not names:
        return []
    return [
        f"If the table means something else by {' and '.join(names)}, map that to none with --column. It stays as text."
    ]


def help_with_columns(sheet: Sheet, answer_format: Format, missing: list[str]) -> str:
    roles = ROLES[answer_format]
    if roles.truth in missing and is_wide(sheet):
        return "It seems to have one row for each person, and needs one for each trial. Reshape it from wide to long."
    if not missing:
        return ""
    advice = "Say which is which with --column."
    if set(missing) <= {roles.first, roles.advice}:
        return f"{advice} If there was no such thing, map {' and '.join(missing)} to none."
    if answer_format == "slider" and roles.final in missing:
        choice, estimate = (", ".join(ROLES[name]) for name in ("choice", "estimate"))
        return f"{advice} Choices among options take {choice} instead, and estimates take {estimate}."
    return advice
