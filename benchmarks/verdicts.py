"""Whether verdicts hold: exploring studies of simulated people, judged against their true gain on new items.

Run it with `python -m benchmarks.verdicts [--seeds N] [--jobs N] [CASE ...]`. The last line is JSON.
"""

import argparse
import json
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from statistics import mean
from typing import Any, NamedTuple

import numpy as np

from analysis.behaviour.fitting.policy_data import PolicyData
from analysis.behaviour.fitting.selection import Selection
from analysis.behaviour.fitting.threads import own_arithmetic
from analysis.behaviour.optimising.estimator import Estimator
from analysis.behaviour.optimising.variation import variation
from analysis.behaviour.optimising.verdict import FittedPolicy, assess_fitted
from analysis.data.trials import Trials
from analysis.policies.kinds import Identity
from analysis.records.fitted import Assessment, Optimisation
from analysis.settings import Settings, quietly
from analysis.simulation import MISLEADING, POPULATIONS, Items, Population, best_sigmoid, simulate_trials, true_gain
from analysis.stats.intervals import ALPHA
from analysis.stats.power import Terms, plan_study
from benchmarks.arms import two_arm_study
from benchmarks.fooling import FOOLING

PEOPLE = 250
VALIDATIONS = 3
# The best sigmoid that shows no false certainty gains about as much as each name says.
HELPED = {
    "under-use-0.01": replace(POPULATIONS["under-use"], credulity=0.95),
    "under-use-0.02": replace(POPULATIONS["under-use"], credulity=0.7),
    "over-use-0.01": POPULATIONS["over-use"],
    "over-use-0.02": replace(POPULATIONS["over-use"], credulity=2.6),
}
EVERY_POPULATION = MISLEADING | HELPED | FOOLING
CASES = [f"{name}/{items}" for name in EVERY_POPULATION for items in (32, 1000)]


class Run(NamedTuple):
    found: Assessment
    truth: float
    confirmations: list[bool]  # of validation studies at the advised size, where a gain was claimed


@own_arithmetic()
def assessed(trials: Trials, settings: Settings) -> tuple[Estimator, FittedPolicy]:
    """The verdict of `hacal analyse`, without the cross-validation and the report, which take no part in it."""
    data = PolicyData.of(Selection.of(trials, settings), settings)
    estimator = Estimator(data, data.fit(settings, quietly).ensembles, settings)
    return estimator, assess_fitted(estimator)


def run(population: Population, items: int, settings: Settings, seed: int) -> Run:
    settings = settings.model_copy(update={"seed": seed})
    pool = Items.draw(items, np.random.default_rng([seed, items]))
    trials = simulate_trials(population, PEOPLE, seed=seed, pool=pool, explores=True)
    estimator, (policy, _, scored, found) = assessed(trials, settings)
    fitted = Optimisation.model_construct(
        **dict(found), fitted_policy=policy, variation=variation(estimator, scored), trials_per_person=32
    )
    confirmations = validations(population, fitted, seed) if found.verdict == "gain" else []
    return Run(found, true_gain(population, policy, settings.objective), confirmations)


def validations(population: Population, found: Optimisation, seed: int) -> list[bool]:
    plan = plan_study(found, Terms(dropout=0, cost_cents=0))
    if plan.advised is None or plan.advised_items is None or found.objective != "log-loss":
        return []
    arms, size = ((population, Identity()), (population, found.fitted_policy)), plan.advised.people_per_arm
    seeds = range(10_000 + VALIDATIONS * seed, 10_000 + VALIDATIONS * (seed + 1))
    studies = (two_arm_study(arms, size, plan.advised_items, each) for each in seeds)
    return [each.new_items.p_value <= ALPHA and (each.estimate or 0) < 0 for each in studies]


def figures(population: Population, runs: list[Run], settings: Settings) -> dict[str, Any]:
    best, uncapped = (
        true_gain(population, best_sigmoid(population, settings.objective, max_confidence=cap), settings.objective)
        for cap in (settings.max_confidence, None)
    )
    claimed = [run for run in runs if run.found.verdict == "gain"]
    shares = [run.truth / best for run in claimed if best > 5 * settings.min_gain]
    return {
        "runs": len(runs),
        "best_gain": round(best, 4),
        "best_uncapped": round(uncapped, 4),
        "gain": len(claimed),
        "false_gain": sum(run.truth <= settings.min_gain for run in claimed),
        "validations": sum(len(run.confirmations) for run in runs),
        "confirmed": sum(sum(run.confirmations) for run in runs),
        "promising": sum(run.found.verdict == "promising" for run in runs),
        "too_high": sum(run.truth < run.found.gain.low for run in runs),
        "too_low": sum(run.truth > run.found.gain.high for run in runs),
        "bias": round(mean(run.found.gain.estimate - run.truth for run in runs), 4),
        "margin": round(mean(run.found.gain.estimate - run.found.gain.low for run in runs), 4),
    } | ({"mean_share": round(mean(shares), 2), "least_share": round(min(shares), 2)} if shares else {})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=f"POPULATION/ITEMS. Default: {' '.join(CASES)}")
    parser.add_argument("--seeds", type=int, default=40)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--settings", type=Settings.model_validate_json, default=Settings(), metavar="JSON")
    options, results = parser.parse_args(), {}
    seeds = range(options.first_seed, options.first_seed + options.seeds)
    with ProcessPoolExecutor(options.jobs) as workers:
        for case in options.cases or CASES:
            name, items = case.split("/")
            runs = list(workers.map(partial(run, EVERY_POPULATION[name], int(items), options.settings), seeds))
            results[case] = figures(EVERY_POPULATION[name], runs, options.settings)
            print(f"{case:22}", *(f"{key} {value}" for key, value in results[case].items()), sep="  ", flush=True)
    print(json.dumps(results))


if __name__ == "__main__":
    main()
