"""Whether a verdict about a few people holds: eight simulated analysts, judged against their own true gain.

Run it with `python -m benchmarks.few_people [--seeds N] [CASE ...]`. The last line is JSON.
"""

import argparse
import json
from dataclasses import dataclass, replace
from statistics import mean

import numpy as np
from numpy.random import Generator

from analysis.data.scale import Floats
from analysis.data.trials import Trials
from analysis.policies.departure import departure
from analysis.policies.kinds import Identity, Policy
from analysis.records.fitted import Assessment
from analysis.settings import Settings
from analysis.simulation import MISLEADING, Items, Person, Population, simulate_trials
from analysis.stats import measures
from benchmarks.verdicts import HELPED, assessed

PEOPLE, TRIALS = 8, 300
SITTINGS_FOR_THE_TRUTH = 100


@dataclass(frozen=True)
class Moody(Population):
    """People read only the advice's side, and their readiness to move drifts in spells of about fifty trials."""

    reads_confidence: bool = False

    def second_answers(self, crowd: Person, items: Items, first: Floats, shown: Floats, rng: Generator) -> Floats:
        mood = 2 * np.sin(np.arange(first.shape[1]) / 16 + rng.uniform(0, 2 * np.pi, (len(first), 1)))
        return replace(crowd, readiness=crowd.readiness + mood).second_answer(first, shown, rng)


def confounded(trials: Trials) -> bool:
    """Whether those who were shown bolder advice happen to be those who move most, whatever they are shown."""
    moved = measures.activated(trials["response_1"], trials["response_2"], 0.07)
    bolder = departure(trials["advice"], trials["advice_shown"])
    return np.corrcoef(np.bincount(trials.person, moved), np.bincount(trials.person, bolder))[0, 1] > 0.6


# Each case is a population, the size of the pool of items, and whether confidence was explored.
CASES: dict[str, tuple[Population, int | None, bool]] = {
    "well-weighted": (MISLEADING["well-weighted"], TRIALS, False),
    "moody": (Moody(), None, False),
    "sticky-items": (MISLEADING["sticky-items"], TRIALS, False),
    "lucky-draws": (Population(reads_confidence=False), None, True),
    "under-use": (HELPED["under-use-0.02"], None, False),
    "over-use": (HELPED["over-use-0.02"], None, False),
}


def gain_for_these_people(population: Population, policy: Policy, seed: int) -> float:
    """A seed fixes the people, so these are the study's own, over many more trials on new items."""
    losses = []
    for each in (Identity(), policy):
        trials = simulate_trials(population, PEOPLE, SITTINGS_FOR_THE_TRUTH * TRIALS, seed, each)
        losses.append(measures.log_loss(trials["response_2"], trials["label"]).mean())
    return float(losses[0] - losses[1])


def run(case: str, number: int) -> tuple[Assessment, float]:
    population, items, explores = CASES[case]
    for seed in range(1000 * number, 1000 * (number + 1)):
        pool = Items.draw(items, np.random.default_rng([seed, items])) if items else None
        trials = simulate_trials(population, PEOPLE, TRIALS, seed, pool=pool, explores=explores)
        if not explores or confounded(trials):
            break
    _, fitted = assessed(trials, Settings(seed=number))
    return fitted.assessment, gain_for_these_people(population, fitted.policy, seed)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=f"Default: {' '.join(CASES)}")
    parser.add_argument("--seeds", type=int, default=40)
    parser.add_argument("--first-seed", type=int, default=100)
    options, results = parser.parse_args(), {}
    for case in options.cases or CASES:
        runs = [run(case, options.first_seed + number) for number in range(options.seeds)]
        results[case] = {
            "runs": len(runs),
            "gain": sum(found.verdict == "gain" for found, _ in runs),
            "promising": sum(found.verdict == "promising" for found, _ in runs),
            "falsely_promising": sum(found.verdict == "promising" and truth <= found.min_gain for found, truth in runs),
            "too_high": sum(truth < found.gain.low for found, truth in runs),
            "too_low": sum(truth > found.gain.high for found, truth in runs),
            "true_gain": round(mean(truth for _, truth in runs), 4),
            "margin": round(mean(found.gain.estimate - found.gain.low for found, _ in runs), 4),
        }
        print(f"{case:16}", *(f"{key} {value}" for key, value in results[case].items()), sep="  ", flush=True)
    print(json.dumps(results))


if __name__ == "__main__":
    main()
