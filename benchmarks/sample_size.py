"""Whether studies of the advised size have the promised power, in the comparison that HACAL really makes.

Run it with `python -m benchmarks.sample_size [--studies N] [--only WORD]`. The last line is JSON.
"""

import argparse
import json
import math
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from statistics import mean, median

import numpy as np
import polars as pl

from analysis.data.trials import Trials
from analysis.errors import InputError
from analysis.records.context import Condition, Outcome, Scope, StudyContext
from analysis.records.plan import PlannedContrast
from analysis.records.sample_size import Pilot, SizePlan, Stated
from analysis.settings import Settings
from analysis.stats.comparing.design import Design
from analysis.stats.comparing.effects import Sample
from analysis.stats.comparing.outcomes import OUTCOMES
from analysis.stats.comparing.permutation import holm
from analysis.stats.intervals import ALPHA, mean_estimate
from analysis.stats.sample_size import layout as planned
from analysis.stats.sample_size.advice import Planner
from analysis.stats.sample_size.assumptions import Assumptions
from analysis.stats.sample_size.pilot import measure_pilot
from benchmarks.designs import Layout, Nuisance, simulate

TRIALS, TINY_PILOT, LARGE_PILOT, PERMUTATIONS = 24, 20, 2400, 399
POPULATION_SEED, PILOT_SEED, REDRAW = 10**6, 2 * 10**6, 10**7
# The share of the simulated items.
WRONG_ADVICE = 0.21
# What a plan rests on: a huge pilot, or a new tiny one for each study, of the same design or of its first arm alone.
KNOWLEDGE = ("known", "tiny pilot", "one-arm pilot")


