"""What a table's columns must hold, and how their text becomes values."""

import math
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import polars as pl

from analysis.tables.cells import unguard
from analysis.tables.sheet import plain

NOT_GIVEN = ("", "na", "n/a", "#n/a", "<na>", "nan", "null", ".")


@dataclass(frozen=True)
class Column:
    """One column to read. Its name and aliases match in any letter case, with any spacing and punctuation.

    A `required` column must be in the file, with a value in every row unless `allow_empty`. `choices` maps each
    spelling to its value, or to None for "not given". `missing` names further cells that mean "not given". `unit` may
    follow a number, and `hint` follows the cause when a value is outside the range or the choices.
    """

    name: str
    type: Literal["text", "number", "whole number", "choice"] = "text"
    aliases: tuple[str, ...] = ()
    required: bool = False
    allow_empty: bool = False
    range: tuple[float, float] = (-math.inf, math.inf)
    max_length: int | None = None
    choices: Mapping[str, str | int | None] = field(default_factory=dict)
    missing: tuple[str, ...] = ()
    unit: str = ""
    hint: str = ""


class Parsed(NamedTuple):
    """A column's values, and for each cause of refusal the cells that have it."""

    values: pl.Series
    faults: dict[str, pl.Series]


def parse(cells: pl.Series, column: Column, *, guarded: bool = False) -> Parsed:
    """`guarded` cells come from a CSV, where an apostrophe may lead formula-like text."""
    if column.type == "text":
        return _text(cells, column, guarded)
    return _choices(cells, column) if column.type == "choice" else _numbers(cells, column)


def _text(cells: pl.Series, column: Column, guarded: bool) -> Parsed:
    # Names repeat from row to row, so each is tidied once.
    distinct = cells.drop_nulls().unique()
    tidy = (unguard(distinct) if guarded else distinct).str.replace_all(r"^[\s\x00]+|[\s\x00]+$", "")
    tidy = tidy.str.normalize("NFC").replace(["", *column.missing], None)
    text = cells if tidy.equals(distinct) else cells.replace_strict(distinct, tidy, return_dtype=pl.String)
    faults = {"holds a NUL character.": tidy.str.contains("\x00", literal=True)}
    if column.max_length:
        faults[f"is longer than {column.max_length:,} characters."] = tidy.str.len_chars() > column.max_length
    return Parsed(
        text, {cause: cells.is_in(distinct.filter(has).implode()) for cause, has in faults.items() if has.any()}
    )


def _choices(cells: pl.Series, column: Column) -> Parsed:
    blank = dict.fromkeys((*NOT_GIVEN, *column.missing))
    meanings = {spelling(text): value for text, value in (blank | dict(column.choices)).items()}
    spellings = {text: spelling(text) for text in cells.drop_nulls().unique()}
    known = {text: meanings[spelt] for text, spelt in spellings.items() if spelt in meanings}
    values = list(dict.fromkeys(value for value in column.choices.values() if value is not None))
    dtype = pl.Int64 if all(isinstance(value, int) for value in values) else pl.String
    meant = pl.Series(list(known.values()), dtype=dtype)
    texts = pl.Series(list(known), dtype=pl.String)
    return Parsed(
        cells.replace_strict(texts, meant, default=None, return_dtype=dtype),
        {f"is not {' or '.join(map(str, values))}. {column.hint}": ~cells.is_in(texts.implode())},
    )


def spelling(text: str) -> str:
    """What two ways of typing one choice share: `Female.` and `female`, or `1.0` and `1`."""
    try:
        return repr(float(unicodedata.normalize("NFKC", text).replace(",", ".").replace("\N{MINUS SIGN}", "-")) + 0)
    except ValueError:
        return plain(text)


def _numbers(cells: pl.Series, column: Column) -> Parsed:
    low, high = column.range
    numbers = cells.cast(pl.Float64, strict=False)
    faults = {}
    if numbers.null_count() > cells.null_count() or not numbers.is_finite().all():
        typed = _tidied(cells, column)
        numbers = typed.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
        faults["is not a number."] = typed.is_not_null() & ~numbers.is_finite().fill_null(False)
        thousands = typed.str.contains(r"^[+-]?[1-9]\d{0,2},\d{3}$") & (numbers * 1000).is_between(low, high)
        faults["has a comma that could mark thousands or decimals."] = thousands
        numbers = numbers.set(~numbers.is_finite().fill_null(False), None)
    faults[f"is outside {low:.10g} to {high:.10g}. {column.hint}"] = ~numbers.round(9).is_between(low, high)
    if column.type == "number":
        return Parsed(numbers, faults)
    whole = numbers.cast(pl.Int64, strict=False)
    faults["is not a whole number."] = numbers.ne_missing(whole)
    return Parsed(whole, faults)


def _tidied(cells: pl.Series, column: Column) -> pl.Series:
    """Numbers as people type them, in plain characters, and null where none is given."""
    distinct = cells.drop_nulls().unique()
    text = distinct.str.normalize("NFKC").str.replace("\N{MINUS SIGN}", "-", literal=True).str.strip_chars()
    text = text.str.strip_suffix(column.unit).str.strip_chars().str.to_lowercase()
    text = text.replace([*NOT_GIVEN, *{word.lower() for word in column.missing} - set(NOT_GIVEN)], None)
    return cells.replace_strict(distinct, text, return_dtype=pl.String)
