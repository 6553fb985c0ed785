"""The two sides of a tested difference, with what happened on each in every outcome."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Literal

from analysis.records.context import Outcome, Scope
from analysis.stats.arms import Effect, in_quotes
from analysis.stats.comparing.factors import FactorEffect
from analysis.stats.comparing.outcomes import OUTCOMES
from analysis.stats.comparing.records import Difference
from analysis.stats.findings import Findings
from analysis.stats.intervals import ALPHA
from analysis.stats.measures import Observed
from analysis.stats.planned import PlannedEffect

Evidence = Literal["clear", "these-items", "unclear"]


@dataclass(frozen=True)
class Side:
    """An arm, or the arms at one level of a factor."""

    name: str  # as it stands in a sentence
    arms: list[tuple[float, Observed]]  # each with its weight

    def mean(self, score: str) -> float | None:
        total = 0.0
        for weight, observed in self.arms:
            seconds = observed.seconds
            value = seconds and math.log(seconds) if score == "log_seconds" else getattr(observed, score)
            if value is None:
                return None
            total += weight * value
        return total / sum(weight for weight, _ in self.arms) if self.arms else None


@dataclass(frozen=True)
class Pairing:
    subject: Side
    reference: Side
    effects: dict[Outcome, Difference]  # the subject less the reference
    primary: Outcome
    scope: Scope

    def means(self, score: str) -> tuple[float, float] | None:
        own, other = self.subject.mean(score), self.reference.mean(score)
        return None if own is None or other is None else (own, other)

    def levels(self, outcome: Outcome) -> tuple[float, float] | None:
        return self.means(OUTCOMES[outcome].score)

    def rose(self, outcome: Outcome) -> bool:
        return (self.effects[outcome].estimate or 0) > 0

    def levels_agree(self, outcome: Outcome) -> bool:
        """The test allows for tasks, items and first answers, so it can point the other way from the plain means."""
        levels = self.levels(outcome)
        return levels is not None and (levels[0] > levels[1]) == self.rose(outcome)

    def evidence(self, outcome: Outcome) -> Evidence:
        effect = self.effects[outcome]
        if effect.test(self.scope).p_holm <= ALPHA:
            return "clear"
        return "these-items" if effect.on_these_items.p_holm <= ALPHA else "unclear"


def arm_pairing(findings: Findings, effect: Effect) -> Pairing:
    assert findings.comparison
    usual = findings.comparison.baseline_arm
    baseline = usual if effect.baseline_arm is None else effect.baseline_arm
    alike = (
        each
        for each in findings.comparison.effects
        if (each.arm, each.baseline_arm) == (effect.arm, effect.baseline_arm)
    )
    return _pairing(findings, in_quotes(effect.arm), in_quotes(baseline), {effect.arm: 1, baseline: -1}, alike)


def factor_pairing(findings: Findings, effect: FactorEffect) -> Pairing:
    """Of a main effect."""
    assert findings.comparison
    term = (effect.factors, effect.levels)
    alike = (each for each in findings.comparison.factor_effects if (each.factors, each.levels) == term)
    subject, reference = (
        in_quotes(f"{effect.factors[0]}: {each[0]}") for each in (effect.levels, effect.reference_levels)
    )
    return _pairing(findings, subject, reference, effect.weights or {}, alike)


def planned_pairing(findings: Findings, effect: PlannedEffect) -> Pairing:
    """Of a contrast that is no interaction."""
    assert findings.confirmatory
    alike = [effect, *(each for each in findings.confirmatory.exploratory if each.name == effect.name)]
    return _pairing(findings, effect.subject, effect.reference, effect.weights, alike)


def leading_pairings(findings: Findings) -> list[Pairing]:
    """Those that the primary outcome was tested on."""
    if (comparison := findings.comparison) is None:
        return []
    outcome, planned = comparison.primary_outcome, findings.confirmatory
    if planned and not planned.is_the_comparison:
        found = [planned_pairing(findings, each) for each in planned.effects if each.subject]
    else:
        of_factors, outside = comparison.of_factors(outcome), set(comparison.uncrossed_arms)
        found = [factor_pairing(findings, each) for each in of_factors if len(each.factors) == 1]
        found += [
            arm_pairing(findings, each)
            for each in comparison.of(outcome)
            if not of_factors or {each.arm, each.baseline_arm} & outside
        ]
    return found


def _pairing(
    findings: Findings, subject: str, reference: str, weights: Mapping[str, float], effects: Iterable[Difference]
) -> Pairing:
    assert findings.comparison

    def side(name: str, sign: int) -> Side:
        weighted = ((sign * weights.get(each.arm, 0), each.observed) for each in findings.arms)
        return Side(name, [(weight, observed) for weight, observed in weighted if weight > 0])

    by_outcome = {each.outcome: each for each in effects}
    return Pairing(
        side(subject, 1),
        side(reference, -1),
        by_outcome,
        findings.comparison.primary_outcome,
        findings.comparison.primary_scope,
    )
