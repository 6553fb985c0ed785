"""What the parts of the report draw on, each worked out once."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from analysis.data.scale import Floats
from analysis.data.trials import Trials
from analysis.pipeline import Analysis
from analysis.records.context import StudyContext
from analysis.report.numbers import CHANGE, COUNT, DECIMAL, PERCENT, POINTS, Number
from analysis.settings import Settings
from analysis.stats import measures
from analysis.stats.arms import Comparison, arm_name, compare_arms, groups
from analysis.stats.intervals import Estimate, mean_estimate

# The unit and the range of each kind of score, by the start of its name.
KINDS = {
    "accuracy_change": (POINTS, -1, 1),
    "synergy": (POINTS, -1, 1),
    "confidence_change": (CHANGE, -2, 2),
    "confidence": (DECIMAL, -1, 1),
    "log_loss_change": (CHANGE, -math.inf, math.inf),
    "log_loss": (DECIMAL, 0, math.inf),
    "": (PERCENT, 0, 1),
}


@dataclass(frozen=True)
class Group:
    """Some of the trials: an arm, a task, or all of them."""

    name: str
    trials: Trials
    settings: Settings

    @cached_property
    def scores(self) -> dict[str, Floats]:
        score = measures.scores(self.trials, self.settings)
        measured = ("accuracy", "confidence", "log_loss")
        changes = {f"{name}_change": score[f"{name}_after"] - score[f"{name}_before"] for name in measured}
        return score | changes | {"synergy": measures.synergy(score)}

    @cached_property
    def advice_correctness(self) -> Floats:
        return measures.correct_confidence(self.trials["advice"], self.trials["label"])

    @property
    def counts(self) -> list[Number]:
        return [COUNT(self.trials.participants), COUNT(len(self.trials))]

    def mean(self, score: str, keep: np.ndarray | bool = True) -> Number:
        return number_of(score, mean_estimate(np.where(keep, self.scores[score], np.nan), self.trials.person))

    def split(self, column: str) -> list["Group"]:
        """By arm or by task."""
        parts = groups(self.trials, column)
        if list(parts) == [""]:
            return [Group("All", self.trials, self.settings)]
        names = {name: arm_name(name) if column == "arm" else name or "(no task)" for name in parts}
        return [Group(names[name], part, self.settings) for name, part in parts.items()]


def number_of(score: str, estimate: Estimate) -> Number:
    unit, least, most = next(kind for start, kind in KINDS.items() if score.startswith(start))
    return unit(*estimate.within(least, most))


@dataclass(frozen=True)
class Sources:
    analysis: Analysis
    context: StudyContext

    @cached_property
    def everyone(self) -> Group:
        return Group("All", self.analysis.trials, self.analysis.settings)

    @cached_property
    def tasks(self) -> list[Group]:
        return self.everyone.split("task")

    @cached_property
    def arms(self) -> list[Group]:
        """The baseline arm comes first."""
        return sorted(self.everyone.split("arm"), key=lambda arm: arm.name != arm_name(self.comparison.baseline_arm))

    @cached_property
    def comparison(self) -> Comparison:
        return compare_arms(self.analysis.trials, self.analysis.settings, self.context)

    def with_total(self, parts: list[Group]) -> list[Group]:
        return [*parts, self.everyone] if len(parts) > 1 else parts
