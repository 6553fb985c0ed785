"""Whole studies of simulated people, and what a policy truly gains for them."""

from functools import lru_cache
from itertools import product
from typing import Any

import numpy as np
import polars as pl

from analysis.data.trials import Trials
from analysis.policies import exploration
from analysis.policies.kinds import PRESETS, Policy, Sigmoid
from analysis.settings import Objective
from analysis.simulation.items import Items
from analysis.simulation.people import Population
from analysis.stats import measures


def simulate_trials(
    population: Population,
    people: int,
    trials: int = 32,
    seed: int = 0,
    policy: Policy = PRESETS["identity"],
    *,
    pool: Items | None = None,
    explores: bool = False,
) -> Trials:
    """A study of one arm. Without a pool, everyone meets fresh items. With one seed, only the response differs."""
    columns = _simulate(population, people, trials, seed, policy, pool, explores)
    flat = {name: np.broadcast_to(values, (people, trials)).ravel() for name, values in columns.items()}
    return Trials.of(pl.DataFrame(flat).with_columns(participant=pl.format("simulated-{}", "participant")))


def true_gain(population: Population, policy: Policy, objective: Objective = "log-loss", people: int = 20_000) -> float:
    """What a policy really gains over the identity: the same people take a very large study under each."""
    return _score(population, policy, objective, people) - _score(population, PRESETS["identity"], objective, people)


def best_sigmoid(
    population: Population, objective: Objective = "log-loss", people: int = 3000, max_confidence: float | None = None
) -> Sigmoid:
    """The sigmoid with the greatest true gain, by a grid search that closes in on it."""
    best = Sigmoid(alpha=1.5, beta=1.5)
    for step in (1, 0.6, 0.4, 0.25, 0.15, 0.1, 0.05):
        moves = np.maximum(np.add([best.alpha, best.beta], list(product((-step, 0, step), repeat=2))), 0).tolist()
        grid = [Sigmoid(alpha=alpha, beta=beta, max_confidence=max_confidence) for alpha, beta in moves]
        best = max(grid, key=lambda policy: _score(population, policy, objective, people))
    return best


@lru_cache(maxsize=256)
def _score(population: Population, policy: Policy, objective: Objective, people: int) -> float:
    """Higher is better."""
    study = _simulate(population, people, 32, 0, policy, None, False)
    if objective == "accuracy":
        return float(measures.accuracy(study["response_2"], study["label"]).mean())
    return -float(measures.log_loss(study["response_2"], study["label"]).mean())


def _simulate(
    population: Population, people: int, trials: int, seed: int, policy: Policy, pool: Items | None, explores: bool
) -> dict[str, Any]:
    rng = np.random.default_rng(seed)
    crowd = population.person(rng, (people, 1))
    columns = crowd.demographics | {"participant": np.arange(1, people + 1)[:, None], "position": np.arange(trials) + 1}
    if pool is None:
        items = Items.draw((people, trials), rng)
    else:
        columns["item"] = pool.deal(people, trials, rng)
        items = pool[columns["item"]]
    if explores:
        columns["person_draw"] = exploration.person_draw(rng.random((people, 1)))
        columns["trial_draw"] = exploration.trial_draw(rng.random((people, trials)))

    def show(first: Any) -> Any:
        shown = policy.show(items.advice, first)
        return exploration.explore(shown, columns["person_draw"] + columns["trial_draw"]) if explores else shown

    first = population.first_answers(crowd, items, show, rng)
    shown = show(first)
    return columns | {
        "label": items.label,
        "response_1": first,
        "advice": items.advice,
        "advice_shown": shown,
        "response_2": population.second_answers(crowd, items, first, shown, rng),
    }
