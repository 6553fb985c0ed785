"""What the parts of the report draw on, each worked out once."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from analysis.data.scale import Floats, hundredths
from analysis.data.trials import Trials
from analysis.pipeline import Analysis
from analysis.records.context import StudyContext
from analysis.report.numbers import CHANGE, COUNT, DECIMAL, PERCENT, POINTS, Number, Unit
from analysis.settings import Settings
from analysis.stats import measures
from analysis.stats.arms import Comparison, arm_name, compare_arms, groups
from analysis.stats.intervals import Clusters, Estimate, ece_estimate, mean_estimate, share_estimate
from analysis.stats.validation import Validation, validation_of

BALANCED = (0.45, 0.55)
# The unit and the range of each kind of score, by the start of its name.
KINDS: dict[str, tuple[Unit, float, float]] = {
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
    def clusters(self) -> Clusters:
        return Clusters.of(self.trials)

    @cached_property
    def is_unbalanced(self) -> bool:
        """Whether one label is clearly the commoner, so that the two options are not alike."""
        rate = self.mean("base_rate")
        return rate.low is not None and rate.high is not None and (rate.high < BALANCED[0] or rate.low > BALANCED[1])

    @cached_property
    def is_altered(self) -> bool:
        return bool((hundredths(self.trials["advice"]) != hundredths(self.trials["advice_shown"])).any())

    def correctness(self, column: str) -> Floats:
        return measures.correct_confidence(self.trials[column], self.trials["label"])

    def ece(self, column: str, *, of_label: bool) -> Number:
        gaps, bins = measures.calibration_gaps(self.trials[column], self.trials["label"], of_label=of_label)
        return DECIMAL(*ece_estimate(gaps, bins, self.clusters))

    @property
    def counts(self) -> list[Number]:
        return [COUNT(self.trials.participants), COUNT(len(self.trials))]

    def mean(self, score: str, keep: np.ndarray | bool = True) -> Number:
        estimate = share_estimate if _kind(score) == KINDS[""] else mean_estimate
        return number_of(score, estimate(np.where(keep, self.scores[score], np.nan), self.clusters))

    def split(self, column: str) -> list["Group"]:
        """By arm or by task."""
        parts = groups(self.trials, column)
        if list(parts) == [""]:
            return [Group("All", self.trials, self.settings)]
        names = {name: arm_name(name) if column == "arm" else name or "(no task)" for name in parts}
        return [Group(names[name], part, self.settings) for name, part in parts.items()]


def _kind(score: str) -> tuple[Unit, float, float]:
    return next(kind for start, kind in KINDS.items() if score.startswith(start))


def number_of(score: str, estimate: Estimate) -> Number:
    unit, least, most = _kind(score)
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

    @cached_property
    def validation(self) -> Validation | None:
        return validation_of(self.context, self.comparison)

    def with_total(self, parts: list[Group]) -> list[Group]:
        return [*parts, self.everyone] if len(parts) > 1 else parts
