"""The outcome and the contrasts that a study's plan will test, worked out from its design."""

from dataclasses import dataclass
from functools import cached_property
from typing import cast

from analysis.data.formats import Format
from analysis.records.context import Outcome
from analysis.records.plan import PlannedContrast
from analysis.report.numbers import listed
from analysis.report.text.comparison import contrast_name, term_name
from analysis.stats.arms import in_quotes
from analysis.stats.comparing.factors import Crossing, Term
from analysis.stats.comparing.outcomes import OWN_OUTCOME
from studies.models import Study
from studies.protocol.analysis_plan import ArmContrast, Contrast, FactorContrast, parse_plan
from studies.protocol.conditions.condition import Condition
from studies.protocol.spec import parse_protocol

OF_CHOOSING: tuple[Outcome, ...] = ("accuracy", "agreement", "over-reliance", "under-reliance", "switch-rate")
WITH_CONFIDENCE: tuple[Outcome, ...] = ("log-loss", "brier")
OF_TWO_ANSWERS: tuple[Outcome, ...] = ("switch-rate", "weight-of-advice")


def planned_contrasts(study: Study) -> list[PlannedContrast]:
    return Contrasts(study).planned


@dataclass(frozen=True)
class Contrasts:
    study: Study

    @cached_property
    def _stored_arms(self) -> list[tuple[Condition, bool]]:
        return [(Condition.of(arm, self.study), arm.is_baseline) for arm in self.study.arms.all() if arm.policy]

    @cached_property
    def arms(self) -> dict[str, Condition]:
        return {arm.name: arm for arm, _ in self._stored_arms}

    @property
    def baseline(self) -> str:
        return next((arm.name for arm, is_baseline in self._stored_arms if is_baseline), min(self.arms, default=""))

    @cached_property
    def _outcomes_of_format(self) -> tuple[Outcome, ...]:
        match self.study.answer_format:
            case "slider":
                return (*WITH_CONFIDENCE, *OF_CHOOSING, "weight-of-advice", "time")
            case "choice":
                is_rated = parse_protocol(self.study.protocol).choice.confidence != "none"
                return (*OF_CHOOSING, *WITH_CONFIDENCE * is_rated, "time")
        return ("error", "weight-of-advice", "time")

    def measures(self, outcome: Outcome, arm: str) -> bool:
        if arm not in self.arms or outcome not in self._outcomes_of_format:
            return False
        return self.arms[arm].has_first_answer or outcome not in OF_TWO_ANSWERS

    @cached_property
    def outcomes(self) -> list[Outcome]:
        """Those that can be primary: two arms measure them, or the only one does."""
        needed = min(2, len(self.arms))
        return [
            each for each in self._outcomes_of_format if sum(self.measures(each, arm) for arm in self.arms) >= needed
        ]

    @cached_property
    def outcome(self) -> Outcome:
        """The study's own, unless the design cannot measure it. The analysis gives way in the same manner."""
        chosen = cast(Outcome, self.study.primary_outcome)
        return chosen if chosen in self.outcomes else OWN_OUTCOME[cast(Format, self.study.answer_format)]

    @cached_property
    def crossing(self) -> Crossing | None:
        factors = dict.fromkeys(name for arm in self.arms.values() for name in sorted(arm.levels))
        crossed = (arm for arm in self.arms.values() if arm.levels)
        levels = {arm.name: {name: arm.levels.get(name, "") for name in factors} for arm in crossed}
        return Crossing.among(levels, self.baseline)

    @cached_property
    def _terms(self) -> dict[frozenset[str], list[PlannedContrast]]:
        """The contrasts of each main effect and interaction, by its factors."""
        if self.crossing is None:
            return {}
        arms = list(self.crossing.arms)
        return {
            frozenset(family[0][0].factors): [
                _of_term(term, dict(zip(arms, weights.tolist(), strict=True))) for term, weights in family
            ]
            for family in self.crossing.families()
        }

    @cached_property
    def of_factors(self) -> list[FactorContrast]:
        every = (FactorContrast(factors=tuple(sorted(factors))) for factors in self._terms)
        return [each for each in every if self.weighted(each)]

    @cached_property
    def with_baseline(self) -> list[ArmContrast]:
        """If the baseline does not measure the outcome, the first arm by name that does takes its place."""
        measuring = [arm for arm in self.arms if self.measures(self.outcome, arm)]
        reference = self.baseline if self.baseline in measuring else min(measuring, default="")
        return [ArmContrast(arms=(arm,), against=(reference,)) for arm in measuring if arm != reference]

    @cached_property
    def usual(self) -> list[Contrast]:
        """What a report leads with. An arm outside the crossing has no part in the factors' tests."""
        all_crossed = self.crossing and self.of_factors and len(self.crossing.arms) == len(self.arms)
        return [*self.of_factors, *([] if all_crossed else self.with_baseline)]

    @cached_property
    def chosen(self) -> list[Contrast]:
        stored = parse_plan(self.study.analysis_plan).contrasts
        return self.usual if stored is None or not self.study.gives_advice else list(stored)

    @property
    def are_usual(self) -> bool:
        return set(self.chosen) == set(self.usual)

    @property
    def planned(self) -> list[PlannedContrast]:
        return [each for contrast in self.chosen for each in self.weighted(contrast)]

    @property
    def untestable(self) -> list[Contrast]:
        """Chosen contrasts whose arms or factors have since gone, or do not measure the outcome."""
        return [contrast for contrast in self.chosen if not self.weighted(contrast)]

    def weighted(self, contrast: Contrast) -> list[PlannedContrast]:
        """A factor with several levels gives several. Empty if the design cannot test it."""
        found = [_of_arms(contrast)] if isinstance(contrast, ArmContrast) else self._terms.get(contrast.sides, [])
        return [
            each
            for each in found
            if all(self.measures(self.outcome, arm) for arm, weight in each.weights.items() if weight)
        ]


def in_words(contrast: Contrast) -> str:
    if isinstance(contrast, ArmContrast):
        return f"{_side(contrast.arms)} against {_side(contrast.against)}"
    kind = "main effect" if len(contrast.factors) == 1 else "interaction"
    return f"the {kind} of {listed(list(map(in_quotes, contrast.factors)))}"


def _side(arms: tuple[str, ...]) -> str:
    return listed(list(map(in_quotes, arms))) + " averaged" * (len(arms) > 1)


def _of_arms(contrast: ArmContrast) -> PlannedContrast:
    arms, against = contrast.arms, contrast.against
    names = (side[0] if len(side) == 1 else f"mean({', '.join(side)})" for side in (arms, against))
    return PlannedContrast(
        name=" against ".join(names),
        weights=dict.fromkeys(against, -1 / len(against)) | dict.fromkeys(arms, 1 / len(arms)),
        subject=_side(arms),
        reference=_side(against),
    )


def _of_term(term: Term, weights: dict[str, float]) -> PlannedContrast:
    is_main = len(term.factors) == 1
    return PlannedContrast(
        name=f"{term_name(term)}: {contrast_name(term)}",
        weights=weights,
        family=f"factor {term_name(term)}",
        subject=f"the level {in_quotes(term.levels[0])} of {in_quotes(term.factors[0])}" if is_main else "",
        reference=in_quotes(term.reference_levels[0]) if is_main else "",
    )