@dataclass(frozen=True)
class Case:
    outcome: Outcome = "weight-of-advice"
    planted: tuple[float, ...] = (0, 0.3)  # the rise in reliance in each arm
    layout: Layout = field(default_factory=Layout)
    nuisance: Nuisance = field(default_factory=Nuisance)
    family: tuple[tuple[float, ...], ...] = ((-1, 1),)  # each contrast's weights; the first has the effect
    items: int = 96
    scope: Scope = "new-items"
    feedback: bool = False

    @property
    def arms(self) -> list[str]:
        return ["".join("abc"[level] for level in levels) for levels in self.layout.arms]

    @property
    def of_change(self) -> bool:
        return len(self.arms) == 1

    def study(self, seed: int, people: int, items: int) -> Trials:
        item_seed = 0 if self.scope == "these-items" else None
        sizes = {"people": people, "trials": TRIALS, "items": items}
        return simulate(self.layout, self.nuisance, seed, planted=np.array(self.planted), item_seed=item_seed, **sizes)

    def design(self, trials: Trials) -> Design:
        conditions = dict.fromkeys(self.arms, Condition(feedback=self.feedback))
        return Design.of(trials, Settings(randomised=True), StudyContext(simulated=True, conditions=conditions))

    def values(self, design: Design) -> np.ndarray:
        measure = OUTCOMES[self.outcome]
        return design.scores[measure.score] - (design.scores[measure.first] if self.of_change else 0)

    @cached_property
    def effect(self) -> float:
        """The true one. The same people are simulated with and without it, so that their luck cancels."""
        items = self.items if self.scope == "these-items" else 2000

        def contrast(case: Case, seed: int) -> float:
            design = case.design(case.study(seed, 1200, items))
            values = self.values(design)
            return float(np.dot(self.family[0], [np.nanmean(values[design.arms[arm]]) for arm in self.arms]))

        without, seeds = replace(self, planted=(0,) * len(self.arms)), range(POPULATION_SEED, POPULATION_SEED + 6)
        return mean(contrast(self, seed) - (0 if self.of_change else contrast(without, seed)) for seed in seeds)

    @cached_property
    def planned_layout(self) -> planned.Layout:
        between = self.layout.varies == "between"
        groups = len(self.arms) if between else self.layout.levels[0] if self.layout.mixed else 1
        cohorts = [
            planned.Cohort(self._seats[number], dict.fromkeys(met, TRIALS // len(met)))
            for number, met in enumerate(np.reshape(self.arms, (groups, -1)).tolist())
            for _ in met
        ]
        share = {"over-reliance": WRONG_ADVICE, "under-reliance": 1 - WRONG_ADVICE}.get(self.outcome, 1)
        arm = planned.ArmLayout(self.items, has_clean_first_answers=between and not self.feedback, item_share=share)
        arms = {name: replace(arm, pool=name * self.layout.own_items) for name in self.arms}
        return planned.Layout(arms, cohorts, self.items, self.scope)

    def pilot(self, trials: Trials) -> Pilot:
        return measure_pilot(self.design(trials), self.outcome, name="pilot", of_change=self.of_change)

    def planner(self, knowledge: str, seed: int) -> Planner | None:
        """On the items at hand or, if no number of people is enough there, on those that it advises."""
        stated = {}
        if knowledge == "known":
            pilot = self.pilot(self.study(PILOT_SEED, LARGE_PILOT, self.items if self.scope == "these-items" else 480))
            seen = {name: getattr(pilot, name) for name in ("effect_over_items", "effect_over_people")}
            stated = {name: math.sqrt(max(each.variance, 0)) for name, each in seen.items() if each}
        elif knowledge == "tiny pilot":
            pilot = self.pilot(self.study(PILOT_SEED + seed, TINY_PILOT, self.items))
        else:
            alone = replace(self, layout=replace(self.layout, varies="between", mixed=False))
            trials = alone.study(PILOT_SEED + seed, TINY_PILOT * sum(self._seats), self.items)
            pilot = self.pilot(trials.where(pl.col("arm") == self.arms[0]))
        plan = SizePlan(
            smallest_effect=abs(self.effect),
            outcome=self.outcome,
            of_change=self.of_change,
            pilot=pilot,
            stated=Stated(**stated),
        )
        contrasts = [PlannedContrast(name="", weights=dict(zip(self.arms, each, strict=True))) for each in self.family]
        planner = Planner(self.planned_layout, Assumptions.of(plan, self.layout.answer_format), contrasts)
        return planner if planner.places else planner.with_enough_items

    @property
    def _seats(self) -> list[int]:
        return [3 if self.nuisance.unequal and number else 1 for number in range(len(self.arms))]

    def finds_effect(self, seed: int, people: int, items: int) -> bool:
        design = self.design(self.study(seed, people, items))
        # A real plan counts the items with wrong advice. A small pool is drawn again until it has that many.
        if self.outcome == "over-reliance" and items <= TRIALS:
            wrong = np.unique(design.trials.item[~np.isnan(self.values(design))])
            if len(wrong) != round(WRONG_ADVICE * items):
                return self.finds_effect(seed + REDRAW, people, items)
        if self.of_change:
            _, low, high = mean_estimate(self.values(design), design.clusters)
            return low is not None and high is not None and min(low * self.effect, high * self.effect) > 0
        found = []
        for weights in map(np.array, self.family):
            groups = [(arm, design.arms[arm]) for arm, weight in zip(self.arms, weights, strict=True) if weight]
            found += Sample.of(design, groups, PERMUTATIONS).compare(self.outcome, [weights[weights != 0]])
        tests = [each and (each.new_items if self.scope == "new-items" else each.these_items) for each in found]
        p_value = holm(np.array([test.p_value if test else 1 for test in tests]))[0]
        return bool(found[0] and p_value <= ALPHA and found[0].estimate * self.effect > 0)


BY_BLOCK, BY_TRIAL = Layout(varies="by_block"), Layout(varies="by_trial", shuffled=True)
CHOICES, ESTIMATES = Layout(answer_format="choice"), Layout(answer_format="estimate")
MAIN_EFFECT, INTERACTION = ((-0.5, -0.5, 0.5, 0.5),), ((1, -1, -1, 1),)
CASES = {
    "weight of advice": Case(),
    "accuracy": Case("accuracy", (0, 0.5), items=192),
    "log loss": Case("log-loss", (0, 0.5), items=192),
    "Brier score": Case("brier", (0, 0.5), items=192),
    "switch rate": Case("switch-rate"),
    "agreement, with feedback": Case("agreement", (0, 0.4), nuisance=Nuisance(practice=1), feedback=True),
    "over-reliance": Case("over-reliance", (0, 0.5)),
    "under-reliance": Case("under-reliance", (0, 0.4)),
    "time": Case("time"),
    "choices, accuracy": Case("accuracy", (0, 0.6), CHOICES, items=192),
    "choices, over-reliance": Case("over-reliance", (0, 0.5), CHOICES),
    "estimates, error": Case("error", (0, 0.5), ESTIMATES),
    "estimates, weight of advice": Case(layout=ESTIMATES),
    "these items, accuracy": Case("accuracy", (0, 0.5), items=24, scope="these-items"),
    "these items, log loss": Case("log-loss", (0, 0.5), scope="these-items"),
    "three arms": Case(planted=(0, 0.35, 0), layout=Layout((3,)), family=((-1, 1, 0), (-1, 0, 1))),
    "unequal arms and spreads": Case(planted=(0, 0.4), nuisance=Nuisance(unequal=True)),
    "each arm its own items": Case(planted=(0, 0.4), layout=Layout(own_items=True)),
    "by block, with practice": Case(planted=(0, 0.15), layout=BY_BLOCK, nuisance=Nuisance(practice=1)),
    "by block, accuracy": Case("accuracy", (0, 0.5), BY_BLOCK, items=192),
    "by trial": Case(planted=(0, 0.15), layout=BY_TRIAL),
    "by trial, over-reliance": Case("over-reliance", (0, 0.4), BY_TRIAL),
    "2 x 2, main effect": Case(planted=(0, 0, 0.3, 0.3), layout=Layout((2, 2)), family=MAIN_EFFECT),
    "2 x 2, interaction": Case(planted=(0, 0, 0, 0.5), layout=Layout((2, 2)), family=INTERACTION),
    "mixed, between": Case(planted=(0, 0, 0.3, 0.3), layout=Layout((2, 2), "by_block", True), family=MAIN_EFFECT),
    "mixed, interaction": Case(planted=(0, 0, 0, 0.3), layout=Layout((2, 2), "by_block", True), family=INTERACTION),
    "one arm, change in accuracy": Case("accuracy", (-0.7,), Layout((1,)), family=((1,),), items=192),
    "effect varies over items": Case(planted=(0, 0.4), nuisance=Nuisance(item_effects=0.4)),
    "effect varies over people": Case(planted=(0, 0.25), layout=BY_BLOCK, nuisance=Nuisance(person_effects=0.35)),
    "skewed log loss": Case("log-loss", (0, 0.8), nuisance=Nuisance(overconfidence=1.5), items=192),
    "few items": Case(planted=(0, 0.5), nuisance=Nuisance(item_effects=0.35), items=24),
    "few items, accuracy": Case("accuracy", (0, 0.8), items=24),
    "few items, over-reliance": Case("over-reliance", (0, 0.7), items=24),
}


def check(case: Case, knowledge: str, studies: int) -> dict[str, float]:
    """The promised and the achieved power, and the median size. A pilot that gives no advice runs no study."""
    planners = []
    for seed in range(1 if knowledge == "known" else studies):
        with suppress(InputError):
            planners += [case.planner(knowledge, seed)] * (studies if knowledge == "known" else 1)
    advised = [(each, each.places) for each in planners if each and each.places]
    return {
        "promised": mean(each.power(places) for each, places in advised),
        "achieved": mean(case.finds_effect(n, places, each.layout.items) for n, (each, places) in enumerate(advised)),
        "people": median(places for _, places in advised),
        "items": median(each.layout.items for each, _ in advised),
        "studies": len(advised),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=200)
    parser.add_argument("--only", default="", help="the rows whose name has this in it")
    options, results = parser.parse_args(), {}
    for knowledge in KNOWLEDGE:
        for name, case in CASES.items():
            if options.only in (row := f"{name}; {knowledge}"):
                results[row] = found = check(case, knowledge, options.studies)
                powers = f"promised {found['promised']:4.0%}  achieved {found['achieved']:4.0%}"
                print(f"{row:46} {powers}  {found['people']:5.0f} people {found['items']:5.0f} items", flush=True)
    print(json.dumps(results))


if __name__ == "__main__":
    main()
