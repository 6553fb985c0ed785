"""What the parts of the report draw on, each worked out once."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from analysis.data.scale import Floats, Integers, hundredths
from analysis.data.trials import Trials
from analysis.errors import TooLittleData
from analysis.pipeline import Analysis
from analysis.records.context import StudyContext
from analysis.report.numbers import COUNT, DECIMAL, Number
from analysis.report.scores import is_share, number_of
from analysis.stats import measures
from analysis.stats.arms import Comparison, arm_name
from analysis.stats.comparing.design import Design, rows_by
from analysis.stats.findings import Findings, findings_of
from analysis.stats.intervals import Clusters, Estimate, ece_estimate, mean_estimate, share_estimate
from analysis.stats.suited import Suited, for_model
from analysis.stats.validation import Validation, validation_of

BALANCED = (0.45, 0.55)
SHOWN = {"slider": ("advice", "advice_shown"), "choice": ("advice_confidence", "advice_confidence_shown")}


@dataclass(frozen=True)
class Group:
    """Some of the trials: an arm, a task, a subgroup, or all of them."""

    name: str
    design: Design
    rows: Integers
    arm: str | None = None  # as the trials name it, if the group is one

    @cached_property
    def scores(self) -> measures.Scores:
        return self.design.scores if len(self) == len(self.design.trials) else self.design.scores.of_rows(self.rows)

    @cached_property
    def clusters(self) -> Clusters:
        whole = self.design.clusters
        return whole if len(self) == len(self.design.trials) else whole.of_rows(self.rows)

    def __len__(self) -> int:
        return len(self.rows)

    def values(self, score: str) -> Floats:
        """A score, or the change in one on the trials with two answers. A gain is a fall."""
        if score.endswith("_gain"):
            return -self.values(score.removesuffix("_gain") + "_change")
        name = score.removesuffix("_change")
        return self.scores[score] if name == score else self.scores[f"{name}_after"] - self.scores[f"{name}_before"]

    def where(self, keep: NDArray[np.bool_]) -> "Group":
        return self if keep.all() else Group(self.name, self.design, self.rows[keep], self.arm)

    @cached_property
    def is_unbalanced(self) -> bool:
        """Whether one of two labels is clearly the commoner, so that the options are not alike."""
        rate = self.mean("base_rate")
        return rate.low is not None and rate.high is not None and (rate.high < BALANCED[0] or rate.low > BALANCED[1])

    @cached_property
    def is_altered(self) -> bool:
        """Whether the confidence that was shown ever differed from the AI's own."""
        if (columns := SHOWN.get(self.design.trials.format)) is None:
            return False
        own, shown = (hundredths(self.scores.column(name)) for name in columns)
        return bool((abs(own - shown) > 0).any())

    def ece(self, of: str, *, of_label: bool) -> Number:
        found = self.scores.calibration(of, of_label=of_label)
        return DECIMAL(*ece_estimate(found.gaps, found.bins, self.clusters.where(found.known)) if found else [None])

    @property
    def people(self) -> Number:
        return COUNT(self.design.people_in(self.rows))

    @property
    def counts(self) -> list[Number]:
        return [self.people, COUNT(len(self))]

    def mean(self, score: str) -> Number:
        estimate = share_estimate if is_share(score) else mean_estimate
        return self.number(score, estimate(self.values(score), self.clusters))

    def number(self, score: str, estimate: Estimate) -> Number:
        return number_of(score, estimate, self.design.typical_error)

    def by_arm(self, baseline: str) -> list["Group"]:
        """The baseline arm comes first."""
        if list(self.design.arms) == [""]:
            return [Group("All", self.design, self.rows, "")]
        numbers = self.design.arm[self.rows]
        arms = [
            Group(arm_name(arm), self.design, self.rows[numbers == number], arm)
            for number, arm in enumerate(self.design.arms)
        ]
        return sorted(filter(len, arms), key=lambda group: group.arm != baseline)


@dataclass(frozen=True)
class Sources:
    analysis: Analysis
    context: StudyContext
    known: Findings | None = None  # if they have been worked out already
    with_excluded: Trials | None = None

    @property
    def trials(self) -> Trials:
        return self.analysis.trials

    @cached_property
    def design(self) -> Design:
        return Design.of(self.trials, self.analysis.settings, self.context)

    @cached_property
    def findings(self) -> Findings:
        return self.known or findings_of(self.design, self.with_excluded)

    @property
    def comparison(self) -> Comparison:
        assert self.findings.comparison is not None
        return self.findings.comparison

    @cached_property
    def everyone(self) -> Group:
        return Group("All", self.design, np.arange(len(self.trials)))

    @cached_property
    def tasks(self) -> list[Group]:
        rows = rows_by(self.trials.table["task"])
        return [self.everyone] if list(rows) == [""] else self.groups(rows, "(no task)")

    @cached_property
    def arms(self) -> list[Group]:
        return self.everyone.by_arm(self.comparison.baseline_arm)

    @cached_property
    def validation(self) -> Validation | None:
        return validation_of(self.context, self.comparison)

    @cached_property
    def suited(self) -> Suited | None:
        """None if no trial suits the model."""
        try:
            return for_model(self.trials, self.context)
        except TooLittleData:
            return None

    def groups(self, rows: Mapping[str, Integers], unnamed: str) -> list[Group]:
        return [Group(name or unnamed, self.design, each) for name, each in rows.items()]

    def with_total(self, parts: list[Group]) -> list[Group]:
        return [*parts, self.everyone] if len(parts) > 1 else parts

    @property
    def arms_and_total(self) -> list[Group]:
        """A total is left out where the arms differ in what they define, since its columns would not be comparable."""
        alike = len(
            {
                (self.design.defines("activation", arm), self.design.defines("switch-rate", arm))
                for arm in self.design.arms
            }
        )
        return self.with_total(self.arms) if alike == 1 else self.arms
