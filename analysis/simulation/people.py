"""Simulated people: how they answer alone, and how they use advice."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.random import Generator

from analysis.data.scale import Floats, hundredths
from analysis.policies.kinds import evidence
from analysis.simulation.items import Items
from analysis.simulation.situations import Situation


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
    reacts: bool = True  # to the source, explanation, timing and feedback of a situation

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

    def first_answers(self, crowd: "Person", items: Items, show: Callable[[Floats], Floats], rng: Generator) -> Floats:
        """For whole sittings, shape (people, trials). `show` gives the advice that would follow these first answers."""
        return crowd.first_answer(items.label, items.advice, rng)

    def second_answers(self, crowd: "Person", items: Items, first: Floats, shown: Floats, rng: Generator) -> Floats:
        """For whole sittings, so that a population can respond to the item or to what was shown earlier."""
        return crowd.second_answer(first, shown, rng)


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

    def reacting_to(self, situation: Situation) -> Self:
        pull = situation.pull if self.population.reacts else 0
        return replace(self, readiness=self.readiness + pull, weight=np.clip(self.weight + pull / 10, 0.05, 1))

    def first_choice(self, label: int, options: int, rng: Generator) -> tuple[int, float]:
        """An option, and a confidence from 0 (a guess) to 1."""
        impressions = rng.normal(2 * self.skill * (np.arange(options) == label), 1)
        best, runner_up = np.argsort(-impressions)[:2]
        return int(best), float(np.tanh(self.boldness * 1.5 * (impressions[best] - impressions[runner_up])))

    def second_choice(
        self, first: int, confidence: float, advice: int, shown: float, rng: Generator
    ) -> tuple[int, float]:
        """The person weighs their own pick against the advice's, as if those were the ends of a slider."""
        leaning = float(self.second_answer(confidence if first == advice else -confidence, shown, rng))
        return (advice if leaning > 0 else first), abs(leaning)

    def first_estimate(self, truth: float, span: float, rng: Generator) -> float:
        """The errors have heavy tails, as people's do."""
        return float(truth + span * 0.04 / self.skill * rng.standard_t(3))

    def second_estimate(self, first: float, advice: float, rng: Generator) -> float:
        reconsiders = rng.random() < 1 / (1 + np.exp(-self.readiness - 0.8))
        return float(first + reconsiders * rng.normal(self.weight, 0.15) * (advice - first))

    def rating(self, rng: Generator) -> float:
        """An answer from 0 to 1 to a question about the advice. Those who are open to it rate it highly."""
        return float(1 / (1 + np.exp(-0.6 * self.readiness - rng.normal(0, 0.5))))

    def _on_slider(self, answer: Floats) -> Any:
        step = self.population.slider_step
        return hundredths(np.clip(np.rint(answer / step) * step, -1, 1)) / 100


POPULATIONS = {
    "under-use": Population(),
    "over-use": Population(readiness=0.5, weight=0.8, credulity=2.1),
    "ignore-confidence": Population(reads_confidence=False),
    "indifferent": Population(reacts=False, reads_confidence=False),
    "random": Population(moves_at_random=True),
}
