"""What a design's power depends on: who meets which arms, for how many trials, on which items."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace
from typing import Self

from analysis.records.context import Scope


@dataclass(frozen=True)
class ArmLayout:
    items: float  # that its trials are drawn from
    pool: Hashable = ""  # the same in arms that draw on the same items
    adviser: str = ""  # the same in arms that give the same advice
    timing: str = "after"
    has_clean_first_answers: bool = True  # people give one, and neither feedback nor another arm can have affected it
    item_share: float = 1  # of its items, on which the outcome is defined
    trial_share: float = 1  # of its trials on those items


@dataclass(frozen=True)
class Cohort:
    """The people who are assigned alike: to one arm, or to one order of arms."""

    weight: int
    trials: Mapping[str, int]  # that each person does, by arm


@dataclass(frozen=True)
class Layout:
    arms: Mapping[str, ArmLayout]
    cohorts: list[Cohort]
    items: int  # in the whole study
    scope: Scope = "new-items"

    @property
    def is_within(self) -> bool:
        return any(len(cohort.trials) > 1 for cohort in self.cohorts)

    def with_items(self, items: int) -> Self:
        """Every pool grows in proportion, and each person does as many trials as before."""
        arms = {name: replace(arm, items=arm.items * items / self.items) for name, arm in self.arms.items()}
        return replace(self, arms=arms, items=items)
