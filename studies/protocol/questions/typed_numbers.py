"""Reading a number as people type it: 1,5 or 1.5, and 1 500 or 1,500. What could mean two things is asked again."""

import re
from decimal import Decimal

from analysis.errors import InputError
from studies.protocol.wording.language import spoken
from studies.protocol.wording.language import translate as _

LONGEST = 40
# Arabic and full-width separators, other minus signs and the curly apostrophe. Digits may be of any script.
# Marks of direction are dropped.
LOOKALIKES = str.maketrans("\u066b\u066c\u060c\uff0e\uff0c\u2212\u2013\uff0d\u2019", ". ,.,---'", "\u200e\u200f")
NUMBER = {
    point: re.compile(rf"[-+]?(\d*|(?!0)\d{{1,3}}([ '{group}])\d{{3}}(\2\d{{3}})*)([{point}]\d*)?")
    for point, group in (".,", ",.")
}


def read_number(typed: str, low: float, high: float, decimals: int) -> float:
    """Raises `InputError`, with what the person should do about it."""
    text = " ".join(typed[: LONGEST + 1].translate(LOOKALIKES).split())
    readings = _readings(text) if len(typed) <= LONGEST else {}
    fitting = {point: number for point, number in readings.items() if low <= float(number) <= high}
    if not fitting:
        limits = {"low": written(low), "high": written(high)}
        raise InputError(_("Enter one number from {low} to {high}.").format(**limits))
    # Where only whole numbers are wanted, the language's own way of grouping thousands is no guess.
    if len(set(fitting.values())) > 1 and not decimals and spoken().thousands in text:
        fitting = {point: number for point, number in fitting.items() if point not in text}
    if len(set(fitting.values())) > 1:
        small, large = sorted((float(number) for number in fitting.values()), key=abs)
        question = _(
            "Do you mean {small} or {large}? Leave out any mark between thousands, and any third decimal place."
        )
        if decimals > 2:
            question = _(
                "Do you mean {small} or {large}? For the first, add a 0 at the end. For the second, leave out the mark."
            )
        raise InputError(question.format(small=written(small), large=written(large).replace("\u202f", "")))
    number = next(iter(fitting.values()))
    if number != round(number, decimals):
        too_fine = _("Round your answer to this many decimal places: {}.") if decimals else _("Enter a whole number.")
        raise InputError(too_fine.format(decimals))
    return float(number) + 0.0


def written(number: float, decimals: int | None = None) -> str:
    """Thousands are grouped by narrow spaces, which mean the same in every language."""
    text = (
        f"{Decimal(f'{number + 0.0:.15g}'):,f}"
        if decimals is None
        else f"{round(number, decimals) + 0.0:,.{decimals}f}"
    )
    text = text.replace(",", "\u202f").replace(".", spoken().decimal_point)
    # Among right-to-left letters, a minus sign would otherwise move behind its number.
    return f"\N{LEFT-TO-RIGHT MARK}{text}" if text[0] == "-" and spoken().direction == "rtl" else text


def retyped(number: float, decimals: int) -> str:
    """For a box that is filled in already. Three decimal places could be read as a group of thousands."""
    return f"{round(number, decimals):.{decimals + (decimals == 3)}f}".replace(".", spoken().decimal_point)


def percentage(percent: float) -> str:
    language = spoken()
    return f"{percent:g}".replace(".", language.decimal_point) + language.percent_sign


def _readings(text: str) -> dict[str, Decimal]:
    """The number that the text is, if a point marks its decimals, and if a comma does."""
    return {
        point: Decimal(re.sub(rf"[^-\d{point}]", "", text).replace(",", "."))
        for point, pattern in NUMBER.items()
        if pattern.fullmatch(text) and re.search(r"\d", text)
    }
