"""The analysis that a study's frozen plan promised: its contrasts, with and without exclusions, and any departures."""

from collections.abc import Iterator
from itertools import groupby

import numpy as np

from analysis.data.trials import Trials
from analysis.records.context import Outcome
from analysis.records.fitted import Record
from analysis.records.plan import FrozenPlan, PlannedContrast
from analysis.settings import Settings
from analysis.stats.arms import Comparison, in_quotes
from analysis.stats.comparing.design import Design
from analysis.stats.comparing.effects import Contrast, Sample
from analysis.stats.comparing.outcomes import OUTCOMES
from analysis.stats.comparing.records import Difference, difference_fields
from analysis.stats.measures import Observed, observed_in

# These choose a view of the results, and change no planned number.
FREE_SETTINGS = ("by", "randomised")


class PlannedEffect(Difference, PlannedContrast):
    participants: int
    items: int
    within_people: bool


class Everyone(Record):
    """The trials of all who consented, with nobody excluded."""

    participants: int
    trials: int
    observed: Observed


class Confirmatory(Record):
    """`effects` are in the primary outcome. If nobody was excluded, there is no `everyone` to repeat them on."""

    plan: FrozenPlan
    effects: list[PlannedEffect]
    # Whether the comparison of arms leads with these very tests. If not, `exploratory` has them in the other outcomes.
    is_the_comparison: bool
    exploratory: list[PlannedEffect] = []
    everyone: Everyone | None = None
    without_exclusions: list[PlannedEffect] = []
    departures: list[str]


def confirmatory_of(design: Design, comparison: Comparison, everyone: Trials | None) -> Confirmatory | None:
    """None without a frozen plan. `everyone` has the excluded people's trials too."""
    if (plan := design.context.plan) is None:
        return None
    outcome = comparison.primary_outcome
    effects = planned_effects(design, plan.contrasts, [outcome])
    compared = {_result(each) for each in (*comparison.of(outcome), *comparison.of_factors(outcome))}
    is_same = plan.contrasts_are_usual and set(map(_result, effects)) <= compared
    found = Confirmatory(
        plan=plan,
        effects=effects,
        is_the_comparison=is_same,
        exploratory=[] if is_same else planned_effects(design, plan.contrasts, [*OUTCOMES.keys() - {outcome}]),
        departures=[*plan.known_departures, *_departures(design, plan, outcome, effects)],
    )
    if everyone is None or len(everyone) == len(design.trials):
        return found
    whole = Design.of(everyone, design.settings, design.context)
    return found.model_copy(
        update={
            "everyone": Everyone(
                participants=everyone.participants, trials=len(everyone), observed=observed_in(whole.scores)
            ),
            "without_exclusions": planned_effects(whole, plan.contrasts, [outcome]),
        }
    )


def planned_effects(design: Design, contrasts: list[PlannedContrast], outcomes: list[Outcome]) -> list[PlannedEffect]:
    """A contrast is left out where one of its arms has too few people who define the outcome."""
    outcomes = [outcome for outcome in OUTCOMES if outcome in outcomes]
    families: dict[tuple[Outcome, str], list[tuple[PlannedContrast, Contrast]]] = {}
    for arms, alike in groupby(contrasts, _arms_of):
        if not design.arms.keys() >= set(arms):
            continue
        sample, its_contrasts = Sample.of(design, [(arm, design.arms[arm]) for arm in arms]), list(alike)
        weights = [np.array([each.weights[arm] for arm in arms]) for each in its_contrasts]
        for outcome in outcomes:
            for contrast, found in zip(its_contrasts, sample.compare(outcome, weights), strict=True):
                if found:
                    families.setdefault((outcome, contrast.family), []).append((contrast, found))
    return [
        PlannedEffect(
            participants=found.participants,
            items=found.items,
            within_people=found.within_people,
            **dict(contrast),
            **fields,
        )
        for (outcome, _), family in families.items()
        for (contrast, found), fields in zip(
            family, difference_fields(outcome, [found for _, found in family]), strict=True
        )
    ]


def _arms_of(contrast: PlannedContrast) -> list[str]:
    """In the order that the comparison of arms uses, so that the two agree to the last digit."""
    arms = sorted(contrast.weights)
    return sorted(arms, key=contrast.weights.__getitem__) if len(arms) == 2 else arms


def _result(effect: Difference) -> tuple[float, ...]:
    return tuple(round(each or 0, 9) for each in (effect.estimate, effect.p_holm, effect.on_these_items.p_holm))


def _departures(design: Design, plan: FrozenPlan, outcome: Outcome, effects: list[PlannedEffect]) -> Iterator[str]:
    if not len(design.trials):
        return
    if plan.contrasts and outcome != plan.outcome:
        yield f"The primary outcome was to be {plan.outcome.replace('-', ' ')}, which the data did not define."
    tested = {each.name for each in effects}
    for contrast in plan.contrasts:
        if contrast.name not in tested:
            yield f"The contrast {in_quotes(contrast.name)} could not be tested, for want of people in its arms."
    for name in Settings.model_fields:
        planned, used = getattr(plan.settings, name), getattr(design.settings, name)
        if planned != used and name not in FREE_SETTINGS:
            yield f"The analysis setting {in_quotes(name.replace('_', ' '))} was {used}, and was to be {planned}."
