"""What an item must hold beyond the database's constraints, whether it comes from a table, a study file or a form."""

from typing import Any

from analysis.errors import InputError
from analysis.tables.sheet import quoted
from studies.models import Item
from studies.models.conditions import ADVICE_COLUMN
from studies.models.design import MAX_OPTIONS, ItemRole
from studies.services.changes import validate
from studies.services.items.explanations import check_explanation
from studies.services.items.option_order import wording
from studies.services.items.stimuli import MAX_TEXT

MAX_OPTION_TEXT = 200
MAX_NAMED_COLUMNS = 20
MAX_OTHER_COLUMNS = 100
MAX_HEADING = 100
# A probability may have been rounded to a whole percentage.
ROUNDING = 0.005 + 1e-9


def format_of(item: Item) -> str:
    """The answer format that the item suits, which may not be its study's."""
    return "estimate" if item.label is None else "choice" if item.options else "slider"


def set_advice(item: Item, column: str, advice: Any) -> None:
    """Put advice where `Item.advice_in` finds it. None removes it."""
    if column == ADVICE_COLUMN and format_of(item) == "slider":
        item.advice = advice
    elif advice is None:
        item.other_advice.pop(column, None)
    else:
        item.other_advice[column] = advice


def check_item(item: Item) -> None:
    # Each constraint costs a query, which is too slow for a whole file. Its items are new, so `_check_answer` will do.
    validate(item, exclude=[] if item.study_id else ["study"], constraints=bool(item.pk))
    _check_answer(item)
    _check_columns(item)
    for column, advice in item.other_advice.items():
        if cause := advice_fault(advice, item):
            raise InputError(f"The advice in {quoted(column)} {cause}")
    for column, explanation in item.explanations.items():
        try:
            check_explanation(column, explanation, item)
        except InputError as error:
            raise InputError(f"The column {quoted(column)} {error}") from None


def _check_answer(item: Item) -> None:
    if (item.truth is None) == (item.label is None) or (item.label is None and item.choices):
        raise InputError("An item needs its options and the right one, or else a true value.")
    if item.label is not None:
        _check_options(item)
    if item.advice is not None and (format_of(item) != "slider" or abs(item.advice) > 1):
        raise InputError("Advice must be from -1 to 1. That on a choice or an estimate goes in other_advice.")
    if item.is_kept_back and item.role != ItemRole.TEST:
        raise InputError("A practice, training or attention item cannot be kept back.")


def _check_options(item: Item) -> None:
    options = item.choices
    if not 2 <= len(options) <= MAX_OPTIONS or (item.options and (item.option_0 or item.option_1)):
        raise InputError(f"An item needs the slider's two ends, or else from 2 to {MAX_OPTIONS} options.")
    if not all(option.strip() and len(option) <= MAX_OPTION_TEXT for option in options):
        raise InputError(f"Each option needs a text of up to {MAX_OPTION_TEXT} characters.")
    if len(set(map(wording, item.options))) < len(item.options) or options[0] == options[1]:
        raise InputError("The options must differ.")
    if (item.label or 0) >= len(options):
        raise InputError("The right answer must be one of the options, counted from 0.")


def _check_columns(item: Item) -> None:
    if any(not 0 < len(name) <= MAX_HEADING for name in (*item.other_advice, *item.explanations, *item.extra)):
        raise InputError(f"The name of a column can have from 1 to {MAX_HEADING} characters.")
    if max(len(item.other_advice), len(item.explanations)) > MAX_NAMED_COLUMNS or len(item.extra) > MAX_OTHER_COLUMNS:
        raise InputError("The item has more columns than an items table can.")
    if any(len(value) > MAX_TEXT for value in item.extra.values()):
        raise InputError(f"A column can hold {MAX_TEXT:,} characters.")
    for column in item.other_advice:
        is_main = column == ADVICE_COLUMN and format_of(item) != "slider"
        if not is_main and not column.startswith(f"{ADVICE_COLUMN}_"):
            raise InputError(f"The column {quoted(column)} of other_advice needs a name such as advice_expert.")


def advice_fault(advice: Any, item: Item) -> str:
    """The rest of a sentence about advice in the form that `Item.advice_in` gives, or "" if it is sound."""
    match format_of(item), advice:
        case "slider", int() | float():
            return "" if abs(advice) <= 1 else "is outside -1 to 1."
        case "choice", {"option": int()}:
            return _choice_fault(advice, len(item.options))
        case "estimate", {"estimate": estimate}:
            ends = [advice[end] for end in ("low", "high") if advice.get(end) is not None]
            if len(ends) == 1:
                return "has only one end of its interval."
            return "lies outside its own interval." if ends and not ends[0] <= estimate <= ends[1] else ""
    return "does not suit the item's answer format."


def _choice_fault(advice: dict[str, Any], options: int) -> str:
    confidence, probabilities = advice.get("confidence"), advice.get("probabilities")
    if not 0 <= advice["option"] < options:
        return "is not one of the options."
    if probabilities:
        if len(probabilities) != options or not all(0 <= each <= 1 for each in probabilities):
            return "needs a probability from 0 to 1 for each option."
        if abs(sum(probabilities) - 1) > ROUNDING * options:
            return f"has probabilities that add up to {sum(probabilities):.0%}, and not to 100%."
        if probabilities[advice["option"]] < max(probabilities):
            return "picks an option that is not its likeliest."
        if confidence is None or abs(confidence - max(probabilities)) > ROUNDING:
            return "needs a confidence that is the probability of its pick."
    if confidence is not None and not 1 / options - ROUNDING <= confidence <= 1:
        return f"needs a confidence from {1 / options:.0%}, which is a guess among {options} options, to 100%."
    return ""


def choice_advice(pick: int | None, confidence: float | None, probabilities: list[float]) -> dict[str, Any] | None:
    """Advice on a choice from whichever parts are given. An error is the rest of a sentence."""
    if probabilities:
        best = max(probabilities)
        if pick is None and probabilities.count(best) > 1:
            raise InputError("has a tie for the likeliest option, so its pick must be given too.")
        pick = probabilities.index(best) if pick is None else pick
        return {
            "option": pick,
            "confidence": best if confidence is None else confidence,
            "probabilities": probabilities,
        }
    if pick is None:
        if confidence is not None:
            raise InputError("has a confidence but no pick.")
        return None
    return {"option": pick} | ({} if confidence is None else {"confidence": confidence})


def estimate_advice(estimate: float | None, low: float | None, high: float | None) -> dict[str, float] | None:
    given = {key: value for key, value in {"estimate": estimate, "low": low, "high": high}.items() if value is not None}
    if given and estimate is None:
        raise InputError("has an interval but no estimate.")
    return given or None
