"""How often the comparison of arms finds an effect that the population of items does not have.

Run it with `python -m benchmarks.arms [--studies N]`. The last line is JSON.
"""

import argparse
import json
from dataclasses import dataclass
from functools import cache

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
from analysis.stats.intervals import ALPHA

PEOPLE_PER_ARM = 125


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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=1000)
    studies, results = parser.parse_args().studies, {}
    for name, arms in cases().items():
        for items in (16, 32, 300):
            results[f"{name}, {items} items"] = shares = rejections(arms, items, studies)
            print(f"{name:36}{items:4} items", *(f"{key} {share:.1%}" for key, share in shares.items()), flush=True)
    print(json.dumps(results))


if __name__ == "__main__":
    main()
