"""A study's planned size, in words. The page that plans it and the preregistration both say it from here."""

from dataclasses import dataclass
from functools import cached_property

from analysis.errors import InputError
from analysis.records.sample_size import Advised, SizePlan
from analysis.report.numbers import counted, listed
from analysis.stats.arms import in_quotes
from analysis.stats.comparing.outcomes import OUTCOMES
from analysis.stats.intervals import ALPHA
from analysis.stats.item_pool import what_items_allow
from analysis.stats.power import to_recruit
from analysis.stats.sample_size.advice import MOST_PEOPLE, Planner
from analysis.stats.sample_size.assumptions import Source
from studies.models import Study
from studies.protocol.analysis_plan import parse_plan
from studies.protocol.bonus import recruit_cents
from studies.services.preregistration.size_design import SizeDesign
from studies.services.preregistration.size_units import EffectUnit

DEVIATIONS = {
    "people": "between people",
    "trials": "between a person's trials",
    "items": "between items",
    "effect_over_items": "of the effect over items",
    "effect_over_people": "of the effect over people",
}
SOURCES: dict[Source, str] = {"stated": "our own assumption", "pilot": "pilot", "starting value": "starting value"}
MOST_CONTRASTS_LISTED = 8
# More items are suggested if they would bring the people down to this share.
WORTH_MORE_ITEMS = 0.75


def size_reasons(study: Study) -> list[str]:
    """Paragraphs, worked out afresh from the stored assumptions. Empty if no size was planned."""
    if (plan := parse_plan(study.analysis_plan).size) is None:
        return []
    design = SizeDesign(study)
    if not design.fits(plan):
        return [f"A size was planned for {subject(plan)}, which the study no longer tests. Its power is not known."]
    try:
        return StudySize(design, plan).reasons()
    except InputError as error:
        return [f"The smallest effect of interest is {subject(plan)}. Its power cannot be worked out. {error}"]


def subject(plan: SizePlan) -> str:
    size, name = EffectUnit(plan.outcome).words(plan.smallest_effect), OUTCOMES[plan.outcome].name
    if plan.of_change:
        return f"a change of {size} in {name} from first to final answers"
    return f"a difference of {size} in {name}"


def as_percent(power: float) -> str:
    """Rounded down, so that a power just under its target never appears to meet it."""
    return "over 99%" if power > 0.99 else f"{int(round(100 * power, 6))}%"


