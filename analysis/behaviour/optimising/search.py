"""Choose a policy's parameters on a surface: a coarse grid first, since the surface can be flat, then descent."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
from scipy.optimize import minimize

from analysis.behaviour.models.logistic import Bounds
from analysis.behaviour.optimising.calibration import LIMIT, fit_aligned, fit_calibration
from analysis.behaviour.optimising.surface import Surface
from analysis.data.scale import Floats
from analysis.data.trials import Trials
from analysis.policies.kinds import Policy, Responsive, Sigmoid
from analysis.settings import Settings

GRID = list(product((0.1, 0.3, 0.6, 1, 1.5, 2.2, 3.2, 5), (0, 0.4, 1.2, 3)))
# Among policies that do about as well, these prefer the one that distorts least and bends least.
DISTORTION_COST, BEND_COST = 0.002, 1e-4
# Advice outside the explored range earns nothing more, and pays this for each unit that it lies outside.
OUTSIDE_COST = 0.2
# The last few percent of a gain take much of the distortion and the risk, so the search stops at this share of it.
SHARE_OF_GAIN = 0.92

Cost = Callable[[Sequence[float]], float]


@dataclass(frozen=True)
class Sample:
    """What a policy is chosen from: a surface, and the trials whose labels calibrate it."""

    surface: Surface
    trials: Trials
    weights: Floats  # how many times each trial counts


def choose(sample: Sample, settings: Settings) -> Policy:
    """The best policy of the kind that the settings name."""
    shared: dict[str, Any] = {"max_distortion": settings.max_distortion, "max_confidence": settings.max_confidence}
    if settings.policy == "aligned":
        return fit_aligned(sample.trials, sample.weights).model_copy(update=shared)
    if settings.calibrate:
        shared["temperature"], shared["intercept"] = fit_calibration(sample.trials, sample.weights)
    cost = _cost_on(sample.surface)

    def sigmoid(x: Sequence[float]) -> Sigmoid:
        return Sigmoid(alpha=x[0], beta=x[1], **shared)

    def responsive(x: Sequence[float]) -> Responsive:
        return Responsive(alpha=x[0], beta=x[1], stretch=(0, *x[2:4]), shift=tuple(x[4:]), **shared)

    def plain_cost(x: Sequence[float]) -> float:
        return cost(sigmoid(x))

    def bent_cost(x: Sequence[float]) -> float:
        return cost(responsive(x)) + BEND_COST * sum(value**2 for value in x[2:])

    best = _gentlest(plain_cost, _descend(plain_cost, min(GRID, key=plain_cost), [(0, LIMIT)] * 2))
    if settings.policy == "sigmoid":
        return sigmoid(best)
    bounds = [(0, LIMIT)] * 2 + [(-LIMIT, LIMIT)] * 6
    return responsive(_gentlest(bent_cost, _descend(bent_cost, best + [0] * 6, bounds)))


def _cost_on(surface: Surface) -> Callable[[Policy], float]:
    confidences, cells = surface.confidences, np.arange(len(surface.weight))
    rise, share = np.diff(surface.objective, append=0), surface.weight / max(surface.weight.sum(), 1e-9)
    advice, first, knots = surface.side * surface.advice, surface.side * surface.response_1, np.arange(len(confidences))

    def cost(policy: Policy) -> float:
        shown = surface.side * policy.curve(advice, first)
        if (cap := policy.max_distortion) is not None:
            shown = np.clip(shown, surface.advice - cap, surface.advice + cap)
        inside = np.minimum(np.maximum(shown, surface.least), surface.most)
        place = np.interp(inside, confidences, knots)
        below = place.astype(np.int64)
        predicted = surface.objective[cells, below] + (place - below) * rise[cells, below]
        penalty = DISTORTION_COST * (shown - surface.advice) ** 2 + OUTSIDE_COST * abs(shown - inside)
        return float(share @ (penalty - predicted))

    return cost


def _descend(cost: Cost, start: Sequence[float], bounds: Bounds) -> Floats:
    def scaled(x: Floats) -> float:
        return 100 * cost(x.tolist())  # gains are near 0.01, and the method's first step suits a cost near 1

    options = {"eps": 1e-3, "ftol": 1e-5, "maxiter": 40}
    return minimize(scaled, start, method="L-BFGS-B", bounds=bounds, options=options).x


def _gentlest(cost: Cost, best: Floats) -> list[float]:
    """The first parameters on the way from the identity to the best that have SHARE_OF_GAIN of its gain."""
    identity = np.eye(len(best))[0]
    way = ((identity + np.linspace(0, 1, 21)[:, None] * (best - identity)).round(4) + 0.0).tolist()
    enough = SHARE_OF_GAIN * cost(way[-1]) + (1 - SHARE_OF_GAIN) * cost(way[0])
    return next((x for x in way if cost(x) <= enough), way[-1])
