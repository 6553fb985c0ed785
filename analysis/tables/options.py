"""How to read a table of trials. The command line, the admin, the REST API and Python all build this."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Self

from analysis.errors import InputError
from analysis.tables.scales import Scale
from analysis.tables.sheet import quoted

# Mapping one of our columns to this says that the table lacks it, even if it has a column of that name.
NO_COLUMN = "none"
# Someone's text, as `quoted` writes it, or a flag.
QUOTATION_OR_FLAG = re.compile(r"""(?<!\w)(?:'(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*")|(?<![\w-])--([a-z][a-z-]*)""")

Range = tuple[float, float]


@dataclass(frozen=True)
class ReadOptions:
    """`renames` maps our name for a column to the table's. A range is the values for a guess and for certainty."""

    renames: Mapping[str, str] = field(default_factory=dict)
    scale: Scale | None = None
    positive_label: str | None = None
    confidence_range: Range | None = None
    advice_confidence_range: Range | None = None
    where: Sequence[str] = ()
    drop_incomplete: bool = False

    @classmethod
    def of(
        cls,
        columns: Mapping[str, str] | None = None,
        scale: Scale | None = None,
        positive_label: str | int | None = None,
        confidence_range: str | Range | None = None,
        advice_confidence_range: str | Range | None = None,
        where: str | Sequence[str] = (),
        drop_incomplete: bool = False,
    ) -> Self:
        """From the options as a user gives them."""
        return cls(
            {str(ours): str(theirs) for ours, theirs in (columns or {}).items()},
            scale or None,
            None if positive_label in (None, "") else str(positive_label),
            _range(confidence_range),
            _range(advice_confidence_range),
            [where] if isinstance(where, str) else where,
            drop_incomplete,
        )


def _range(given: str | Sequence[float] | None) -> Range | None:
    if given is None or given == "":
        return None
    try:
        ends = given.replace(",", ".").replace("%", "").split(":") if isinstance(given, str) else given
        guess, sure = map(float, ends)
    except (TypeError, ValueError):
        guess = sure = math.nan
    if guess == sure or not math.isfinite(guess - sure):
        raise InputError(
            f"{quoted(str(given))} is not a range of confidence. "
            "Give the value for a guess and then that for certainty, such as 50:100 or 1:7."
        )
    return guess, sure


def with_option_names(message: str, name_of: Callable[[str], str]) -> str:
    """Messages name options as the command line does. `name_of` gets each as an argument, such as `positive_label`."""

    def renamed(found: re.Match[str]) -> str:
        if not found[1]:
            return found[0]
        return name_of("columns" if found[1] == "column" else found[1].replace("-", "_"))

    return QUOTATION_OR_FLAG.sub(renamed, message)


def as_arguments(message: str) -> str:
    return with_option_names(message, "`{}`".format)
