"""The oracle of Appendix C in Vodrahalli, Gerstenberg and Zou (NeurIPS 2022): the best advice for an idealised person.

That person takes the advice whole where it is surer than they are by more than epsilon, and otherwise keeps their
first answer r1, which is right with probability r1 ** human_exponent. Everything here is a probability of label 1.
"""

import math

import numpy as np
import polars as pl

from analysis.data.scale import Floats
from analysis.errors import InputError

STEPS = 200
POINTS = np.arange(1, STEPS)
GRID = POINTS / STEPS
EQUAL_WITHIN = 1e-12


def best_advice(epsilon: float, human_exponent: float) -> Floats:
    """The advice to show, shape (first answers, advice), with both along `GRID`."""
    if not math.isfinite(epsilon):
        raise InputError("Epsilon must be a finite number.")
    if not 0 < human_exponent < math.inf:
        raise InputError("The human exponent must be a finite number above 0.")
    confidence = np.maximum(POINTS, STEPS - POINTS)
    cost_if_followed = _cross_entropy(GRID[:, None], GRID)
    distance = np.abs(POINTS[:, None] - POINTS).astype(np.uint8)
    best = []
    for own_confidence, cost_if_kept in zip(confidence, _cross_entropy(GRID**human_exponent, GRID), strict=True):
        cost = np.where(confidence - own_confidence > round(epsilon * STEPS, 9), cost_if_followed, cost_if_kept)
        cheapest = cost <= cost.min(axis=1, keepdims=True) + EQUAL_WITHIN
        best.append(np.where(cheapest, distance, STEPS).argmin(axis=1))
    return GRID[np.array(best)]


def grid_csv(epsilon: float, human_exponent: float) -> bytes:
    advice, first = np.meshgrid(GRID, GRID, indexing="ij")
    columns = {"advice": advice, "response_1": first, "best_advice": best_advice(epsilon, human_exponent).T}
    return pl.DataFrame({name: values.ravel() for name, values in columns.items()}).write_csv().encode()


def heat_map(epsilon: float, human_exponent: float, file_format: str = "svg") -> bytes:
    """How far the best advice lies from the calibrated advice, as SVG or PDF."""
    change = best_advice(epsilon, human_exponent) - GRID
    from analysis.report.theory_figure import draw_change  # noqa: PLC0415

    return draw_change(change, GRID, f"Epsilon {epsilon:g}, human exponent {human_exponent:g}", file_format)


def _cross_entropy(truth: Floats, answer: Floats) -> Floats:
    return -truth * np.log(answer) - (1 - truth) * np.log(1 - answer)
