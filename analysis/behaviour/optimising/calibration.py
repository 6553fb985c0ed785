"""Logistic regressions of the label: the calibration step, and the aligned policy. No behaviour model has a say."""

import numpy as np
from scipy.special import expit

from analysis.behaviour.models.logistic import Bounds, fit_logistic
from analysis.data.scale import Floats
from analysis.data.trials import Trials
from analysis.policies.kinds import Aligned, evidence
from analysis.stats.intervals import Clusters

LIMIT = 10


def fit_calibration(trials: Trials, weights: Floats) -> tuple[float, float | None]:
    """The temperature and the intercept."""
    (slope,), intercept = _fit([evidence(trials["advice"])], [(1 / LIMIT, LIMIT)], trials, weights)
    return round(1 / slope, 4), intercept


def fit_aligned(trials: Trials, weights: Floats) -> Aligned:
    terms = [term(trials[name]) for name in ("advice", "response_1") for term in (np.sign, np.positive, evidence)]
    x, intercept = _fit(terms, [(0, LIMIT)] * 3 + [(-LIMIT, LIMIT)] * 3, trials, weights)
    return Aligned(advice_weights=(x[0], x[1], x[2]), answer_weights=(x[3], x[4], x[5]), intercept=intercept)


def _fit(terms: list[Floats], bounds: Bounds, trials: Trials, weights: Floats) -> tuple[list[float], float | None]:
    """The terms' weights in half log odds, and an intercept if the labels clearly call for one.

    Where label 1 means something different on each item, an intercept could only learn the luck of the sample.
    """
    used = weights > 0
    design, label, weights = 2 * np.column_stack(terms)[used], trials["label"][used], weights[used]
    fitted = fit_logistic(design, label, weights, bounds)
    surplus = weights * (label - expit(design @ fitted))
    if used.any() and abs(surplus.sum()) > Clusters.of(trials).where(used).over_both(surplus - surplus.mean()).margin:
        *others, intercept = fit_logistic(
            np.column_stack([design, np.ones(len(label))]), label, weights, [*bounds, (-LIMIT, LIMIT)]
        )
        return others, intercept
    return fitted, None
