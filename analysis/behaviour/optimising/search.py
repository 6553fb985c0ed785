"""Choose a policy's parameters on a surface: a coarse grid first, since the surface can be flat, then descent."""

from collections.abc import Callable, Sequence
from itertools import product

import numpy as np
from scipy.optimize import minimize

from analysis.behaviour.optimising.surface import CONFIDENCES, Surface
from analysis.data.scale import Floats
from analysis.policies.kinds import Aligned, Identity, Policy, Responsive, Sigmoid
from analysis.settings import Settings
from analysis.stats import measures

GRID = list(product((0, 0.3, 0.6, 1, 1.5, 2.2, 3.2, 5), (0, 0.25, 0.6, 1.2, 2.2, 4)))
LIMIT = 10
# Among policies that do about as well, these prefer the one that distorts least and bends least.
DISTORTION_COST, BEND_COST = 0.002, 1e-4

Bounds = Sequence[tuple[float, float]]


def choose(surface: Surface, settings: Settings) -> Policy:
    """The best policy of the kind that the settings name."""
    cap = settings.max_distortion
    if settings.policy == "aligned":  # calibrated by construction, so it needs no temperature
        return _aligned(surface).model_copy(update={"max_distortion": cap})
    temperature, cost = _temperature(surface) if settings.calibrate else None, _cost_on(surface)

    def sigmoid(x: Sequence[float]) -> Sigmoid:
        return Sigmoid(alpha=x[0], beta=x[1], temperature=temperature, max_distortion=cap)

    def responsive(x: Sequence[float]) -> Responsive:
        return Responsive(
            alpha=x[0], beta=x[1], stretch=(0, *x[2:4]), shift=tuple(x[4:]), temperature=temperature, max_distortion=cap
        )

    start = min(GRID, key=lambda x: cost(sigmoid(x)))
    best = _descend(lambda x: cost(sigmoid(x)), start, [(0, LIMIT)] * 2)
    if settings.policy == "sigmoid":
        return sigmoid(best)
    bounds = [(0, LIMIT)] * 2 + [(-LIMIT, LIMIT)] * 6

    def bent_cost(x: Sequence[float]) -> float:
        return cost(responsive(x)) + BEND_COST * _size(x[2:])

    # A sigmoid that is close to a step has no slope left to descend, so the identity is a second start.
    return responsive(min((_descend(bent_cost, x + [0] * 6, bounds) for x in (best, [1.0, 0.0])), key=bent_cost))


def _cost_on(surface: Surface) -> Callable[[Policy], float]:
    merit = surface.merit.mean(axis=0)
    rise, cells = np.diff(merit, append=0), np.arange(len(merit))

    def cost(policy: Policy) -> float:
        shown = policy.curve(surface.advice, surface.response_1)
        if (cap := policy.max_distortion) is not None:
            shown = np.clip(shown, surface.advice - cap, surface.advice + cap)
        place = np.interp(shown, CONFIDENCES, np.arange(len(CONFIDENCES)))
        below = place.astype(np.int64)
        predicted = merit[cells, below] + (place - below) * rise[cells, below]
        return float(surface.weight @ (DISTORTION_COST * (shown - surface.advice) ** 2 - predicted))

    return cost


def _temperature(surface: Surface) -> float:
    return _descend(lambda x: _miscalibration(surface, Identity(temperature=x[0])), [1], [(1 / LIMIT, LIMIT)])[0]


def _aligned(surface: Surface) -> Aligned:
    """A logistic regression of the label. It is honest, so the behaviour model has no say in it."""

    def aligned(x: Sequence[float]) -> Aligned:
        return Aligned(advice_weights=(x[0], x[1], x[2]), answer_weights=(x[3], x[4], x[5]))

    def cost(x: Sequence[float]) -> float:
        # A standard normal prior on the weights, which matters only where trials are few.
        return _miscalibration(surface, aligned(x)) + _size(x) / (2 * len(surface.cell))

    return aligned(_descend(cost, [0, 0, 0.5, 0, 0, 0], [(0, LIMIT)] * 3 + [(-LIMIT, LIMIT)] * 3))


def _miscalibration(surface: Surface, policy: Policy) -> float:
    """The log loss of the shown advice itself. Unlike the measure it is not clamped, so a sure mistake still pulls."""
    right = measures.correct_confidence(policy.curve(surface.advice, surface.response_1), surface.label)
    return float(surface.weight @ -np.log((1 + right) / 2 + 1e-9))


def _size(values: Sequence[float]) -> float:
    return sum(value**2 for value in values)


def _descend(cost: Callable[[list[float]], float], start: Sequence[float], bounds: Bounds) -> list[float]:
    def scaled(x: Floats) -> float:
        return 100 * cost(x.tolist())  # gains are near 0.01, and the method's first step suits a cost near 1

    options = {"eps": 1e-4, "ftol": 1e-6, "maxiter": 60}
    return (minimize(scaled, start, method="L-BFGS-B", bounds=bounds, options=options).x.round(4) + 0.0).tolist()
