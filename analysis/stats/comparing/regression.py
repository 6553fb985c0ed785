"""A contrast of groups, from each person's mean in each group that they took part in."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from analysis.data.scale import Floats
from analysis.stats.intervals import Error

# Comparing within people, and adjusting for order, are each given up if they would multiply the variance by more
# than this. The design then hardly varies the contrast within people, or hardly varies the order.
MOST_COST_OF_WITHIN, MOST_COST_OF_ORDER = 8, 10
PEOPLE_PER_CONTROL = 4
ORDER_TERMS = ("earlier_trials", "log_earlier_trials", "squared_earlier_trials")


@dataclass(frozen=True)
class Fit:
    """Least squares over people and groups. The estimate is the sum of `weights` times the people's means."""

    estimate: float
    weights: Floats  # (people, groups)
    error: Error  # clustered by person
    within: bool
    order_terms: int = 0  # how many of them were adjusted for

    @property
    def cost(self) -> float:
        return float(np.square(self.weights).sum())

    @property
    def counted(self) -> NDArray[np.bool_]:
        """The means that take part, shape (people, groups)."""
        return abs(self.weights) > 1e-12


def fit_contrast(
    means: Floats, contrast: Floats, controls: Sequence[Floats] = (), order: Sequence[Floats] | None = None
) -> Fit | None:
    """None if the contrast cannot be estimated.

    `means` has shape (people, groups), with NaN for a group that the person missed, and so has each of the `controls`.
    With `order`, which is further controls for when each group was met, it is estimated within people if it can be.
    """
    between = _fit(means, contrast, controls, within=False)
    within = None if order is None else _fit(means, contrast, controls, within=True)
    if between is None or within is None or within.cost > MOST_COST_OF_WITHIN * between.cost:
        return between
    affordable = within.counted.any(axis=1).sum() // PEOPLE_PER_CONTROL - len(controls)
    if not order or affordable < 1:
        return within
    adjusted = _fit(means, contrast, [*controls, *order[:affordable]], within=True)
    if adjusted is None or adjusted.cost > MOST_COST_OF_ORDER * within.cost:
        return within
    return replace(adjusted, order_terms=len(order[:affordable]))


def order_terms(earlier_trials: Floats) -> list[Floats]:
    """A smooth curve over the sitting stands for practice and fatigue. `ORDER_TERMS` names its terms."""
    return [earlier_trials, np.log1p(earlier_trials), earlier_trials**2]


def _fit(means: Floats, contrast: Floats, controls: Sequence[Floats], *, within: bool) -> Fit | None:
    present = ~np.isnan(means)
    if within:
        present &= present.sum(axis=1, keepdims=True) > 1
    if (present.sum(axis=0)[contrast != 0] < 2).any():
        return None
    person, group = np.nonzero(present)
    cells = np.bincount(person)[person]
    columns = [*(group == each for each in range(len(contrast))), *(each[present] for each in controls), means[present]]
    table = np.array(columns, dtype=float)
    covariates = table[len(contrast) : -1]
    covariates -= covariates.mean(axis=1, keepdims=True)
    covariates /= np.maximum(covariates.std(axis=1, keepdims=True), 1e-6)
    if within:
        table -= np.array([np.bincount(person, column) for column in table])[:, person] / cells
    terms, outcome = table[:-1], table[-1]

    moments, wanted = terms @ terms.T, np.pad(contrast, (0, len(controls)))
    inverse = np.linalg.pinv(moments, rcond=1e-10, hermitian=True)
    if not np.allclose(wanted @ inverse @ moments, wanted, atol=1e-5):
        return None
    projected = inverse @ terms
    weights, residuals = wanted @ projected, outcome - (projected @ outcome) @ terms

    # A person's residuals understate their error by their leverage. This is HC2 where each person has one mean, and
    # gives the paired t test where each has two. The degrees of freedom are close to Bell and McCaffrey's (2002).
    leverage = np.bincount(person, (terms * projected).sum(axis=0) / (cells - within))
    shares, errors = np.bincount(person, weights**2), np.bincount(person, weights * residuals)
    kept = shares > 1e-12 * shares.max()
    spare = 1 - leverage[kept]
    error = Error(math.inf, 1)
    if spare.min() > 1e-6:
        freedom = shares.sum() ** 2 / (shares[kept] ** 2 / spare).sum()
        error = Error(float((errors[kept] ** 2 / spare).sum()), max(float(freedom), 1))
    by_cell = np.zeros(means.shape)
    by_cell[present] = weights
    return Fit(float(weights @ outcome), by_cell, error, within)
