"""The standard deviations that a plan rests on: the lab's own, or else the pilot's, or else starting values."""

import math
from dataclasses import dataclass
from typing import Literal, Self

from analysis.data.formats import Format
from analysis.records.context import Outcome
from analysis.records.sample_size import Noise, SizePlan, Variation
from analysis.stats.sample_size import starting_values

Source = Literal["stated", "pilot", "starting value"]
# The standard error of a starting variance, as a multiple of it. Even a small pilot says much about its people.
DOUBT = {"effect_over_items": 1, "effect_over_people": 3}


@dataclass(frozen=True)
class Assumptions:
    outcome: Outcome
    effect: float
    unadjusted: Noise
    adjusted: Noise  # for first answers
    effect_over_items: float
    effect_over_people: float
    sources: dict[str, Source]  # by the fields of `Stated`
    defined: float = 1  # the share of trials that have the outcome, where the design does not tell
    of_change: bool = False

    @classmethod
    def of(cls, plan: SizePlan, answer_format: Format, *, reshapes: bool = False) -> Self:
        pilot, stated = plan.pilot, plan.stated.model_dump(exclude_none=True)
        levels = ("people", "trials", "items")
        sources: dict[str, Source] = dict.fromkeys(levels, "pilot" if pilot else "starting value")
        own = {name: stated[name] for name in levels if name in stated} | ({"advice": 0} if "items" in stated else {})
        if own.keys() >= set(levels):
            noises = [Noise(**own)] * 2
        else:
            known = (pilot.noise, pilot.adjusted) if pilot else starting_values.noises(plan, answer_format)
            noises = [each.model_copy(update=own) for each in known]

        effects = starting_values.effect_deviations(plan, reshapes=reshapes)
        unpiloted = starting_values.effect_deviations(plan.model_copy(update={"pilot": None}), reshapes=reshapes)
        for name, start in effects.items():
            sources[name] = "pilot" if start > unpiloted[name] else "starting value"
            if pilot and not plan.of_change and (seen := getattr(pilot, name)):
                blended = _blended(start, DOUBT[name], seen)
                # An effect that the pilot did not have could not vary there.
                if blended > start or pilot.largest_effect >= plan.smallest_effect:
                    effects[name], sources[name] = blended, "pilot"
            if name in stated and not plan.of_change:
                effects[name] = stated[name]
        sources |= dict.fromkeys(stated, "stated")
        return cls(
            plan.outcome,
            plan.smallest_effect,
            noises[0],
            noises[1],
            effects["effect_over_items"],
            effects["effect_over_people"],
            sources,
            pilot.defined if pilot else 1,
            plan.of_change,
        )

    def noise(self, *, adjusted: bool) -> Noise:
        return self.adjusted if adjusted else self.unadjusted


def _blended(start: float, doubt: float, seen: Variation) -> float:
    """Weights a starting value and a pilot's estimate by their precision, so that a small pilot changes little.

    The estimate is raised by half its standard error, like the pilot's other variances.
    """
    trust = 1 / (1 + (seen.error / (doubt * start**2)) ** 2)
    return math.sqrt((1 - trust) * start**2 + trust * (max(seen.variance, 0) + seen.error / 2))
