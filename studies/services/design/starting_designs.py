"""The designs that a new study can start from. Each is only a set of settings and arms, which staff can then change."""

from dataclasses import dataclass
from typing import Any

from analysis.errors import InputError
from analysis.stats.item_pool import KEPT_BACK_SHARE

DEFAULT_DESIGN = "explore"


@dataclass(frozen=True)
class StartingDesign:
    # One line for the New study form.
    summary: str
    # Fields of `Study`, and of each `Arm`.
    settings: dict[str, Any]
    arms: list[dict[str, Any]]


STARTING_DESIGNS = {
    "explore": StartingDesign(
        "Explore: the AI's confidence is varied at random, to learn how best to show it. "
        "Each person sees 32 items, and some items are kept back for validation.",
        {"trials_per_participant": 32, "kept_back_share": KEPT_BACK_SHARE},
        [{"name": "exploring", "explores": True, "is_baseline": True}],
    ),
    "paper": StartingDesign(
        "The paper's: the advice is shown as it is, and everyone sees every item.",
        {"trials_per_participant": None, "kept_back_share": 0},
        [{"name": "baseline", "is_baseline": True}],
    ),
}


def starting_design(name: str) -> StartingDesign:
    if name not in STARTING_DESIGNS:
        raise InputError(f"There is no starting design called {name!r}. Choose from {', '.join(STARTING_DESIGNS)}.")
    return STARTING_DESIGNS[name]
