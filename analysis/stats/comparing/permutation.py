"""The permutation test over participants, which compares two arms on the items that they met."""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from analysis.data.scale import Floats
from analysis.stats.intervals import ALPHA

PERMUTATIONS = 4999
DUST = 1e-12


@dataclass(frozen=True)
class Difference:
    """Treated minus baseline, one value per column. The 95% interval is NaN where the data cannot bound it."""

    estimate: Floats
    error: Floats
    low: Floats
    high: Floats
    p_value: Floats


def permutation_test(
    after: Floats,
    before: Floats,
    treated: NDArray[np.bool_],
    *,
    controls: Floats | None = None,
    permutations: int = PERMUTATIONS,
    seed: int = 0,
) -> Difference:
    """A two-sided permutation test over participants, adjusted for their first answers.

    `after` and `before` are each person's mean outcome, shape (people, columns). Columns are tested separately with
    the same shuffles, so they can be a study's outcomes or many simulated studies. `treated` has shape (people,), with
    two or more in each arm. `controls`, shape (people, n), are further covariates for every column.

    The outcome is regressed on the covariates without the arm, and the residuals are shuffled, which is exact under
    randomisation (Rosenbaum, Statistical Science 2002). The statistic is Welch's t, so that arms of unequal size
    and spread do not inflate it. The estimate is that of an analysis of covariance.
    """
    arm = treated.astype(float)
    people, size = len(arm), int(arm.sum())
    residuals = _adjusted(after, before, controls)
    difference, error = _welch(arm[None], residuals)
    shuffled = np.abs(np.divide(*_welch(_shuffles(people, size, permutations, seed).astype(float), residuals)))
    p_value = (1 + (shuffled >= np.abs(difference / error) * (1 - 1e-9)).sum(axis=0)) / (1 + permutations)

    # Covariates that correlate with the arm absorb part of its effect. Dividing by this restores it (Frisch and Waugh).
    unexplained = arm @ _adjusted(arm[:, None], before, controls) / (size * (people - size) / people)
    unexplained = np.where(unexplained > 1e-9, unexplained, np.nan)
    estimate = difference[0] / unexplained
    critical = np.sort(shuffled, axis=0)[-int(ALPHA * (1 + permutations))]
    bounded = (error[0] > 1e-9) & (math.comb(people, size) > 2 / ALPHA)
    margin = np.where(bounded, critical * error[0] / unexplained, np.nan)
    return Difference(estimate, error[0] / unexplained, estimate - margin, estimate + margin, p_value)


def holm(p_values: Floats) -> Floats:
    """Holm's correction of a family of p-values, shape (tests,)."""
    order = np.argsort(p_values, kind="stable")
    stepped = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(stepped, 1)[np.argsort(order)]


def _adjusted(values: Floats, before: Floats, controls: Floats | None) -> Floats:
    """The residuals of each column on a constant, the controls and its own column of `before`."""
    constant = np.ones((len(values), 1))
    shared = constant if controls is None else np.hstack([constant, controls])
    inverse = np.linalg.pinv(shared, rcond=1e-10)
    values, before = values - shared @ (inverse @ values), before - shared @ (inverse @ before)
    slope = (values * before).sum(axis=0) / np.maximum((before**2).sum(axis=0), DUST)
    return np.round(values - slope * before, 12)


def _welch(arms: Floats, residuals: Floats) -> tuple[Floats, Floats]:
    """The difference of means and its standard error, for each row of 0s and 1s in `arms`."""
    size = arms[0].sum()
    rest = len(residuals) - size
    sums, squares = np.hsplit(arms @ np.hstack([residuals, residuals**2]), 2)
    other_sums, other_squares = residuals.sum(axis=0) - sums, (residuals**2).sum(axis=0) - squares
    variance = (squares - sums**2 / size) / (size * (size - 1))
    variance += (other_squares - other_sums**2 / rest) / (rest * (rest - 1))
    return sums / size - other_sums / rest, np.sqrt(np.maximum(variance, DUST**2))


@lru_cache(maxsize=8)
def _shuffles(people: int, size: int, permutations: int, seed: int) -> NDArray[np.bool_]:
    """Who is treated in each shuffle, shape (permutations, people). Cached, since every outcome needs the same."""
    return np.random.default_rng(seed).permuted(np.tile(np.arange(people) < size, (permutations, 1)), axis=1)