@dataclass(frozen=True)
class StudySize:
    design: SizeDesign
    plan: SizePlan

    @cached_property
    def planner(self) -> Planner:
        return self.design.planner(self.plan)

    def recruits(self, places: int) -> int:
        return to_recruit(places, self.plan.dropout)

    def cost_cents(self, places: int) -> int:
        each = self.plan.cost_cents
        return self.recruits(places) * (recruit_cents(self.design.study) if each is None else each)

    def with_advice(self, places: int) -> SizePlan:
        """The plan to store, for a study that will have these places."""
        planner = self.planner
        advised = Advised(places=planner.places, items=planner.layout.items, power=round(planner.power(places), 4))
        return self.plan.model_copy(update={"advised": advised})

    @property
    def answer(self) -> str:
        planner, more = self.planner, self.planner.with_enough_items
        aim = f"{as_percent(self.plan.power)} power to find {subject(self.plan)}"
        aim += " in every planned contrast" * (len(planner.contrasts) > 1)
        at_hand = f"the study's {counted(planner.layout.items, 'item')}"
        if planner.places:
            fewer = ""
            if more and more.places and more.places < WORTH_MORE_ITEMS * planner.places:
                fewer = f" On {more.layout.items:,} items, {more.places:,} people would do."
            least = " A smaller study is never advised." * (planner.places == planner.sizes[0])
            return f"On {at_hand}, {planner.places:,} people give {aim}.{least}{fewer}"
        none = f"On {at_hand}, not even {MOST_PEOPLE:,} people give {aim}."
        if more:
            return f"{none} That takes about {more.layout.items:,} items and {more.places:,} people."
        return f"{none} More items would not be enough either." if planner.counts_items else none

    @property
    def as_it_stands(self) -> str:
        places, planner = self.design.study.places, self.planner
        powers = planner.powers(places)
        lead = f"With its {counted(places, 'place')} and {counted(planner.layout.items, 'item')}, the study has"
        if len(set(map(as_percent, powers))) == 1:
            return f"{lead} {as_percent(powers[0])} power{' in each contrast' * (len(powers) > 1)}."
        if len(powers) > MOST_CONTRASTS_LISTED:
            return f"{lead} from {as_percent(min(powers))} to {as_percent(max(powers))} power, by contrast."
        each = (
            f"{as_percent(power)} for {in_quotes(its.name)}"
            for power, its in zip(powers, planner.contrasts, strict=True)
        )
        return f"{lead} a power of {listed(list(each))}."

    @cached_property
    def deviations(self) -> dict[str, float]:
        """Those that matter in this design, as the weakest contrast has them."""
        assumed, design = self.planner.assumed, self.design
        noise = assumed.noise(adjusted=self.is_adjusted)
        found = {"people": noise.people, "trials": noise.trials, "items": (noise.items**2 + noise.advice**2) ** 0.5}
        if not design.of_change:
            found["effect_over_items"] = assumed.effect_over_items
        return found | ({"effect_over_people": assumed.effect_over_people} if design.is_within else {})

    @property
    def is_adjusted(self) -> bool:
        return not self.plan.of_change and all(forecast.is_adjusted for forecast in self.planner.forecasts)

    @property
    def assumptions(self) -> str:
        unit, sources, pilot = EffectUnit(self.plan.outcome), self.planner.assumed.sources, self.plan.pilot
        each = [
            f"{unit.words(value)} {DEVIATIONS[name]} ({SOURCES[sources[name]]})"
            for name, value in self.deviations.items()
        ]
        used = {sources[name] for name in self.deviations}
        adjusted = ", once first answers are adjusted for" * self.is_adjusted
        sentences = [f"The standard deviations are taken to be {listed(each)}{adjusted}."]
        if pilot and "pilot" in used:
            sentences.append(
                f"The pilot, {in_quotes(pilot.name)}, had {pilot.people:,} {'simulated ' * pilot.simulated}people and "
                f"{counted(pilot.items, 'item')}. Its estimates are raised to allow for its size."
            )
            if pilot.simulated and not self.design.study.is_simulated:
                sentences.append("Simulated people say nothing about how real ones vary.")
        if "starting value" in used:
            sentences.append(
                "The starting values for time are guesses."
                if self.plan.outcome == "time"
                else "Starting values are HACAL's, from public studies of other tasks."
            )
        return " ".join(sentences)

    @property
    def method(self) -> str:
        planner, plan = self.planner, self.plan
        on = "new items like these" if planner.counts_items else "these items only"
        sentences = [f"The power is that of the two-sided test at the {ALPHA:.0%} level, for new people on {on}."]
        if any(forecast.family_size > 1 for forecast in planner.forecasts):
            sentences.append("Holm's correction is taken at its strictest, as if only one contrast had an effect.")
        if plan.excluded:
            sentences.append(f"It allows for the exclusion of {100 * plan.excluded:g}% of those who finish.")
        if self.design.explores:
            sentences.append(f"Learning a policy is another matter. {what_items_allow(planner.layout.items)}")
        return " ".join(sentences)

    def reasons(self) -> list[str]:
        places, dropout = self.design.study.places, self.plan.dropout
        recruiting = f" If {100 * dropout:g}% drop out, that takes {self.recruits(places):,} recruits." * bool(dropout)
        return [
            f"The smallest effect of interest is {subject(self.plan)}. {self.as_it_stands}{recruiting}",
            f"{self.answer} {self.method}",
            self.assumptions,
        ]
