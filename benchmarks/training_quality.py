"""How well the models predict a trial table, and how quick a policy is. The last line is JSON.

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

from analysis.behaviour.fitting.selection import Selection
from analysis.behaviour.fitting.threads import own_arithmetic
from analysis.behaviour.fitting.training import cross_validate
from analysis.policies.kinds import Aligned, Responsive
from analysis.settings import Settings, quietly
from analysis.tables.trial_table import read_trials

MODELS = ("adaptive", "paper")
Figures = Iterator[tuple[str, dict[str, Any]]]


def on_table(path: Path) -> Figures:
    trials = read_trials(path.read_bytes(), path.name)
    for model in MODELS:
        with own_arithmetic():
            each_seed = [Settings(model=model, seed=seed) for seed in range(3)]
            runs = [cross_validate(Selection.of(trials, each), each, quietly).summary for each in each_seed]
        figures = {
            "activation_auc": mean(run.model.activation_auc or 0 for run in runs),
            "integration_rmse": mean(run.model.integration_rmse or 0 for run in runs),
            "backtest_points": 100 * mean(r.backtest.simulated_accuracy - r.backtest.observed_accuracy for r in runs),
        }
        yield f"{model}, {path.name}, 3 seeds", figures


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
    options = parser.parse_args()
    table = on_table(options.trials) if options.trials else ()
    results = {}
    for part in (policy_calls(), table):
        for title, figures in part:
            results[title] = {key: round(value, 4) for key, value in figures.items()}
            print(f"{title:62}", *(f"{key} {value}" for key, value in results[title].items()), sep="  ", flush=True)
    print(json.dumps(results))


if __name__ == "__main__":
    main()
