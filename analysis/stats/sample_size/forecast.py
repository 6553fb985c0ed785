"""The power of the test in `analysis.stats.comparing`, from the errors that it is expected to find.

An outcome is taken to be the sum of a person's level, an item's level, how each of those departs in this arm, and
noise. This is the usual model with crossed random effects, for any contrast and any layout.
"""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from analysis.records.plan import PlannedContrast
from analysis.stats.comparing.cells import FEW_ITEMS
from analysis.stats.comparing.effects import TRIALS_FOR_ITEM_MEAN
from analysis.stats.comparing.outcomes import OUTCOMES
from analysis.stats.intervals import ALPHA, Error
from analysis.stats.power import NORMAL
from analysis.stats.sample_size.assumptions import Assumptions
from analysis.stats.sample_size.layout import ArmLayout, Layout

ORDER_TERMS = 3


@dataclass(frozen=True)
class ContrastForecast:
    layout: Layout
    assumed: Assumptions
    contrast: PlannedContrast
    family_size: int = 1

    @cached_property
    def weights(self) -> dict[str, float]:
        return {arm: weight for arm, weight in self.contrast.weights.items() if weight}

    def power(self, people: float) -> float:
        """With this many analysed in the whole study. Holm's correction is at its strictest."""
        error, shift = self._over_people(people), 0.0
        if self.layout.scope == "new-items" or self.assumed.of_change:
            items = min(self._items_met(people).values())
            if items < 2:
                return 0
            error, shift = self._adding_items(error, people, items), self._flipped_gap / (items + 1)
        margin = Error(error.variance + 2 * shift**2, error.freedom).margin_at(ALPHA / self.family_size)
        # The margin is itself estimated. This is the normal approximation to the non-central t.
        spread = math.sqrt(error.variance + margin**2 / (2 * error.freedom))
        return NORMAL.cdf((self.assumed.effect - shift - margin) / max(spread, 1e-15))

    @cached_property
    def is_adjusted(self) -> bool:
        """Whether the test will adjust for first answers."""
        arms = self._sampled
        needs_one_adviser = bool(OUTCOMES[self.assumed.outcome].both)
        alike = len({arm.timing for arm in arms}) == 1 and (self._shares_advice or not needs_one_adviser)
        return alike and all(arm.has_clean_first_answers for arm in arms)

    def _over_people(self, people: float) -> Error:
        noise = self.assumed.noise(adjusted=self.is_adjusted)
        by_arm = self._by_arm(self.assumed.effect_over_people) if self.layout.is_within else 0
        lasting, luck, parts = max(noise.people**2 - by_arm, 0), self._luck_of_items(people), []
        # Each term of the curve for practice and fatigue costs about one person.
        people -= ORDER_TERMS * self.layout.is_within
        for share, trials in self._cohorts:
            variance, counted = lasting * sum(self._order_weights[name] for name in trials) ** 2, people * share
            for name, count in trials.items():
                arm = self._arms[name]
                defined, has_any = _defined_trials(count, arm.item_share * arm.trial_share * self.assumed.defined)
                of_a_trial = noise.trials**2 + luck * max(1 - count / arm.items, 0)
                variance += self._order_weights[name] ** 2 * (by_arm + of_a_trial / defined)
                counted *= has_any
            parts.append(Error(variance / max(counted, 1e-9), max(counted - 1, 1)))
        return Error.of_parts(sum(part.variance for part in parts), *parts)

    def _luck_of_items(self, people: float) -> float:
        """The variance in a trial that comes from which item it showed, and that the test does not take out."""
        noise, luck = self.assumed.noise(adjusted=self.is_adjusted), self._by_arm(self.assumed.effect_over_items)
        each = sum(count / self._arms[name].items for name, count in self._trials(people).items())
        if self._shares_items and each >= TRIALS_FOR_ITEM_MEAN * len(self.weights):
            return luck + (0 if self._shares_advice else noise.advice**2)
        return luck + noise.items**2 + (0 if self._shares_advice else noise.advice**2)

    def _adding_items(self, over_people: Error, people: float, items: float) -> Error:
        noise, arms = self.assumed.noise(adjusted=self.is_adjusted), self._arms
        met, trials = self._items_met(people), self._trials(people)

        def of_levels(keys: Iterable[Hashable]) -> float:
            """An item's level cancels between the arms that share it."""
            sums: dict[Hashable, float] = defaultdict(float)
            for key, (name, weight) in zip(keys, self.weights.items(), strict=True):
                sums[key] += weight / math.sqrt(met[name])
            return sum(total**2 for total in sums.values())

        added = (
            self._by_arm(self.assumed.effect_over_items) * of_levels(arms)
            + noise.items**2 * of_levels(arm.pool for arm in arms.values())
            + noise.advice**2 * of_levels((arm.pool, arm.adviser) for arm in arms.values())
        )
        # The test's sum over items also holds the noise of single trials, which costs it degrees of freedom.
        of_a_trial = noise.trials**2 + (0 if self.layout.is_within else noise.people**2)
        shared = of_a_trial * sum(self.weights[name] ** 2 / (trials[name] * arms[name].item_share) for name in arms)
        error = Error.of_parts(over_people.variance + added, over_people, Error(added + shared, items - 1))
        return Error(error.variance, min(error.freedom, items - 1)) if items < FEW_ITEMS else error

    @cached_property
    def _flipped_gap(self) -> float:
        """How far the effect would fall if every label went the other way."""
        if self.assumed.of_change or not OUTCOMES[self.assumed.outcome].scored_by_label:
            return 0
        if self.assumed.outcome == "accuracy":
            return 2 * self.assumed.effect
        # A sure answer loses more when it is wrong than it gains when right, which is also what sets items apart.
        return 2 * math.hypot(self.assumed.effect, self.assumed.effect_over_items)

    def _by_arm(self, deviation: float) -> float:
        """The variance in each arm that makes an effect vary by this much. A main effect varies no less."""
        return deviation**2 / min(sum(weight**2 for weight in self.weights.values()), 2)

    def _trials(self, people: float) -> dict[str, float]:
        """In each arm, leaving out those that lack the outcome by chance."""
        return {name: people * each for name, each in self._trials_a_person.items()}

    def _items_met(self, people: float) -> dict[str, float]:
        trials = self._trials(people)
        return {name: min(arm.items, trials[name]) * arm.item_share for name, arm in self._arms.items()}

    @cached_property
    def _trials_a_person(self) -> dict[str, float]:
        return {
            name: self.assumed.defined * arm.trial_share * sum(share * its.get(name, 0) for share, its in self._cohorts)
            for name, arm in self._arms.items()
        }

    @cached_property
    def _arms(self) -> dict[str, ArmLayout]:
        return {name: self.layout.arms[name] for name in self.weights}

    @cached_property
    def _sampled(self) -> list[ArmLayout]:
        """An arm with no weight in a factor's contrast still decides what is adjusted for."""
        return [self.layout.arms[name] for name in self.contrast.weights]

    @cached_property
    def _cohorts(self) -> list[tuple[float, dict[str, int]]]:
        """The share of the people in each cohort that meets these arms, and their trials in each."""
        total = sum(cohort.weight for cohort in self.layout.cohorts)
        return [
            (cohort.weight / total, trials)
            for cohort in self.layout.cohorts
            if (trials := {name: count for name, count in cohort.trials.items() if name in self.weights})
        ]

    @cached_property
    def _order_weights(self) -> dict[str, float]:
        """An arm's weight in each cohort. Adjusting for order makes the cohorts count equally, whatever their size."""
        return {name: weight / sum(name in its for _, its in self._cohorts) for name, weight in self.weights.items()}

    @cached_property
    def _shares_items(self) -> bool:
        return not self.assumed.of_change and len({arm.pool for arm in self._sampled}) == 1

    @cached_property
    def _shares_advice(self) -> bool:
        return self._shares_items and len({arm.adviser for arm in self._sampled}) == 1


@lru_cache(maxsize=256)
def _defined_trials(trials: int, share: float) -> tuple[float, float]:
    """The harmonic mean of a person's trials that have the outcome, and the chance that they have any."""
    chances = np.ones(1)
    for _ in range(trials):
        chances = np.convolve(chances, [1 - share, share])
    has_any = float(chances[1:].sum())
    return has_any / float(chances[1:] @ (1 / np.arange(1, trials + 1))), has_any
