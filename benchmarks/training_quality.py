"""How good the models and policies are: on a trial table, and on simulated people. The last line is JSON.

Run it with `python -m benchmarks.training_quality [TRIALS.csv]`.
"""

import argparse
import json
import timeit
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from statistics import mean
from typing import Any

from analysis.behaviour.fitting.training import train
from analysis.behaviour.optimising.optimisation import optimise
from analysis.policies.kinds import Aligned, Responsive
from analysis.records.fitted import Optimisation
from analysis.settings import Settings
from analysis.simulation import POPULATIONS, best_sigmoid, simulate_trials, true_gain, true_power
from analysis.tables.trial_table import read_trials

MODELS = ("adaptive", "paper")
Figures = Iterator[tuple[str, dict[str, Any]]]


def quietly(share: float, stage: str) -> None:
    pass


def optimised(population: str, people: int, settings: Settings) -> Optimisation:
    trials = simulate_trials(POPULATIONS[population], people, seed=settings.seed)
    return optimise(trials, train(trials, settings, quietly).weights, settings, quietly)


def on_table(path: Path) -> Figures:
    trials = read_trials(path.read_bytes(), path.name)
    for model in MODELS:
        runs = [train(trials, Settings(model=model, seed=seed), quietly).summary for seed in range(3)]
        figures = {
            "activation_auc": mean(run.model.activation_auc or 0 for run in runs),
            "integration_rmse": mean(run.model.integration_rmse or 0 for run in runs),
            "backtest_points": 100 * mean(r.backtest.simulated_accuracy - r.backtest.observed_accuracy for r in runs),
        }
        yield f"{model}, {path.name}, 3 seeds", figures


def true_gains(seeds: int) -> Figures:
    for name in ("under-use", "over-use"):
        population = POPULATIONS[name]
        best = true_gain(population, best_sigmoid(population))
        for model in MODELS:
            runs = [optimised(name, 250, Settings(model=model, seed=seed)) for seed in range(seeds)]
            shares = [true_gain(population, run.recommended_policy) / best for run in runs]
            covered = sum(run.gain.low <= true_gain(population, run.fitted_policy) <= run.gain.high for run in runs)
            figures = {"best_gain": best, "mean_share": mean(shares), "least_share": min(shares)}
            yield f"{model}, 250 who {name}, {seeds} seeds", figures | {"intervals_covering_truth": covered}


def false_gains() -> Figures:
    for model in MODELS:
        runs = [optimised("ignore-confidence", 250, Settings(model=model, seed=seed)) for seed in range(20)]
        responsive = [t for run in runs for t in run.trade_offs if (t.kind, t.max_distortion) == ("responsive", None)]
        figures = {
            "sigmoid_claims": sum(run.verdict == "gain" for run in runs),
            "responsive_claims": sum(point.gain.low > Settings().min_gain for point in responsive),
        }
        yield f"{model}, 250 who ignore confidence, 20 seeds", figures


def responsive_and_power(seeds: int) -> Figures:
    population = POPULATIONS["under-use"]
    runs = [optimised("under-use", 1000, Settings(policy="responsive", seed=seed)) for seed in range(seeds)]
    best = true_gain(population, best_sigmoid(population))
    ratios = [true_gain(population, run.recommended_policy) / best for run in runs]
    yield f"responsive over the best sigmoid, 1000 people, {seeds} seeds", {"mean": mean(ratios), "least": min(ratios)}
    for size in (50, 150, 300):
        errors = [
            100 * (point.power - true_power(population, run.fitted_policy, size))
            for run in runs
            for point in run.power_curve
            if point.people_per_arm == size
        ]
        figures = {"mean": mean(errors), "worst": max(errors, key=abs), "within_10": sum(abs(e) <= 10 for e in errors)}
        yield f"predicted less true power in points, {size} per arm, {seeds} seeds", figures


def policy_calls() -> Figures:
    for policy in (
        Responsive(alpha=2, beta=1, stretch=(0, 1, 1), shift=(0, 1, 1, 1), temperature=2, max_distortion=0.3),
        Aligned(advice_weights=(1, 1, 1), answer_weights=(1, 1, 1), temperature=2, max_distortion=0.3),
    ):
        seconds = min(timeit.repeat(partial(policy.show, 0.3, -0.2), number=1000)) / 1000
        yield f"one call of {policy.kind}", {"microseconds": 1e6 * seconds}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trials", nargs="?", type=Path, help="a trial table to cross-validate on")
    parser.add_argument("--seeds", type=int, default=10, help="for the populations in which a policy helps")
    options = parser.parse_args()
    table = on_table(options.trials) if options.trials else ()
    results = {}
    for part in (policy_calls(), table, true_gains(options.seeds), false_gains(), responsive_and_power(options.seeds)):
        for title, figures in part:
            results[title] = {key: round(value, 4) for key, value in figures.items()}
            print(f"{title:62}", *(f"{key} {value}" for key, value in results[title].items()), sep="  ", flush=True)
    print(json.dumps(results))


if __name__ == "__main__":
    main()
