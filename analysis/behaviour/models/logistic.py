"""Logistic regression, for the simple baseline and for calibration."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from analysis.data.scale import Floats

Bounds = Sequence[tuple[float, float]]


def fit_logistic(design: Floats, outcome: Floats, weights: Floats, bounds: Bounds | None = None) -> list[float]:
    """The coefficient of each column, under a standard normal prior that matters only where trials are few."""

    def cost(x: Floats) -> tuple[float, Floats]:
        log_odds = design @ x
        softplus = np.maximum(log_odds, 0) + np.log1p(np.exp(-abs(log_odds)))
        loss = weights @ (softplus - outcome * log_odds) + x @ x / 2
        return float(loss), (weights * (expit(log_odds) - outcome)) @ design + x

    found = minimize(cost, np.zeros(design.shape[1]), jac=True, method="L-BFGS-B", bounds=bounds, tol=1e-7)
    return (found.x.round(4) + 0.0).tolist()
