"""What the headings of an items table mean, for the columns that a lab names itself."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, field

from analysis.data.names import plain
from analysis.errors import InputError
from analysis.tables.sheet import quoted
from studies.models.conditions import ADVICE_COLUMN, Explanation, explanation_kind
from studies.services.items.item_rules import MAX_HEADING, MAX_NAMED_COLUMNS, MAX_OTHER_COLUMNS

FIELD_PREFIX = "field:"
# The word in a heading that makes it one part of a piece of advice. MAIN is the number, the pick or the estimate.
MAIN, CONFIDENCE, PROBABILITY = "", "confidence", "probability"
ADVICE_PARTS = {
    "slider": {},
    "choice": {"choice": MAIN, CONFIDENCE: CONFIDENCE, PROBABILITY: PROBABILITY},
    "estimate": {"estimate": MAIN, "low": "low", "high": "high"},
}


@dataclass
class Headings:
    """Each value is a heading as the table has it."""

    # By the letter or number that follows "option".
    options: dict[str, str] = field(default_factory=dict)
    # By the field's name.
    fields: dict[str, str] = field(default_factory=dict)
    # By our name for the column, then by its part, such as "confidence" or "probability b".
    advice: dict[str, dict[str, str]] = field(default_factory=dict)
    # By our name for the column, then by the field that it is the importance of, or else by MAIN.
    explanations: dict[str, dict[str, str]] = field(default_factory=dict)
    other: list[str] = field(default_factory=list)


def sort_headings(headings: Iterable[str], answer_format: str) -> Headings:
    found = Headings()
    for heading in filter(None, map(str.strip, headings)):
        name, _, field_name = heading.partition(":")
        words = _words(name)
        kind = explanation_kind("_".join(words))
        if heading.lower().startswith(FIELD_PREFIX):
            _put(found.fields, field_name.strip(), heading)
        elif len(heading) > MAX_HEADING or "\x00" in heading:
            raise InputError(f"The heading {quoted(heading)} must be plain text of up to {MAX_HEADING} characters.")
        elif option := re.fullmatch(r"option(?!s$)(\d{1,2}|[a-z])", plain(heading)):
            _put(found.options, option[1], heading)
        elif advice := _advice_part(_words(heading), answer_format):
            _put(found.advice.setdefault(advice[0], {}), advice[1], heading)
        elif kind != Explanation.NONE and (kind == Explanation.IMPORTANCE or not field_name):
            _put(found.explanations.setdefault("_".join(words), {}), field_name.strip(), heading)
        else:
            found.other.append(heading)
    if max(len(found.advice), len(found.explanations)) > MAX_NAMED_COLUMNS or len(found.other) > MAX_OTHER_COLUMNS:
        raise InputError(
            f"A table can have {MAX_NAMED_COLUMNS} kinds of advice, {MAX_NAMED_COLUMNS} of explanation, "
            f"and {MAX_OTHER_COLUMNS} other columns."
        )
    found.options = dict(sorted(found.options.items(), key=lambda pair: pair[0].zfill(2)))
    return found


def _words(heading: str) -> list[str]:
    return re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", heading).casefold())


def _advice_part(words: list[str], answer_format: str) -> tuple[str, str] | None:
    """`advice_gpt_low` and `advice_low_gpt` are both the part "low" of the column `advice_gpt`."""
    if "".join(words) == "aiadvice":
        return ADVICE_COLUMN, MAIN
    if answer_format == "choice" and len(words) == 2 and words[0] == PROBABILITY:
        words = [ADVICE_COLUMN, *words]
    if words[:1] != [ADVICE_COLUMN]:
        return None
    parts: dict[str, str] = ADVICE_PARTS[answer_format]
    place = next((place for place, word in enumerate(words) if word in parts), len(words))
    taken = 2 if words[place : place + 1] == [PROBABILITY] else 1
    part = " ".join(parts.get(word, word) for word in words[place : place + taken])
    return "_".join(words[:place] + words[place + taken :]), part


def _put(headings: dict[str, str], key: str, heading: str) -> None:
    if key in headings:
        raise InputError(
            f"The columns {quoted(headings[key])} and {quoted(heading)} mean the same. Rename or remove one."
        )
    headings[key] = heading
