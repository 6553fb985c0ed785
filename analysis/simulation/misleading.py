"""Populations that no policy helps, though their trials suggest that one would."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from analysis.data.scale import Floats
from analysis.policies.kinds import evidence
from analysis.simulation.items import Items
from analysis.simulation.people import Person, Population

# The mean evidence of the simulated AI's own advice.
USUAL_EVIDENCE = 0.9


@dataclass(frozen=True)
class SecondLook(Population):
    """People read only the advice's side. They then look at the item again, and see part of what the AI saw."""

    def second_answers(self, crowd: Person, items: Items, first: Floats, shown: Floats, rng: Generator) -> Floats:
        return crowd.second_answer(first, np.sign(shown) * np.tanh(0.2 + 0.6 * evidence(abs(items.advice))), rng)


@dataclass(frozen=True)
class StickyItems(Population):
    """People read only the advice's side, and items differ in how readily people reconsider them."""

    reads_confidence: bool = False

    def second_answers(self, crowd: Person, items: Items, first: Floats, shown: Floats, rng: Generator) -> Floats:
        return replace(crowd, readiness=crowd.readiness + 0.8 * items.quirk).second_answer(first, shown, rng)


@dataclass(frozen=True)
class Adapting(Population):
    """People read confidence against what this AI has shown so far. Bolder advice helps once, and not as a policy."""

    def second_answers(self, crowd: Person, items: Items, first: Floats, shown: Floats, rng: Generator) -> Floats:
        usual = evidence(abs(shown)).cumsum(axis=1) / np.arange(1, shown.shape[1] + 1)
        return crowd.second_answer(first, np.tanh(evidence(shown) * USUAL_EVIDENCE / np.maximum(usual, 0.01)), rng)


MISLEADING = {
    # With few items, the AI's luck on their labels passes for miscalibration.
    "well-weighted": Population(credulity=1.7),
    "second-look": SecondLook(),
    "sticky-items": StickyItems(),
    "adapting": Adapting(),
}
