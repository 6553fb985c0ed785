"""An item's explanations, as staff write them and as they are stored.

Each error message is the rest of a sentence, which the caller begins with the cell or the column.
"""

import json
import math
import re
from collections.abc import Iterable
from typing import Any

from analysis.data.names import plain
from analysis.errors import InputError
from analysis.tables.sheet import quoted
from studies.models import Item
from studies.models.conditions import Explanation, explanation_kind
from studies.models.design import StimulusKind
from studies.services.items.stimuli import MAX_TEXT

MAX_SPANS = 50
SEPARATORS = r"[|\r\n]"
IMPORTANCE_FORM = "is not a list of fields and numbers, such as Age: 0.4 | Income: -0.2."


def read_explanation(column: str, cell: str, item: Item) -> Any:
    """Importances are left on the scale that they were written on."""
    match explanation_kind(column):
        case Explanation.HIGHLIGHTS:
            return _spans(cell, item)
        case Explanation.IMPORTANCE:
            return of_fields(_importances(cell), item)
    return cell


def explanation_cell(column: str, value: Any) -> str:
    """The text that `read_explanation` reads as this value."""
    match explanation_kind(column):
        case Explanation.HIGHLIGHTS:
            return "\n".join(value or [])
        case Explanation.IMPORTANCE:
            return "\n".join(f"{name}: {importance:g}" for name, importance in value or [])
    return str(value or "")


def check_explanation(column: str, value: Any, item: Item) -> None:
    kind = explanation_kind(column)
    if kind == Explanation.NONE:
        raise InputError("is not the name of a column of explanations.")
    entry = {Explanation.HIGHLIGHTS.value: str, Explanation.IMPORTANCE.value: list}.get(kind)
    if not value or not (all(isinstance(each, entry) for each in value) if entry else isinstance(value, str)):
        raise InputError("is empty, or not of that column's kind.")
    if kind == Explanation.HIGHLIGHTS:
        _check_spans(value, item)
    elif kind == Explanation.IMPORTANCE:
        if of_fields(value, item) != value or any(abs(importance) > 1 for _, importance in value):
            raise InputError("needs each field's exact name, and an importance from -1 to 1.")
    elif len(value) > MAX_TEXT:
        raise InputError(f"is longer than {MAX_TEXT:,} characters.")


def of_fields(importances: Iterable[Any], item: Item) -> list[list[Any]]:
    """The pairs of a name and a number, with each name spelt as the item spells it."""
    names = [name for name, _ in item.fields]
    found: dict[str, float] = {}
    for given, importance in importances:
        matches = [given] if given in names else [name for name in names if plain(name) == plain(given)]
        if len(matches) != 1:
            raise InputError(f"gives an importance for {quoted(given)}, which is not a field of this item.")
        if matches[0] in found:
            raise InputError(f"gives the importance of {quoted(given)} twice.")
        found[matches[0]] = importance
    return [list(pair) for pair in found.items()]


def _check_spans(spans: Any, item: Item) -> None:
    if item.kind != StimulusKind.TEXT:
        raise InputError("highlights a text, and this item is not one.")
    if not isinstance(spans, list) or len(spans) > MAX_SPANS:
        raise InputError(f"must be a list of up to {MAX_SPANS} spans.")
    if (absent := next((span for span in spans if not span.strip() or span not in item.text), None)) is not None:
        raise InputError(f"has the span {quoted(absent)}, which is not in the item's text. Put | between spans.")


def _spans(cell: str, item: Item) -> list[str]:
    """Each span as the text has it, since a typed one often differs in letter case or spacing."""
    spans = [span.strip() for span in re.split(SEPARATORS, cell) if span.strip()]
    for place, span in enumerate(spans[:MAX_SPANS]):
        pattern = r"\s+".join(map(re.escape, span.split()))
        if span not in item.text and (found := re.search(pattern, item.text, re.IGNORECASE)):
            spans[place] = found[0]
    _check_spans(spans, item)
    return list(dict.fromkeys(spans))


def _importances(cell: str) -> list[tuple[str, float]]:
    try:
        if cell.startswith("{"):
            pairs = list(json.loads(cell).items())
        else:
            entries = re.split(f"{SEPARATORS}|;", cell)
            pairs = [re.split(r"[:=](?=[^:=]*$)", entry) for entry in entries if entry.strip()]
        numbers = [
            (name.strip(), float(str(number).replace(",", ".").replace("\N{MINUS SIGN}", "-")))
            for name, number in pairs
        ]
    except (ValueError, RecursionError):
        raise InputError(IMPORTANCE_FORM) from None
    if not all(math.isfinite(number) for _, number in numbers):
        raise InputError(IMPORTANCE_FORM)
    return numbers
