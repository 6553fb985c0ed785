"""How often each kind of test finds an effect that the population of people and items does not have.

Run it with `python -m benchmarks.arms [--studies N] [--only policies|designs]`. The last line is JSON.
"""

import argparse
import json
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import product

import numpy as np
import polars as pl
from numpy.random import Generator
from scipy.optimize import brentq

from analysis.data.scale import Floats
from analysis.data.trials import Trials
from analysis.policies.kinds import Identity, Policy, Sigmoid
from analysis.settings import Settings
from analysis.simulation import Items, Person, Population, simulate_trials, true_gain
from analysis.stats.comparing.design import Design
from analysis.stats.comparing.effects import Contrast, Sample
from analysis.stats.findings import findings_of
from analysis.stats.intervals import ALPHA
from benchmarks.designs import Layout, Nuisance, simulate

PEOPLE_PER_ARM = 125
LAYOUTS = {
    "between": Layout(),
    "own items": Layout(own_items=True),
    "by block": Layout(varies="by_block"),
    "by trial": Layout(varies="by_trial"),
    "2 x 2": Layout((2, 2)),
    "2 x 2, mixed": Layout((2, 2), "by_block", mixed=True),
    "choices": Layout(answer_format="choice"),
    "estimates": Layout(answer_format="estimate"),
}
NUISANCES = {
    "plain": Nuisance(),
    "item effects": Nuisance(item_effects=0.7),
    "practice": Nuisance(practice=1),
    "carry-over": Nuisance(carry_over=0.5),
    "dropout": Nuisance(dropout=True),
    "unequal": Nuisance(unequal=True),
}


@dataclass(frozen=True)
class MixedByItem(Population):
    """Half of the items make people readier to reconsider and half less so, by amounts that cancel."""

    def second_answers(self, crowd: Person, items: Items, first: Floats, shown: Floats, rng: Generator) -> Floats:
        readiness = np.where(items.quirk > 0, 1.5, -1.5) + crowd.readiness
        return Person(**vars(crowd) | {"readiness": readiness}).second_answer(first, shown, rng)


@dataclass(frozen=True)
class MixedTheOtherWay(MixedByItem):
    def second_answers(self, crowd: Person, items: Items, first: Floats, shown: Floats, rng: Generator) -> Floats:
        return super().second_answers(crowd, Items(items.label, items.advice, -items.quirk), first, shown, rng)


@cache
def break_even() -> Policy:
    """A policy so bold that its small gains on most items are cancelled by its large losses on a few."""
    return Sigmoid(alpha=brentq(lambda alpha: true_gain(Population(), Sigmoid(alpha=alpha, beta=0)), 2, 6), beta=0)


Arm = tuple[Population, Policy]


def cases() -> dict[str, tuple[Arm, Arm]]:
    plain = (Population(), Identity())
    return {
        "the same arm twice": (plain, plain),
        "helps some items and harms others": ((MixedByItem(), Identity()), (MixedTheOtherWay(), Identity())),
        "a bold policy that breaks even": (plain, (Population(), break_even())),
    }


def two_arm_study(arms: tuple[Arm, Arm], people_per_arm: int, items: int, seed: int) -> Contrast:
    """The second arm less the first, in log loss, on a pool of items drawn for this study."""
    pool = Items.draw(items, np.random.default_rng([seed, items, 1]))
    tables = [
        simulate_trials(
            population, people_per_arm, min(32, items), 2 * seed + number, policy, pool=pool
        ).table.with_columns(arm=pl.lit(str(number)), participant=f"{number} " + pl.col("participant"))
        for number, (population, policy) in enumerate(arms)
    ]
    design = Design.of(Trials.of(pl.concat(tables)), Settings(seed=seed))
    return Sample.of(design, list(design.arms.items()), permutations=399).compare("log-loss")[0]


def rejections(arms: tuple[Arm, Arm], items: int, studies: int) -> dict[str, float]:
    found = [two_arm_study(arms, PEOPLE_PER_ARM, items, seed) for seed in range(studies)]
    return {
        scope: float(np.mean([getattr(each, scope).p_value <= ALPHA for each in found]))
        for scope in ("new_items", "these_items")
    }


def null_tests(layout: Layout, nuisance: Nuisance, seed: int, **sizes: int) -> Iterator[tuple[str, str, float, float]]:
    """Each test of one study that has nothing to find: its kind, its outcome, and p on new items and on these."""
    found = findings_of(Design.of(simulate(layout, nuisance, seed, **sizes), Settings(randomised=True)))
    differences = [("arms", each) for each in found.comparison.effects]
    differences += [("first block", each) for each in found.comparison.first_block]
    differences += [
        ("main effect" if len(each.factors) == 1 else "interaction", each) for each in found.comparison.factor_effects
    ]
    differences += [("subgroup", each) for column in found.subgroups for each in column.interactions]
    differences += [("trend between arms", each.against_baseline) for each in found.trends if each.against_baseline]
    # Practice and carry-over are real trends.
    if not (nuisance.practice or nuisance.carry_over):
        differences += [("trend", each) for each in found.trends]
    for kind, each in differences:
        yield kind, each.outcome, each.p_value, each.on_these_items.p_value
    # A rating follows the person's last trial in an arm, so it truly differs if those items or their forerunners do.
    if not (nuisance.item_effects or nuisance.carry_over or layout.own_items):
        for each in (*found.scales[0].effects, *found.scales[0].factor_effects):
            yield "scale", "scale", each.p_value, each.p_value


def rejected_by_kind(layout: Layout, nuisance: Nuisance, studies: int, **sizes: int) -> pl.DataFrame:
    tests = [test for seed in range(studies) for test in null_tests(layout, nuisance, seed, **sizes)]
    table = pl.DataFrame(tests, ["kind", "outcome", "new_items", "these_items"], orient="row")
    return table.with_columns(pl.col("new_items", "these_items") <= ALPHA)


def policy_cases(studies: int) -> Iterator[tuple[str, dict[str, float]]]:
    for name, arms in cases().items():
        for items in (16, 32, 300):
            yield f"{name}, {items} items", rejections(arms, items, studies)


def design_cases(studies: int) -> Iterator[tuple[str, dict[str, float]]]:
    """Each kind of test over all outcomes. Then each outcome, over the cases with nothing to find on these items."""

    def shares(table: pl.DataFrame, by: str) -> Iterator[tuple[str, dict[str, float]]]:
        means = table.group_by(by, maintain_order=True).agg(pl.col("new_items", "these_items").mean())
        return ((row.pop(by), row) for row in means.iter_rows(named=True))

    null_here = []
    for (design, layout), (population, nuisance) in product(LAYOUTS.items(), NUISANCES.items()):
        if nuisance.carry_over and layout.varies == "between":
            continue
        table = rejected_by_kind(layout, nuisance, studies)
        yield from ((f"{design}; {population}; {kind}", row) for kind, row in shares(table, "kind"))
        if not (nuisance.item_effects or nuisance.carry_over or layout.own_items):
            null_here.append(table)
    yield from ((f"all designs; {outcome}", row) for outcome, row in shares(pl.concat(null_here), "outcome"))


def main() -> None:
    parts = {"policies": policy_cases, "designs": design_cases}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=1000)
    parser.add_argument("--only", choices=parts)
    options, results = parser.parse_args(), {}
    for part in [options.only] if options.only else parts:
        for name, shares in parts[part](options.studies):
            results[name] = shares
            print(f"{name:56}", *(f"{key} {share:5.1%}" for key, share in shares.items()), flush=True)
    print(json.dumps(results))


if __name__ == "__main__":
    main()
