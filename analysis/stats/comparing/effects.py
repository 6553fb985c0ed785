"""A contrast of groups of trials: for new people on these items, and for new people on new items."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from analysis.data.scale import Floats, Integers
from analysis.data.trials import ITEM_GROUP, Trials
from analysis.records.context import Outcome
from analysis.settings import Settings
from analysis.stats import measures
from analysis.stats.comparing.cells import Cells
from analysis.stats.comparing.design import Design
from analysis.stats.comparing.outcomes import OUTCOMES, Measure
from analysis.stats.comparing.people import over_people
from analysis.stats.comparing.permutation import PERMUTATIONS
from analysis.stats.comparing.records import Found, Test
from analysis.stats.comparing.regression import ORDER_TERMS, Fit, fit_contrast, order_terms

SECOND_LESS_FIRST = np.array([-1.0, 1.0])
# An item's own mean is taken out once it has this many trials for each group. A mean of fewer is mostly noise.
TRIALS_FOR_ITEM_MEAN = 10
LEAST_SHARE_ON_SHARED_ITEMS = 0.75
MOST_ARMS_CARRIED_OVER = 32
# First answers that differ this clearly between randomised arms were affected by them.
FIRST_ANSWERS_DIFFER = 0.001


@dataclass(frozen=True)
class Contrast(Found):
    people: list[int]  # in each group
    participants: int
    items: int
    within_people: bool
    adjusted_for_order: bool
    adjusted_for_first_answers: bool


@dataclass(frozen=True)
class Sample:
    """The trials of some groups, usually arms. A cell is one person in one group."""

    design: Design
    arms: list[str]  # that the groups are drawn from
    rows: Integers
    group: Integers  # of each of the rows
    groups: int
    permutations: int = PERMUTATIONS

    @classmethod
    def of(cls, design: Design, groups: Sequence[tuple[str, Integers]], permutations: int = PERMUTATIONS) -> Self:
        """Each group is an arm's name and some of its rows.

        Only tasks that every arm took are kept, or a difference between tasks would pass for one between arms.
        """
        arms, task = list(dict.fromkeys(arm for arm, _ in groups)), design.trials.task
        rows = np.concatenate([rows for _, rows in groups])
        group = np.repeat(np.arange(len(groups)), [len(rows) for _, rows in groups])
        tasks = int(task.max(initial=0)) + 1
        shared = np.all([np.bincount(task[design.arms[arm]], minlength=tasks) for arm in arms], axis=0)
        if not shared.all():
            rows, group = rows[shared[task[rows]]], group[shared[task[rows]]]
        return cls(design, arms, rows, group, len(groups), permutations)

    def compare(self, outcome: Outcome, contrasts: Sequence[Floats] = (SECOND_LESS_FIRST,)) -> list[Contrast | None]:
        """Each contrast has a weight for each group. It gives None unless two people in each define the outcome."""
        measure = OUTCOMES[outcome]
        values = self._scores[measure.score]
        if not (present := ~np.isnan(values)).any():
            return [None] * len(contrasts)
        cells = self._cells if present.all() else self._cells.where(present)
        covariates = self._covariates(measure, cells)
        adjusted, slopes = less_covariates(cells.of(values), list(covariates.values()))
        adjusted = cells.less_item_means(adjusted, self._common_items)
        adjusted_for = [*covariates, *["item"] * (self._common_items is not None and bool(self._common_items.any()))]
        if self.design.varies == "by_trial" and len(self.design.arms) <= MOST_ARMS_CARRIED_OVER:
            adjusted = cells.less_carry_over(adjusted, cells.of(self.design.previous_arm.take(self.rows)))
            adjusted_for.append("previous_arm")
        means = cells.means(adjusted)
        controls = self._tasks + ([cells.means(covariates[measure.first])] if measure.first in covariates else [])
        if_flipped = (
            cells.means(cells.of(self._if_flipped(measure, covariates, slopes))) if measure.scored_by_label else None
        )

        found: list[Contrast | None] = []
        for contrast in contrasts:
            if (fit := fit_contrast(means, contrast, controls, self._order)) is None:
                found.append(None)
                continue
            these_items, error = over_people(fit, means, controls, self.design.settings.seed, self.permutations)
            # The group with the fewest items limits what is known. Unnamed items cannot be counted without advice.
            counts = cells.effective_items(contrast)
            items = float(counts.min() if self.design.items_are_named else counts.max())
            error = cells.over_both(error, self._influence(cells, adjusted, means, fit), items)
            readings = [(fit.estimate, error)]
            if if_flipped is not None:
                flipped = float(np.nansum(fit.weights * if_flipped))
                readings.append(cells.clusters.with_unlucky_items(1, fit.estimate, flipped, error, items))
            found.append(
                Contrast(
                    estimate=fit.estimate,
                    new_items=these_items.covering(readings),
                    these_items=these_items,
                    adjusted_for=(*adjusted_for, *["participant"] * fit.within, *ORDER_TERMS[: fit.order_terms]),
                    people=fit.counted.sum(axis=0).tolist(),
                    participants=int(fit.counted.any(axis=1).sum()),
                    items=int(np.count_nonzero(cells.item_counts.sum(axis=1))),
                    within_people=fit.within,
                    adjusted_for_order=fit.order_terms > 0,
                    adjusted_for_first_answers=measure.first in covariates or measure.both in covariates,
                )
            )
        return found

    def _influence(self, cells: Cells, adjusted: Floats, means: Floats, fit: Fit) -> Floats:
        """Each trial's share in the error: how its item's own effect differs from the mean effect, and noise."""
        residuals = cells.residuals(adjusted, means, within=fit.within)
        if self._task is not None:
            task = cells.of(self._task)
            residuals -= (np.bincount(task, residuals) / np.maximum(np.bincount(task), 1)).take(task)
        return residuals * (fit.weights / np.maximum(cells.counts, 1)).take(cells.cell)

    def _covariates(self, measure: Measure, cells: Cells) -> dict[str, Floats]:
        """Those that no arm can have affected, and that every trial has."""
        first, advice = self._first_answers_are_clean, self._advice_is_shared
        allowed = ((measure.first, first), (measure.advice, advice), (measure.both, first and advice))
        covariates = {name: cells.of(self._scores[name]) for name, is_allowed in allowed if name and is_allowed}
        return {name: values for name, values in covariates.items() if not np.isnan(values.sum())}

    def _if_flipped(self, measure: Measure, covariates: dict[str, Floats], slopes: Floats) -> Floats:
        flipped = self._scores.if_flipped()
        return flipped[measure.score] - sum(
            slope * flipped[name] for name, slope in zip(covariates, slopes, strict=True)
        )

    @cached_property
    def _scores(self) -> measures.Scores:
        return self.design.scores.of_rows(self.rows)

    @cached_property
    def _cells(self) -> Cells:
        clusters = self.design.clusters.of_rows(self.rows)
        number = np.cumsum(np.bincount(clusters.person) > 0) - 1
        cell = number.take(clusters.person) * self.groups + self.group
        return Cells(cell, self.group, (int(number[-1]) + 1, self.groups), clusters)

    @cached_property
    def _task(self) -> Integers | None:
        return self.design.trials.task.take(self.rows) if self.design.trials.task.any() else None

    @cached_property
    def _tasks(self) -> list[Floats]:
        return [] if self._task is None else self._cells.shares(self._task)[1:]

    @cached_property
    def _order(self) -> list[Floats] | None:
        """None unless people can meet several groups: if the arms vary within them, or the groups divide an arm."""
        if self.design.varies == "between":
            return [] if self.groups > len(self.arms) else None
        earlier = self.design.trials.earlier_trials.take(self.rows).astype(float)
        return list(map(self._cells.means, order_terms(earlier)))

    @cached_property
    def _first_answers_are_clean(self) -> bool:
        if not self.design.leaves_first_answers_alone(self.arms):
            return False
        return not (self.design.settings.randomised and self.first_answers_differ)

    @cached_property
    def first_answers_differ(self) -> bool:
        """Whether any group's first answers were clearly better, or surer, than those of the first group."""
        contrasts = np.eye(self.groups)[1:] - np.eye(self.groups)[0]
        for name in ("accuracy_before", "brier_before", "sureness_before", "robust_error_before"):
            if not np.isnan((values := self._scores[name]).sum()):
                means = self._cells.means(values)
                fits = (fit_contrast(means, contrast, self._tasks) for contrast in contrasts)
                if any(fit and Test.of(fit.estimate, fit.error).p_value < FIRST_ANSWERS_DIFFER for fit in fits):
                    return True
        return False

    @cached_property
    def _common_items(self) -> NDArray[np.bool_] | None:
        """The items with enough trials for a mean of their own. None unless the groups drew on one pool of items.

        Only then is it luck which items a person met, and right to adjust for them. Otherwise they are the treatment.
        """
        if not (self.design.items_are_named and self.design.alike_in(ITEM_GROUP, self.arms)):
            return None
        trials, in_all = self._cells.item_counts.sum(axis=1), self._cells.item_counts.min(axis=1) > 0
        common = trials >= TRIALS_FOR_ITEM_MEAN * self.groups
        return (
            common
            if trials[in_all].sum() >= LEAST_SHARE_ON_SHARED_ITEMS * len(self.rows) and in_all[common].all()
            else None
        )

    @cached_property
    def _advice_is_shared(self) -> bool:
        """Whether each item had the same advice in every group. If not, better advice may be the treatment."""
        if self._common_items is None:
            return False
        item, advice = self._cells.clusters.item, self._scores["own_advice"]
        of_item = np.zeros(item.max() + 1)
        of_item[item] = advice
        return bool((of_item.take(item) == advice).all())


def less_covariates(values: Floats, covariates: list[Floats]) -> tuple[Floats, Floats]:
    """The values less what the covariates predict of them, and the slopes."""
    if not covariates:
        return values, np.zeros(0)
    centred = np.array(covariates)
    centred -= centred.mean(axis=1, keepdims=True)
    slopes = np.linalg.lstsq(centred @ centred.T, centred @ values, rcond=1e-12)[0].astype(float)
    return values - slopes @ centred, slopes


def variance_between_people(values: Floats, outcome: Outcome, trials: Trials, settings: Settings) -> float:
    """Of people's means of these values, once they are adjusted as a comparison in this outcome would adjust them."""
    scores, measure = measures.scores(trials, settings), OUTCOMES[outcome]
    adjusted = less_covariates(values, [scores[measure.first], scores[measure.advice]])[0]
    return float((np.bincount(trials.person, adjusted) / np.bincount(trials.person)).var(ddof=1))
