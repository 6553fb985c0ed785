"""Main effects and interactions, where the arms cross two or three factors."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import combinations, product
from typing import Self

import numpy as np

from analysis.data.scale import Floats
from analysis.records.fitted import Record
from analysis.stats.comparing.design import Design
from analysis.stats.comparing.effects import Sample
from analysis.stats.comparing.outcomes import OUTCOMES
from analysis.stats.comparing.records import Difference, difference_fields

MOST_FACTORS, MOST_ARMS = 3, 64


class Term(Record):
    """One factor gives a main effect: its level minus its reference level, averaged over the other factors' levels.

    Two give an interaction: that effect of the first at the second's level, minus the same at its reference level.
    """

    factors: list[str]
    levels: list[str]
    reference_levels: list[str]


class FactorEffect(Difference, Term):
    """Holm's correction is over the levels of these factors, so the least `p_holm` tests the whole term."""

    participants: int
    items: int
    within_people: bool
    weights: dict[str, float] | None = None  # of each crossed arm's mean; null in the results of earlier releases


@dataclass(frozen=True)
class Crossing:
    levels: dict[str, list[str]]  # by factor, with the baseline arm's first
    arms: dict[str, dict[str, str]]  # each arm's level of each factor

    @classmethod
    def of(cls, design: Design, baseline: str) -> Self | None:
        """None unless each combination of levels is one arm. Arms without levels, such as a control, are left out."""
        if len(factors := design.trials.factors) < 2 or len(design.arms) > MOST_ARMS:
            return None
        rows = design.trials.table.select("arm", *factors.values()).unique().sort("arm").rows()
        levels = {arm: dict(zip(factors, levels, strict=True)) for arm, *levels in rows if any(levels)}
        return cls.among(levels, baseline) if len(levels) == sum(any(row[1:]) for row in rows) else None

    @classmethod
    def among(cls, levels_by_arm: Mapping[str, Mapping[str, str]], baseline: str) -> Self | None:
        """Takes the arms that have levels, each with every factor."""
        given = [levels_by_arm[arm] for arm in sorted(levels_by_arm)]
        factors = [name for name in (given[0] if given else ()) if len({each[name] for each in given}) > 1]
        if not 2 <= len(factors) <= MOST_FACTORS:
            return None
        arms = {arm: {name: levels_by_arm[arm][name] for name in factors} for arm in sorted(levels_by_arm)}
        reference = arms.get(baseline) or next(iter(arms.values()))
        levels = {
            name: list(dict.fromkeys([reference[name], *sorted(each[name] for each in arms.values())]))
            for name in factors
        }
        combinations_met = {tuple(each.values()) for each in arms.values()}
        is_whole = len(arms) == len(combinations_met) == math.prod(map(len, levels.values()))
        return cls(levels, arms) if is_whole else None

    def families(self) -> Iterator[list[tuple[Term, Floats]]]:
        """For each set of factors, its terms, each with its weight for every arm."""
        for size in range(1, len(self.levels) + 1):
            for factors in combinations(self.levels, size):
                references = [self.levels[name][0] for name in factors]
                terms = [
                    Term(factors=list(factors), levels=list(levels), reference_levels=references)
                    for levels in product(*(self.levels[name][1:] for name in factors))
                ]
                yield [(term, np.array([self._weight(term, arm) for arm in self.arms.values()])) for term in terms]

    def _weight(self, term: Term, arm: dict[str, str]) -> float:
        chosen = zip(term.factors, term.levels, term.reference_levels, strict=True)
        sign = math.prod((arm[name] == level) - (arm[name] == reference) for name, level, reference in chosen)
        return sign / math.prod(len(levels) for name, levels in self.levels.items() if name not in term.factors)

    def effects(self, design: Design) -> list[FactorEffect]:
        sample, families = Sample.of(design, [(arm, design.arms[arm]) for arm in self.arms]), list(self.families())
        effects = []
        for outcome in OUTCOMES:
            if not any(design.defines(outcome, arm) for arm in self.arms):
                continue
            results = iter(sample.compare(outcome, [weights for family in families for _, weights in family]))
            for family in families:
                tested = [(term, weights, found) for term, weights in family if (found := next(results))]
                effects += [
                    FactorEffect(
                        participants=found.participants,
                        items=found.items,
                        within_people=found.within_people,
                        weights=dict(zip(self.arms, weights.tolist(), strict=True)),
                        **dict(term),
                        **fields,
                    )
                    for (term, weights, found), fields in zip(
                        tested, difference_fields(outcome, [found for *_, found in tested]), strict=True
                    )
                ]
        return effects
