"""Simulated people whose response to advice is known, for the bots, the demo, the benchmarks and the tests."""

from analysis.simulation.items import AI_SEPARATION, Items
from analysis.simulation.misleading import MISLEADING
from analysis.simulation.people import POPULATIONS, Person, Population
from analysis.simulation.situations import Situation
from analysis.simulation.studies import best_sigmoid, simulate_trials, true_gain

__all__ = [
    "AI_SEPARATION",
    "MISLEADING",
    "POPULATIONS",
    "Items",
    "Person",
    "Population",
    "Situation",
    "best_sigmoid",
    "simulate_trials",
    "true_gain",
]
