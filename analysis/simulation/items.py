"""Simulated items, with the advice of a simulated AI."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.random import Generator

from analysis.data.scale import Floats, Integers, hundredths

# The simulated AI is calibrated where the labels are equally common, and right about 80% of the time.
AI_SEPARATION = 0.85


@dataclass(frozen=True)
class Items:
    """Arrays of one shape: a pool of items, or the item of each person's each trial."""

    label: Integers
    advice: Floats
    quirk: Floats  # a standard normal trait that no table records, which a population may respond to

    @classmethod
    def draw(cls, shape: int | tuple[int, ...], rng: Generator, base_rate: float = 0.5) -> Self:
        label = (rng.random(shape) < base_rate).astype(np.int64)
        advice = hundredths(np.tanh(AI_SEPARATION * rng.normal(AI_SEPARATION * (2 * label - 1), 1))) / 100
        return cls(label, advice, rng.normal(size=shape))

    def __getitem__(self, index: Integers) -> Self:
        return type(self)(self.label[index], self.advice[index], self.quirk[index])

    def deal(self, people: int, trials: int, rng: Generator) -> Integers:
        """Which items each person meets, shape (people, trials). The pool is dealt out evenly, again and again."""
        hands = len(self.label) // trials
        decks = [rng.permutation(len(self.label))[: hands * trials] for _ in range(people // hands + 1)]
        return np.reshape(decks, (-1, trials))[:people]
