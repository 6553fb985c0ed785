"""Simulated populations that were written against the estimator's assumptions.

The estimator has a part that answers each of the first three kinds. It was not shaped by `Soured` or `AllOrNothing`, so
keep it that way, or write new ones.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from analysis.data.scale import Floats, hundredths
from analysis.policies.departure import departure
from analysis.simulation import Items, Person, Population


def _so_far(items: Items, shown: Floats) -> Floats:
    """How much bolder than the AI's own the shown advice has been on each person's earlier trials."""
    now = departure(items.advice, shown)
    return (now.cumsum(axis=1) - now) / np.maximum(np.arange(now.shape[1]), 1)


@dataclass(frozen=True)
class Complacent(Population):
    """Bolder advice helps on each trial, but people who are used to it take less care over their first answers."""

    laziness: float = 0.3

    def first_answers(self, crowd: Person, items: Items, show: Callable[[Floats], Floats], rng: Generator) -> Floats:
        care = 1 - self.laziness * _so_far(items, show(np.zeros_like(items.advice)))
        return replace(crowd, skill=crowd.skill * np.minimum(care, 1.2)).first_answer(items.label, items.advice, rng)


@dataclass(frozen=True)
class CrowdedOut(Population):
    """Unsure advice makes people think again and learn something that the AI does not know. Bold advice stops that."""

    def second_answers(self, crowd: Person, items: Items, first: Floats, shown: Floats, rng: Generator) -> Floats:
        second = crowd.second_answer(first, shown, rng)
        insight = 0.8 * rng.normal(0.8 * (2 * items.label - 1), 1)
        thinks = rng.random(first.shape) < 0.75 * (1 - abs(shown))
        return np.where(thinks, hundredths(np.tanh(np.arctanh(0.99 * second) + insight)) / 100, second)


@dataclass(frozen=True)
class Wary(Population):
    """People lose trust in an AI whose confidence has been off in either direction, which no straight line can fit."""

    def second_answers(self, crowd: Person, items: Items, first: Floats, shown: Floats, rng: Generator) -> Floats:
        readiness = crowd.readiness - 1.2 * abs(_so_far(items, shown))
        return replace(crowd, readiness=readiness).second_answer(first, shown, rng)


@dataclass(frozen=True)
class Soured(Population):
    """Each time that sure advice contradicts their own answer, people lose a little trust for good."""

    def second_answers(self, crowd: Person, items: Items, first: Floats, shown: Floats, rng: Generator) -> Floats:
        slights = (shown * first < 0) * shown**4
        readiness = crowd.readiness + 0.8 - 1.1 * (slights.cumsum(axis=1) - slights)
        return replace(crowd, readiness=readiness).second_answer(first, shown, rng)


@dataclass(frozen=True)
class AllOrNothing(Population):
    """People discount advice below 75%, and take it at its word from there. No smooth curve fits that step."""

    def second_answers(self, crowd: Person, items: Items, first: Floats, shown: Floats, rng: Generator) -> Floats:
        readiness = crowd.readiness + np.where(abs(shown) >= 0.5, 0.5, -1.5)
        return replace(crowd, readiness=readiness).second_answer(first, shown, rng)


FOOLING = {
    "complacent": Complacent(),
    "slightly-complacent": Complacent(laziness=0.07),
    "crowded-out": CrowdedOut(),
    "wary": Wary(),
    "soured": Soured(),
    "all-or-nothing": AllOrNothing(),
}
