"""Correct a model's expected scores by how far they miss the real ones in similar situations.

A network is fitted to answers, but a policy is judged on scores such as log loss, which depend heavily on rare
extreme answers. An optimiser would mistake any error there for a gain, and cross-fitting would not reveal it, since
both halves share the error. So the misses are smoothed over first answer and advice, and added to every prediction.
"""

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import sparse
from torch import Tensor
from torch.nn.functional import embedding_bag

from analysis.behaviour.models.observations import Situation, tensor

FIRST_KNOTS = np.array([0, 0.25, 0.5, 0.7, 0.87, 1])
CONFIDENCE_KNOTS = np.array([0, 0.2, 0.4, 0.6, 0.75, 0.87, 0.95, 1])
SHAPE = (2, len(FIRST_KNOTS), len(CONFIDENCE_KNOTS))  # advice that agrees or not, first answer, confidence
# Penalties, in trials, on the first and second differences between knots. The first keeps the correction level beyond
# the data. The second smooths out noise, which would give the optimiser false local optima.
STEP_COST, BEND_COST = 2.0, 40.0


def fit_correction(situation: Situation, misses: Tensor, person: NDArray[np.int64], seed: int) -> Tensor:
    """Misses (members, trials, scores) give (members, knots, scores).

    Each member weighs the people afresh, so that the members' spread includes the correction's own uncertainty.
    """
    knots, shares = (values.numpy() for values in _interpolation(situation))
    starts = np.arange(0, knots.size + 1, knots.shape[1])
    basis = sparse.csr_array((shares.ravel(), knots.ravel(), starts), shape=(len(knots), np.prod(SHAPE)))
    weights = np.random.default_rng(seed).exponential(size=(len(misses), person.max() + 1))
    penalty, tables = _roughness(), []
    for weight, missed in zip(weights / weights.mean(axis=0), misses.numpy(), strict=True):
        weighted = basis.T * weight[person]
        tables.append(np.linalg.solve((weighted @ basis).toarray() + penalty, weighted @ missed))
    return tensor(np.stack(tables))


def correction(table: Tensor, situation: Situation) -> Tensor:
    """Shape (members, trials, scores)."""
    knots, shares = _interpolation(situation)
    by_knot = table.transpose(0, 1).flatten(1)
    summed = embedding_bag(knots, by_knot, per_sample_weights=shares, mode="sum")
    return summed.view(len(knots), len(table), -1).transpose(0, 1)


def _interpolation(situation: Situation) -> tuple[Tensor, Tensor]:
    """The four knots around each situation, and their shares. Each has shape (trials, 4)."""
    advice, knots, shares = situation.advice.numpy(), [], []
    for row, row_share in _neighbours(situation.first.numpy(), FIRST_KNOTS):
        for column, column_share in _neighbours(abs(advice), CONFIDENCE_KNOTS):
            knots.append(np.ravel_multi_index((advice < 0, row, column), SHAPE))
            shares.append(row_share * column_share)
    return torch.from_numpy(np.column_stack(knots)), tensor(np.column_stack(shares))


def _neighbours(values: np.ndarray, knots: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
    place = np.interp(values, knots, np.arange(len(knots)))
    below = np.minimum(place.astype(np.int64), len(knots) - 2)
    return [(below, below + 1 - place), (below + 1, place - below)]


def _roughness() -> np.ndarray:
    count = int(np.prod(SHAPE))
    unit = np.eye(count).reshape(*SHAPE, count)
    steps = np.vstack([np.diff(unit, axis=axis).reshape(-1, count) for axis in (1, 2)])
    bends = np.diff(unit, n=2, axis=2).reshape(-1, count)
    return STEP_COST * steps.T @ steps + BEND_COST * bends.T @ bends + 1e-4 * np.eye(count)
