"""How a study's arms were spread over its people and trials, as the trials themselves show it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from analysis.data.scale import Integers
from analysis.data.trials import ITEM_GROUP, Trials
from analysis.records.context import Outcome, StudyContext
from analysis.settings import Settings
from analysis.stats import measures
from analysis.stats.comparing.outcomes import OUTCOMES
from analysis.stats.intervals import Clusters

Varies = Literal["between", "by_block", "by_trial"]

# A few people who took a study twice do not make it a within-person study.
LEAST_SHARE_WITHIN = 1 / 3
FEEDBACK = "feedback"
NO_FEEDBACK = ("", "none", "no", "false", "0")


def rows_by(values: pl.Series) -> dict[str, Integers]:
    """The rows that hold each value, in the order of the values. A missing value is ""."""
    rows = values.to_frame("value").with_row_index().group_by("value").agg("index").sort("value")
    names = rows["value"].cast(pl.String).fill_null("")
    if values.dtype.is_float():
        names = names.str.strip_suffix(".0")
    return {name: each.to_numpy().astype(np.int64) for name, each in zip(names, rows["index"], strict=True)}


@dataclass(frozen=True)
class Design:
    scores: measures.Scores  # of all the trials
    context: StudyContext

    @classmethod
    def of(cls, trials: Trials, settings: Settings, context: StudyContext | None = None) -> Self:
        return cls(measures.scores(trials, settings), context or StudyContext())

    @property
    def trials(self) -> Trials:
        return self.scores.trials

    @property
    def settings(self) -> Settings:
        return self.scores.settings

    @cached_property
    def clusters(self) -> Clusters:
        return Clusters.of(self.trials)

    @cached_property
    def arms(self) -> dict[str, Integers]:
        """Each arm's rows."""
        return rows_by(self.trials.table["arm"])

    @cached_property
    def arm(self) -> Integers:
        """Each trial's arm, as its place in `arms`."""
        numbers = np.zeros(len(self.trials), dtype=np.int64)
        for number, rows in enumerate(self.arms.values()):
            numbers[rows] = number
        return numbers

    @cached_property
    def sitting(self) -> Integers:
        """A number for each person in each task."""
        person, task = self.trials.person, self.trials.task
        return np.unique(person * (task.max() + 1) + task, return_inverse=True)[1] if task.any() else person

    @cached_property
    def _defined(self) -> dict[str, set[Outcome]]:
        def defined(scores: measures.Scores) -> set[Outcome]:
            return {outcome for outcome, measure in OUTCOMES.items() if scores.defines(measure.score)}

        return {arm: defined(self.scores.of_rows(rows)) for arm, rows in self.arms.items()}

    def defines(self, outcome: Outcome, arm: str) -> bool:
        return outcome in self._defined.get(arm, ())

    def reference(self, outcome: Outcome, baseline: str) -> str | None:
        """The arm that the others are compared with: the baseline, or else the first that defines the outcome."""
        return next((arm for arm in (baseline, *self.arms) if self.defines(outcome, arm)), None)

    @cached_property
    def typical_error(self) -> float | None:
        """Of estimates."""
        return measures.mean(self.scores["robust_error_after"])

    @cached_property
    def items_are_named(self) -> bool:
        return self.trials.items_are_named

    def people_in(self, rows: Integers) -> int:
        return int(np.count_nonzero(np.bincount(self.trials.person[rows])))

    @cached_property
    def varies(self) -> Varies:
        arms_each = np.zeros(self.trials.participants, dtype=np.int64)
        for rows in self.arms.values():
            arms_each[self.trials.person[rows]] += 1
        if not len(arms_each) or (arms_each > 1).mean() < LEAST_SHARE_WITHIN:
            return "between"
        if (self.trials.table["block"] != "").all():
            arms_in_block = self.trials.table.group_by("participant", "task", "block").agg(pl.col("arm").n_unique())[
                "arm"
            ]
            return "by_block" if (arms_in_block == 1).all() else "by_trial"
        # Unnamed blocks are long runs of one arm. If each arm has one run, even a short one is a block.
        runs = len(arms_each) + self._changes_arm.sum()
        return "by_block" if runs <= max(1.25 * arms_each.sum(), len(self.trials) / 4) else "by_trial"

    @cached_property
    def previous_arm(self) -> Integers:
        """The arm of the person's last trial, and -1 on their first."""
        order, previous = self.trials.order, np.empty_like(self.arm)
        previous[order] = np.roll(self.arm[order], 1)
        return np.where(self.trials.earlier_trials == 0, -1, previous)

    @property
    def _changes_arm(self) -> NDArray[np.bool_]:
        return (self.previous_arm >= 0) & (self.previous_arm != self.arm)

    @property
    def in_first_arm(self) -> NDArray[np.bool_]:
        """The trials before a person's first change of arm, which no other arm can have affected."""
        changes = self._changes_arm
        return ~changes & (self.trials.earlier_mean(changes.astype(float)) == 0)

    @cached_property
    def _traits(self) -> dict[str, dict[str, frozenset[str]]]:
        """The timings, item groups and kinds of feedback that each arm's trials have."""
        table = self.trials.table
        names = [name for name in ("timing", ITEM_GROUP, FEEDBACK) if name in table and (table[name] != "").any()]
        found = table.group_by("arm").agg(pl.col(names).unique()).iter_rows(named=True) if names else []
        return {row["arm"]: {name: frozenset(row[name]) for name in names} for row in found}

    def alike_in(self, trait: str, arms: list[str]) -> bool:
        return len({self._traits.get(arm, {}).get(trait) for arm in arms}) == 1

    def leaves_first_answers_alone(self, arms: list[str]) -> bool:
        """Whether nothing in the design lets these arms affect people's first answers.

        Adjusting for a first answer that they did affect would take part of their effect away. Feedback teaches,
        another arm may come first, and people who must ask or wait for advice may try harder on their own.
        """
        stated = (self.context.conditions[arm].feedback for arm in arms if arm in self.context.conditions)
        recorded = (self._traits.get(arm, {}).get(FEEDBACK, frozenset()) for arm in arms)
        has_feedback = any(stated) or any(kind.lower() not in NO_FEEDBACK for kinds in recorded for kind in kinds)
        timings = {timing or "after" for arm in arms for timing in self._traits.get(arm, {}).get("timing", [""])}
        return self.varies == "between" and not has_feedback and len(timings) == 1
