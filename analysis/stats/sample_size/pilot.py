"""Measuring in a pilot how much people, items and trials differ, by the method of moments."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from analysis.data.scale import Floats, Integers
from analysis.errors import InputError
from analysis.records.context import Outcome
from analysis.records.sample_size import LEAST_DEFINED, SMALLEST, Noise, Pilot, Variation
from analysis.stats.comparing.design import Design
from analysis.stats.comparing.effects import less_covariates
from analysis.stats.comparing.outcomes import OUTCOMES
from analysis.stats.comparing.regression import order_terms
from analysis.stats.measures import log_loss

# The fewest degrees of freedom that a variance is estimated from.
LEAST_FREEDOM = 5
SWEEPS = 15
# The share of the way that is left to the advice. Sure, wrong advice costs most near the end of it.
FURTHER_RELIANCE = 0.75
# A variance is planned for at this one-sided confidence limit, since its estimate is too low more often than not.
CONFIDENCE = 0.7


def measure_pilot(design: Design, outcome: Outcome, *, name: str, of_change: bool = False) -> Pilot:
    """Each standard deviation is at the upper end of what a pilot of this size leaves likely."""
    measure, scores = OUTCOMES[outcome], design.scores
    values = scores[measure.score] - (scores[measure.first] if of_change else 0) if len(scores) else np.zeros(0)
    if not len(rows := np.flatnonzero(~np.isnan(values))):
        raise InputError(f"The pilot has no trials that measure {'a change in ' * of_change}{measure.name}.")
    grid, values = Grid.of(design, rows), values[rows]
    if obstacle := grid.obstacle(values):
        raise InputError(f"The pilot cannot show how {measure.name} varies: {obstacle}.")

    # Practice and fatigue are the same for everyone between people, and are adjusted for within them.
    order = list(map(grid.centred, order_terms(design.trials.earlier_trials[rows].astype(float))))

    def less(*names: str) -> Floats:
        covariates = {name: scores[name][rows] for name in names if name and not of_change}
        covariates = {name: grid.centred(each) for name, each in covariates.items() if not np.isnan(each.sum())}
        left = less_covariates(grid.centred(values), [*covariates.values(), *order])[0]
        # As in the test, people's mean first answers have a slope of their own.
        own = [_means(covariates[measure.first], grid.person_in_arm)] if measure.first in covariates else []
        return less_covariates(left, own)[0]

    def noise(*names: str) -> Noise:
        found = grid.noise(less(*names, measure.advice))
        with_advice = grid.noise(less(*names)).items if measure.advice else 0
        return found.model_copy(update={"advice": math.sqrt(max(with_advice**2 - found.items**2, 0))})

    steadiest, advised = less(measure.first, measure.both), design.trials.advice_seen
    return Pilot(
        name=name,
        simulated=design.context.simulated,
        people=design.people_in(rows),
        items=_count(grid.item),
        noise=noise(),
        adjusted=noise(measure.first, measure.both),
        # Other outcomes are missing for reasons that the planned study's own design tells.
        defined=float(np.clip(len(rows) / advised.sum(), LEAST_DEFINED, 1)) if outcome == "weight-of-advice" else 1,
        largest_effect=grid.largest_effect(values),
        reliance_over_items=_reliance_over_items(design) if outcome == "log-loss" else 0,
        effect_over_items=grid.interaction(steadiest, grid.item, grid.item_in_arm, grid.person_in_arm),
        effect_over_people=grid.interaction(steadiest, grid.person, grid.person_in_arm, grid.item_in_arm),
    )


@dataclass(frozen=True)
class Grid:
    """Each trial's person, item and arm, as numbers from 0 with no gaps. An arm in another task is another arm."""

    person: Integers
    item: Integers
    arm: Integers

    @classmethod
    def of(cls, design: Design, rows: Integers) -> Self:
        trials = design.trials
        task = trials.task[rows]
        return cls(*(_crossed(each[rows], task) for each in (trials.person, trials.item, design.arm)))

    @cached_property
    def person_in_arm(self) -> Integers:
        return _crossed(self.person, self.arm)

    @cached_property
    def item_in_arm(self) -> Integers:
        return _crossed(self.item, self.arm)

    def centred(self, values: Floats) -> Floats:
        return values - _means(values, self.arm)

    def obstacle(self, values: Floats) -> str:
        people, items, arms = _count(self.person_in_arm), _count(self.item_in_arm), _count(self.arm)
        if min(people, items) - arms < LEAST_FREEDOM:
            return (
                f"it needs at least {LEAST_FREEDOM + 1} people and {LEAST_FREEDOM + 1} items, and more with more arms"
            )
        if len(values) - max(people, items) < LEAST_FREEDOM:
            return "too few people answered several items, or too few items were answered by several people"
        return "" if self.centred(values).any() else "every trial has the same value"

    def noise(self, values: Floats) -> Noise:
        """Sets the sums of squares between people, items and trials equal to what each is expected to be."""
        levels = (self.person_in_arm, self.item_in_arm, np.arange(len(values)))
        squares = [np.square(_means(values, level) - _means(values, self.arm)).sum() for level in levels]
        expected = np.array([[_overlap(level, of) - _overlap(self.arm, of) for of in levels] for level in levels])
        people, items, trials = np.maximum(np.linalg.lstsq(expected, np.array(squares))[0], 0)

        def at_most(variance: float, place: int, times: float = 1) -> float:
            freedom = expected[place, 2]
            mean_square = variance + trials * freedom / expected[place, place]
            return math.sqrt(variance + (times * _inflation(freedom) - 1) * mean_square)

        return Noise(
            people=at_most(people, 0, self._unevenness(values)),
            items=at_most(items, 1),
            trials=math.sqrt(trials * _inflation(expected[2, 2])),
        )

    def largest_effect(self, values: Floats) -> float:
        """The gap between the highest and the lowest arm, less its standard error."""
        means, arm = self._people(values)
        levels = np.bincount(arm, means) / (people := np.bincount(arm))
        error = (means - levels[arm]).std() * math.sqrt(1 / people[levels.argmax()] + 1 / people[levels.argmin()])
        return max(float(np.ptp(levels) - error), 0)

    def _unevenness(self, values: Floats) -> float:
        """How much the pooled variance understates the error of a difference, if smaller arms vary more."""
        means, arm = self._people(values)
        squares, people = np.square(means - _means(means, arm)), np.bincount(arm)
        pooled = squares.mean() * (1 / people).sum()
        return max(float((np.bincount(arm, squares) / people**2).sum() / pooled), 1) if pooled else 1

    def _people(self, values: Floats) -> tuple[Floats, Integers]:
        """Each person's mean in each arm that they met, and that arm."""
        cell = self.person_in_arm
        return np.bincount(cell, values) / np.bincount(cell), self.arm[np.unique(cell, return_index=True)[1]]

    def interaction(self, values: Floats, unit: Integers, unit_in_arm: Integers, other: Integers) -> Variation | None:
        """The variance over items, or people, of a difference between two arms. None unless enough met several."""
        repeats = _count(unit_in_arm) - _count(unit)
        freedom = repeats - _count(self.arm) + 1
        spare = len(values) - _count(unit_in_arm) - _count(other) + _count(self.arm)
        if min(repeats, freedom, spare) < LEAST_FREEDOM:
            return None
        left = _unexplained(values, unit_in_arm, other)
        between, within = (_unexplained(values, unit, other) - left) / freedom, left / spare
        trials_each = (len(values) - _overlap(unit, unit_in_arm)) / repeats
        error = max(between, within) * math.sqrt(2 / freedom + 2 / spare)
        return Variation(variance=2 * (between - within) / trials_each, error=2 * error / trials_each)


