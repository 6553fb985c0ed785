"""Simulated people whose response to advice is known, for the bots, the demo and the tests."""

from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
import polars as pl
from numpy.random import Generator

from analysis.data.scale import Floats, hundredths
from analysis.data.trials import Trials
from analysis.policies.kinds import PRESETS, Policy, Sigmoid, evidence
from analysis.settings import Objective
from analysis.stats import measures
from analysis.stats.comparison import ALPHA, permutation_test

# The simulated AI is calibrated, and right about 80% of the time.
AI_SEPARATION = 0.85


@dataclass(frozen=True)
class Population:
    """The typical member of a population. Each person differs from it in every trait."""

    readiness: float = -0.3  # log odds of reconsidering an answer
    weight: float = 0.67  # share of the way that they then move towards the advice
    credulity: float = 1.0  # above 1, advice is read as surer than it is shown
    reads_confidence: bool = True
    moves_at_random: bool = False
    slider_step: float = 0.01
    jumps_to_end: float = 0.0  # share of moves that go to an end of the slider
    copies_advice: float = 0.0  # share of moves that land on the advice

    def person(self, rng: Generator, shape: tuple[int, ...] | None = None) -> "Person":
        """Draw one person or, given a shape, an array of them."""
        openness = rng.normal(0, 1, shape)
        demographics: dict[str, Any] = {
            "ai_belief": np.round(np.tanh(0.25 * openness + rng.normal(0, 0.5, shape)), 2),
            "age": rng.integers(18, 70, shape),
            "sex": rng.choice(["male", "female"], shape),
            "programming": rng.choice(["yes", "no"], shape),
            "socioeconomic_status": rng.integers(1, 11, shape),
            "ai_presence": np.round(rng.uniform(0, 1, shape), 2),
            "education": rng.integers(2, 9, shape),
        }
        return Person(
            population=self,
            skill=rng.uniform(0.3, 0.7, shape),
            boldness=rng.lognormal(-0.9, 0.25, shape),
            readiness=self.readiness + 1.2 * openness,
            weight=np.clip(self.weight + 0.06 * openness + rng.normal(0, 0.1, shape), 0.05, 1),
            demographics=demographics if shape else {name: value.item() for name, value in demographics.items()},
        )


@dataclass(frozen=True)
class Person:
    """Traits, arguments and answers are floats, or arrays that broadcast. Answers are on the -1 to 1 scale."""

    population: Population
    skill: Any
    boldness: Any
    readiness: Any
    weight: Any
    demographics: dict[str, Any]  # by the columns of the trial table

    def first_answer(self, label: Any, advice: Any, rng: Generator) -> Any:
        # An item that misleads the AI tends to mislead people too.
        impression = rng.normal(self.skill * (2 * label - 1) + 0.2 * evidence(advice), 1)
        return self._on_slider(np.tanh(self.boldness * impression))

    def second_answer(self, first: Any, shown: Any, rng: Generator) -> Any:
        population = self.population
        # The number of draws never depends on the advice, so that policies can be compared on the same luck.
        luck, habit = rng.random((2, *np.shape(first)))
        wobble = rng.normal(0, 0.08, np.shape(first))
        if population.moves_at_random:
            return self._on_slider(np.where(luck < 0.4, 2 * habit - 1, first))
        read = np.tanh(population.credulity * evidence(shown)) if population.reads_confidence else 0.6 * np.sign(shown)
        urge = self.readiness + 1.5 * (abs(read) - abs(first)) + 0.8 * (read * first < 0)
        moved = first + self.weight * (read - first) + wobble * (1 - first**2)
        moved = np.where(habit < population.jumps_to_end, np.sign(moved), moved)
        moved = np.where(1 - habit < population.copies_advice, read, moved)
        return self._on_slider(np.where(luck < 1 / (1 + np.exp(-urge)), moved, first))

    def _on_slider(self, answer: Floats) -> Any:
        step = self.population.slider_step
        return hundredths(np.clip(np.rint(answer / step) * step, -1, 1)) / 100


POPULATIONS = {
    "under-use": Population(),
    "over-use": Population(readiness=0.5, weight=0.8, credulity=2.1),
    "ignore-confidence": Population(reads_confidence=False),
    "random": Population(moves_at_random=True),
}


def simulate_trials(
    population: Population, people: int, trials: int = 32, seed: int = 0, policy: Policy = PRESETS["identity"]
) -> Trials:
    """A study in which everyone meets fresh items. With one seed, only the response to the policy differs."""
    columns = _simulate(population, people, trials, seed, policy)
    flat = {name: np.broadcast_to(values, (people, trials)).ravel() for name, values in columns.items()}
    return Trials.of(pl.DataFrame(flat).with_columns(participant=pl.format("simulated-{}", "participant")))


def true_gain(population: Population, policy: Policy, objective: Objective = "log-loss", people: int = 20_000) -> float:
    """What a policy really gains over the identity: the same people take a very large study under each."""
    return _merit(population, policy, objective, people) - _merit(population, PRESETS["identity"], objective, people)


def best_sigmoid(population: Population, objective: Objective = "log-loss", people: int = 3000) -> Sigmoid:
    """The sigmoid with the greatest true gain, by a grid search that closes in on it."""
    best = Sigmoid(alpha=1.5, beta=1.5)
    for step in (1, 0.6, 0.4, 0.25, 0.15, 0.1, 0.05):
        moves = product((-step, 0, step), repeat=2)
        grid = [Sigmoid(alpha=max(best.alpha + da, 0), beta=max(best.beta + db, 0)) for da, db in moves]
        best = max(grid, key=lambda policy: _merit(population, policy, objective, people))
    return best


def true_power(population: Population, policy: Policy, people_per_arm: int, studies: int = 500) -> float:
    """The share of whole simulated studies in which the report's test finds a difference in log loss."""
    rejected, treated, at_once = [], np.arange(2 * people_per_arm) >= people_per_arm, 20
    for batch in range(studies // at_once):
        arms = [
            _simulate(population, people_per_arm * at_once, 32, 2 * batch + arm, shown)
            for arm, shown in enumerate((PRESETS["identity"], policy))
        ]
        before, after = (
            np.vstack([measures.log_loss(arm[answer], arm["label"]).mean(axis=1).reshape(-1, at_once) for arm in arms])
            for answer in ("response_1", "response_2")
        )
        rejected.append(permutation_test(after, before, treated, permutations=199, seed=batch).p_value <= ALPHA)
    return float(np.mean(rejected))


def _merit(population: Population, policy: Policy, objective: Objective, people: int) -> float:
    study = _simulate(population, people, 32, 0, policy)
    if objective == "accuracy":
        return float(measures.accuracy(study["response_2"], study["label"]).mean())
    return -float(measures.log_loss(study["response_2"], study["label"]).mean())


def _simulate(population: Population, people: int, trials: int, seed: int, policy: Policy) -> dict[str, Any]:
    rng = np.random.default_rng(seed)
    crowd = population.person(rng, (people, 1))
    label = rng.integers(0, 2, (people, trials))
    advice = hundredths(np.tanh(AI_SEPARATION * rng.normal(AI_SEPARATION * (2 * label - 1), 1))) / 100
    first = crowd.first_answer(label, advice, rng)
    shown = policy.show(advice, first)
    return crowd.demographics | {
        "participant": np.arange(1, people + 1)[:, None],
        "position": np.arange(1, trials + 1),
        "label": label,
        "response_1": first,
        "advice": advice,
        "advice_shown": shown,
        "response_2": crowd.second_answer(first, shown, rng),
    }
