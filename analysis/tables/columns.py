"""What a table's columns must hold, and how their text becomes values."""

import math
import re
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import polars as pl

from analysis.data.names import plain
from analysis.tables.cells import unguard

EXCEL_ERRORS = ("#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!", "#spill!", "#calc!")
NOT_GIVEN = ("", "na", "n/a", "<na>", "nan", "null", ".", *EXCEL_ERRORS)
NOT_YET_KNOWN = ("?", "unknown", "pending", "tbd")
# Numbers in which a comma, or a point, could mark either thousands or decimals.
COMMA_IN_DOUBT, POINT_IN_DOUBT = r"^[+-]?[1-9]\d{0,2},\d{3}$", r"^[+-]?[1-9]\d{0,2}\.\d{3}$"
PLAIN_NUMBER = re.compile(r"[+-]?(0|[1-9]\d{0,14})?([.,]\d+)?")


@dataclass(frozen=True)
class Column:
    """One column to read. Its name and aliases match in any letter case, with any spacing and punctuation.

    A `required` column must be in the file, with a value in every row unless `allow_empty`. `choices` maps each
    spelling to its value, or to None for "not given". `missing` names further cells that mean "not given". `unit` may
    follow a number, and `hint` follows the cause when a value is outside the range or the choices. A `grouped`
    number is an amount, which may have marks between its thousands and the sign of a currency.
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
    grouped: bool = False


class Parsed(NamedTuple):
    """A column's values, and for each cause of refusal the cells that have it."""

    values: pl.Series
    faults: dict[str, pl.Series]


def parse(cells: pl.Series, column: Column, *, guarded: bool = False, mark: str | None = None) -> Parsed:
    """`guarded` cells come from a CSV, where an apostrophe may lead formula-like text. `mark` is `decimal_mark`'s."""
    if column.grouped:
        return _amounts(cells, column, decimal_mark([cells]) if mark is None else mark)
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


def value_key(text: str) -> str:
    """What two spellings of one value share: `UK` and `uk `, or `1.0` and `1`. Leading zeros count, and so does all
    punctuation but a final full stop.
    """
    text = unicodedata.normalize("NFKC", text).strip().replace("\N{MINUS SIGN}", "-").removesuffix(".")
    if PLAIN_NUMBER.fullmatch(text) and any(map(str.isdigit, text)):
        return repr(float(text.replace(",", ".")) + 0)
    return " ".join(text.casefold().split())


def decimal_mark(columns: Iterable[pl.Series]) -> str:
    """The mark before the decimals of a table's amounts, or "" if its cells do not agree or do not show it."""
    marks = set()
    for cells in columns:
        text = _without_spacing(cells.filter(cells.str.contains("[.,]")).unique())
        for mark, other, in_doubt in ((".", ",", POINT_IN_DOUBT), (",", ".", COMMA_IN_DOUBT)):
            last = text.str.contains(rf"^[^{mark}]*[{mark}]\d+$") & ~text.str.contains(in_doubt)
            if (last | text.str.contains(rf"^[+-]?\d{{1,3}}([{other}]\d{{3}}){{2,}}$")).any():
                marks.add(mark)
    return marks.pop() if len(marks) == 1 else ""


def _without_spacing(cells: pl.Series) -> pl.Series:
    """Without a currency's sign, a percent sign, or spacing between thousands. An accountant's (5) becomes -5."""
    text = cells.str.normalize("NFKC").str.replace("\N{MINUS SIGN}", "-", literal=True).str.strip_chars()
    text = text.str.replace(r"^([+-]?)\p{Sc}\s*([+-]?[\d.,])", "$1$2").str.replace(r"(\d)\s*[\p{Sc}%]$", "$1")
    text = text.str.replace(r"^\(\p{Sc}?([\d.,' ]+)\)$", "-$1")
    spaced = text.str.contains(r"^[+-]?\d{1,3}([ '\u2019]\d{3})+([.,]\d+)?$").fill_null(False)
    return text.str.replace_all(r"[ '\u2019]", "").zip_with(spaced, text)


def _amounts(cells: pl.Series, column: Column, mark: str) -> Parsed:
    distinct = cells.drop_nulls().unique()
    text = _without_spacing(distinct)
    if mark:
        thousands = "," if mark == "." else "."
        grouped = text.str.contains(rf"^[+-]?[1-9]\d{{0,2}}([{thousands}]\d{{3}})+([{mark}]\d+)?$")
        text = text.str.replace_all(thousands, "", literal=True).zip_with(grouped, text)
        text = text.str.replace(mark, ".", literal=True)
    values, faults = _numbers(cells if text.equals(distinct) else cells.replace(distinct, text), column)
    # 1.500 beside 900 is not how a program writes decimals, which would give 1.5, or else 900.000.
    in_doubt = text.filter(text.str.contains(POINT_IN_DOUBT))
    if not mark and in_doubt.str.ends_with("0").any() and text.str.contains(r"^[+-]?\d+$").any():
        faults["has a point that could mark thousands or decimals."] = cells.is_in(
            distinct.filter(text.str.contains(POINT_IN_DOUBT)).implode()
        )
    return Parsed(values, faults)


def _numbers(cells: pl.Series, column: Column) -> Parsed:
    low, high = column.range
    numbers = cells.cast(pl.Float64, strict=False)
    faults = {}
    if numbers.null_count() > cells.null_count() or not numbers.is_finite().all():
        typed = _tidied(cells, column)
        numbers = typed.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
        faults["is not a number."] = typed.is_not_null() & ~numbers.is_finite().fill_null(False)
        thousands = typed.str.contains(COMMA_IN_DOUBT) & (numbers * 1000).is_between(low, high)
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