def _reliance_over_items(design: Design) -> float:
    """Had final answers gone further toward the advice: how the gain would vary over items, as a multiple of itself."""
    trials = design.trials
    if trials.format != "slider":
        return 0
    further = trials["response_2"] + FURTHER_RELIANCE * (trials["advice_shown"] - trials["response_2"])
    change = log_loss(further, trials["label"]) - design.scores["log_loss_after"]
    if not len(rows := np.flatnonzero(~np.isnan(change))) or (grid := Grid.of(design, rows)).obstacle(change[rows]):
        return 0
    return grid.noise(change[rows]).items / max(abs(float(change[rows].mean())), SMALLEST)


def _inflation(freedom: float) -> float:
    """A variance's upper confidence limit, as a multiple of its estimate."""
    # Loading scipy is slow, and pages that plan nothing should not wait for it.
    from scipy.special import chdtri  # noqa: PLC0415

    return float(freedom / chdtri(freedom, CONFIDENCE))


def _unexplained(values: Floats, one: Integers, other: Integers) -> float:
    """The sum of squares that is left by a mean for each level of two crossed groupings."""
    for level in (one, other) * SWEEPS:
        values = values - _means(values, level)
    return float(np.square(values).sum())


def _overlap(level: Integers, of: Integers) -> float:
    """What a variance of 1 between the groups `of` is expected to add to the sum of squared means by `level`."""
    both = _crossed(level, of)
    return float((np.bincount(both)[both] / np.bincount(level)[level]).sum())


def _means(values: Floats, level: Integers) -> Floats:
    return (np.bincount(level, values) / np.bincount(level))[level]


def _crossed(one: Integers, other: Integers) -> Integers:
    return np.unique(one.astype(np.int64) * (other.max() + 1) + other, return_inverse=True)[1]


def _count(level: Integers) -> int:
    return int(level.max()) + 1
