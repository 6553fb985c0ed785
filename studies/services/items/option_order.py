"""Which of an item's options is option 1. Models see answers in that frame, so it must not tell the right answer."""

import random
import unicodedata
from collections.abc import Sequence

from studies.models import Item
from studies.models.conditions import Explanation, explanation_kind
from studies.models.design import ItemRole

LOPSIDED = 0.6


def wording(option: str) -> str:
    """An option's text without differences of case or a final full stop. Symbols are kept, since <50 is not >50."""
    return unicodedata.normalize("NFKC", option).casefold().rstrip(".")


def stimulus_of(item: Item) -> tuple[object, ...]:
    return item.kind, "" if item.image else item.text, item.fields


def content_of(item: Item) -> tuple[object, ...]:
    """What two copies of an item share, whichever way round their options are. An image is not compared."""
    return *stimulus_of(item), set(map(wording, item.choices)), wording(item.right_answer)


def swap_options(item: Item) -> None:
    """Exchange option 0 and option 1. Participants see no difference, since sides are drawn for each trial."""
    if item.options:
        _swap_choices(item)
        return
    item.option_0, item.option_1, item.label = item.option_1, item.option_0, int(not item.label)
    if item.advice:
        item.advice = -item.advice
    item.other_advice = {column: 0 - advice for column, advice in item.other_advice.items()}
    for column, pairs in item.explanations.items():
        if explanation_kind(column) == Explanation.IMPORTANCE:
            item.explanations[column] = [[name, 0 - importance] for name, importance in pairs]


def _swap_choices(item: Item) -> None:
    """Importances stay as they are, since in a choice they point toward the advice's pick."""
    item.options, item.label = item.options[::-1], int(not item.label)
    for advice in item.other_advice.values():
        advice["option"] = 1 - advice["option"]
        advice.get("probabilities", []).reverse()


def order_options(items: Sequence[Item]) -> str:
    """Where every item has two options, swap those whose order would give the label away, and say what was done."""
    items = [item for item in items if item.role == ItemRole.TEST]
    if any(len(item.choices) != 2 for item in items):
        return ""
    pairs = {frozenset(map(wording, item.choices)) for item in items}
    answers = {wording(item.right_answer) for item in items}
    if len(pairs) == 1 and len(answers) == 2:
        # Every item has the same two options, so uneven labels are the task's base rate and must be kept.
        swapped = [item for item in items if wording(item.choices[0]) != wording(items[0].choices[0])]
        reason = "so that every item has them in the same order"
    else:
        commoner = max(([item for item in items if item.label == label] for label in (0, 1)), key=len)
        surplus = len(commoner) - (len(items) + 1) // 2 if len(commoner) > LOPSIDED * len(items) else 0
        swapped = random.Random(0).sample(commoner, surplus)
        reason = "since the right answer was mostly in one column, which would give it away to the model"
    for item in swapped:
        swap_options(item)
    if not swapped:
        return ""
    return f"The options of {len(swapped):,} of the items change places, {reason}. Labels and advice follow them."
